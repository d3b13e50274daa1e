"""Coinbase Exchange: daily closes of a coin."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated, ClassVar

import polars as pl
from pydantic import Field

from sources.net.service import Service
from sources.public.adapter import Adapter, UnixSeconds, midnight, stamped, utc_after, windows
from sources.source import Batch, Request

_DAYS_A_REQUEST = 290
_SECONDS_A_DAY = 86_400
_Candle = tuple[UnixSeconds, float, float, float, float, float]
"""Start in seconds, low, high, open, close, volume."""


class Coinbase(Adapter):
    """A coin's last price of the UTC day.

    It is known when that day ends. A night fetches the last 30 days.
    """

    service = Service("coinbase", "https://api.exchange.coinbase.com", spacing=0.34)
    terms = "Coinbase market data: terms not confirmed"
    gets_revised = False
    example: ClassVar = {"product": "BTC-USD"}

    product: Annotated[str, Field(pattern=r"^[A-Z0-9]+-[A-Z0-9]+$")]
    since: date = date(2015, 1, 1)

    @property
    def default_clock(self) -> str:
        # The last second of the day, so that a close keeps its candle's date.
        return "23:59:59 UTC"

    def batches(self, request: Request) -> Iterator[Batch]:
        yesterday = request.now.date() - timedelta(1)
        for first, last in windows(self.resume_from(request, overlap_days=30), yesterday, _DAYS_A_REQUEST):
            bounds = {"start": f"{first}T00:00:00Z", "end": f"{last}T23:59:59Z"}
            path = f"/products/{self.product}/candles"
            reply = request.http().get(self.service, path, {"granularity": _SECONDS_A_DAY, **bounds})
            candles = reply.json(list[_Candle])
            if any(start % _SECONDS_A_DAY or not low <= close <= high for start, low, high, _, close, _ in candles):
                raise reply.unexpected("a candle is not a whole day's, or closes outside its range")
            closes = [(candle[0], candle[4]) for candle in candles if candle[0] >= midnight(first).timestamp()]
            rows = pl.DataFrame(closes, {"start": pl.Int64, "value": pl.Float64}, orient="row")
            yield stamped(rows.with_columns(date=pl.from_epoch("start", "s").dt.date()), utc_after(days=1))
