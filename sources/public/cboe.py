"""Cboe's published files: the VIX, and ETF closes as a fallback for Yahoo's."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, ClassVar

import polars as pl
from pydantic import BaseModel, Field

from sources.net.service import Service
from sources.public.adapter import DAY, NEW_YORK_NIGHT, Adapter, stamped
from sources.public.adjusted import SETTLING, US_CLOSE, as_index
from sources.public.whole_csv import whole_csv
from sources.release import Clock
from sources.source import Batch, Request

_CBOE = Service("cboe", "https://cdn.cboe.com")
_TERMS = "Cboe: no redistribution"
US_SYMBOL = r"^[A-Z][A-Z0-9.]*$"


class CboeVix(Adapter):
    """The close of the VIX.

    It is known at 23:59 in New York on its date. A night fetches the whole history.
    """

    service = _CBOE
    terms = _TERMS
    gets_revised = False

    since: date = date(1990, 1, 1)

    @property
    def default_clock(self) -> str:
        return "16:15 America/New_York"

    def batches(self, request: Request) -> Iterator[Batch]:
        reply = request.http().get(self.service, "/api/global/us_indices/daily_prices/VIX_History.csv")
        rows = whole_csv(reply, ["DATE", "CLOSE"]).select(date=pl.col("DATE").str.to_date("%m/%d/%Y"), value="CLOSE")
        if rows.is_empty():
            raise reply.unexpected("it has no rows")
        yield stamped(rows, NEW_YORK_NIGHT.on(DAY))


class _Bar(BaseModel):
    date: date
    close: float | None


class _History(BaseModel):
    data: Annotated[list[_Bar], Field(min_length=1)]


class CboeEtf(Adapter):
    """A fund's price, as an index that starts at 100.

    It is adjusted for splits but not for dividends, so it is never the same series as Yahoo's. It is known at 16:00
    in New York on its date. A night fetches the whole history.
    """

    service = _CBOE
    terms = _TERMS
    gets_revised = False
    omits_payouts = True
    example: ClassVar = {"symbol": "SPY"}

    symbol: Annotated[str, Field(pattern=US_SYMBOL)]
    since: date = date(2004, 1, 1)

    @property
    def default_clock(self) -> str:
        return US_CLOSE

    def batches(self, request: Request) -> Iterator[Batch]:
        reply = request.http().get(self.service, f"/api/global/delayed_quotes/charts/historical/{self.symbol}.json")
        bars = [(bar.date, bar.close) for bar in reply.json(_History).data]
        close = Clock.parse(US_CLOSE).on(DAY)
        rows = pl.DataFrame(bars, {"date": pl.Date, "value": pl.Float64}, orient="row")
        yield as_index(rows.filter(close <= request.now - SETTLING, pl.col("date") >= self.since), close, request)
