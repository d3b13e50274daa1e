"""Binance: daily funding of a perpetual future. It is not served in every country."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, ClassVar

import polars as pl
from pydantic import BaseModel, Field

from sources.net.service import Service
from sources.public.adapter import Adapter, UnixMilliseconds, midnight
from sources.public.funding import daily_funding, payments_by_day
from sources.source import Batch, Request

_PAGE = 1000


class _Payment(BaseModel):
    symbol: str
    fundingTime: UnixMilliseconds
    fundingRate: float


class BinanceFunding(Adapter):
    """The sum of a UTC day's funding payments on a perpetual future.

    It is known at 23:05 UTC on its date. A night fetches the last 7 days.
    """

    service = Service("binance", "https://fapi.binance.com", spacing=0.7)
    terms = "Binance market data: not served in the US; terms not confirmed"
    gets_revised = False
    example: ClassVar = {"symbol": "BTCUSDT"}

    symbol: Annotated[str, Field(min_length=1)]
    since: date = date(2019, 9, 1)

    def batches(self, request: Request) -> Iterator[Batch]:
        start = int(midnight(self.resume_from(request, overlap_days=7)).timestamp() * 1000)
        end = int(request.now.timestamp() * 1000)
        rates: dict[int, float] = {}
        while start <= end:
            query: dict[str, str | int] = {"symbol": self.symbol, "startTime": start, "endTime": end, "limit": _PAGE}
            reply = request.http().get(self.service, "/fapi/v1/fundingRate", query)
            page = reply.json(list[_Payment])
            if any(payment.symbol != self.symbol or payment.fundingTime < start for payment in page):
                raise reply.unexpected("it has rows that were not asked for")
            rates |= {payment.fundingTime: payment.fundingRate for payment in page}
            days = payments_by_day(rates)
            is_last_page = len(page) < _PAGE
            # A full page may end in the middle of a day, which the next one completes.
            yield daily_funding(_whole(days) if is_last_page else _whole(days.head(-1)))
            if is_last_page:
                return
            start = max(rates) + 1


def _whole(days: pl.DataFrame) -> pl.DataFrame:
    """Days that begin at midnight and whose last interval, which may be 8, 4 or 1 hours, reaches the next."""
    hours = pl.col("hours").list.unique().list.sort().list
    last, before = hours.last(), hours.get(-2, null_on_oob=True)
    return days.filter(hours.first() == 0, 2 * last - before >= 24)
