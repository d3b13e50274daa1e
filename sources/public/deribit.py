"""Deribit: daily funding of a perpetual future."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated, ClassVar

import polars as pl
from pydantic import AliasPath, BaseModel, Field

from sources.net.http import Http
from sources.net.service import Service
from sources.public.adapter import Adapter, UnixMilliseconds, midnight, windows
from sources.public.funding import HOUR_MS, daily_funding, payments_by_day
from sources.source import Batch, Request

_DAYS_A_REQUEST = 30
_THROTTLED = 10028
_WAITS = (0, 2, 10, 30)


class _Hour(BaseModel):
    timestamp: UnixMilliseconds
    interest_1h: float


class _History(BaseModel):
    result: list[_Hour] | None = None
    error_code: int | None = Field(None, validation_alias=AliasPath("error", "code"))


class Deribit(Adapter):
    """The sum of a UTC day's hourly funding on a perpetual future.

    It is known at 23:05 UTC on its date. A night fetches the last 7 days.
    """

    service = Service("deribit", "https://www.deribit.com", spacing=0.5)
    terms = "Deribit market data: terms not confirmed"
    gets_revised = False
    example: ClassVar = {"instrument": "BTC-PERPETUAL"}

    instrument: Annotated[str, Field(min_length=1)]
    since: date = date(2019, 4, 1)

    def batches(self, request: Request) -> Iterator[Batch]:
        now = int(request.now.timestamp() * 1000)
        for first, last in windows(self.resume_from(request, overlap_days=7), request.now.date(), _DAYS_A_REQUEST):
            start, end = (int(midnight(day).timestamp() * 1000) for day in (first, last + timedelta(1)))
            days = payments_by_day(self._window(request.http(), range(start, min(end, now), HOUR_MS)))
            yield daily_funding(days.filter(pl.col("hours").list.len() == 24))

    def _window(self, http: Http, hours: range) -> dict[int, float]:
        """The service cuts a long reply without a word, so hours that are missing are asked for again."""
        rates: dict[int, float] = {}
        while missing := [hour for hour in hours if hour not in rates]:
            arrived = self._ask(http, missing[0], missing[-1])
            if not (new := {hour: arrived[hour] for hour in missing if hour in arrived}):
                break
            rates |= new
        return rates

    def _ask(self, http: Http, first_hour: int, last_hour: int) -> dict[int, float]:
        # The start is exclusive.
        bounds = {"start_timestamp": first_hour - 1, "end_timestamp": last_hour + HOUR_MS - 1}
        for wait in _WAITS:
            http.pause(wait)
            path = "/api/v2/public/get_funding_rate_history"
            query: dict[str, str | int] = {"instrument_name": self.instrument, **bounds}
            reply = http.get(self.service, path, query, accept={400}, again=wait > 0)
            history = reply.json(_History)
            if history.result is not None:
                return {hour.timestamp // HOUR_MS * HOUR_MS: hour.interest_1h for hour in history.result}
            if history.error_code != _THROTTLED:
                raise reply.refusal()
        raise http.give_up(self.service, str(reply.refusal()))
