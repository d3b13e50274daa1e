"""The European Central Bank's reference exchange rates."""

from collections.abc import Iterator
from datetime import date, time, timedelta
from functools import lru_cache
from typing import Annotated, ClassVar
from xml.etree import ElementTree

import polars as pl
from pydantic import Field

from sources.net.reply import Reply
from sources.net.service import Service
from sources.public.adapter import DAY, Adapter, stamped
from sources.release import Clock
from sources.source import Batch, Request

_CUBE = "{http://www.ecb.int/vocabulary/2002-08-01/eurofxref}Cube"
_PUBLISHED = Clock(time(17), "Europe/Berlin")
_SAFELY_IN_THE_SHORT_FILE = timedelta(days=80)
_Currency = Annotated[str, Field(pattern=r"^[A-Z]{3}$")]


class Ecb(Adapter):
    """The reference exchange rate, in units of `currency` for one of `per`.

    It is struck at 14:10 and known at 17:00 in Frankfurt on its date. A night fetches the last 90 days.
    """

    service = Service("ecb", "https://www.ecb.europa.eu")
    terms = "European Central Bank: for information only"
    gets_revised = False
    example: ClassVar = {"currency": "USD"}

    currency: _Currency
    per: _Currency = "EUR"
    since: date = date(1999, 1, 1)

    @property
    def default_clock(self) -> str:
        return "14:10 Europe/Berlin"

    def batches(self, request: Request) -> Iterator[Batch]:
        is_recent = request.now.date() - self.resume_from(request, overlap_days=0) < _SAFELY_IN_THE_SHORT_FILE
        reply = request.http().get(self.service, f"/stats/eurofxref/eurofxref-hist{'-90d' if is_recent else ''}.xml")
        rates = _rates(reply)
        if absent := {self.currency, self.per}.difference(rates.columns):
            raise reply.unexpected(f"it has no rates for {', '.join(sorted(absent))}")
        yield stamped(rates.select(DAY, value=pl.col(self.currency) / pl.col(self.per)), _PUBLISHED.on(DAY))


@lru_cache(maxsize=1)
def _rates(reply: Reply) -> pl.DataFrame:
    """A column for each currency, in units per euro. All currencies come in one large file, which is parsed once."""
    try:
        days = [cube for cube in ElementTree.fromstring(reply.body).iter(_CUBE) if "time" in cube.attrib]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise reply.unexpected(f"it is not whole XML ({error})") from None
    quotes = [(day.get("time"), quote.get("currency"), quote.get("rate")) for day in days for quote in day]
    if not quotes:
        raise reply.unexpected("it has no rates")
    long = pl.DataFrame(quotes, dict.fromkeys(["date", "currency", "rate"], pl.String), orient="row")
    long = long.with_columns(DAY.str.to_date("%Y-%m-%d"), pl.col("rate").cast(pl.Float64))
    return long.pivot("currency", index="date", values="rate").with_columns(EUR=1.0)
