"""The Crypto Fear & Greed Index of alternative.me."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated

import polars as pl
from pydantic import AliasPath, BaseModel, Field

from sources.net.service import Service
from sources.public.adapter import Adapter, UnixSeconds, stamped, utc_after
from sources.source import Batch, Request

_FIRST_DAY = date(2018, 2, 1)


class _Reading(BaseModel):
    timestamp: UnixSeconds
    value: Annotated[float, Field(ge=0, le=100)]


class _Index(BaseModel):
    error: None = Field(validation_alias=AliasPath("metadata", "error"))
    data: Annotated[list[_Reading], Field(min_length=1)]


class FearGreed(Adapter):
    """The Crypto Fear & Greed Index, from 0 to 100.

    It is known at 02:00 UTC on its date. It counts as revised, since the publisher promises nothing else. A night
    fetches the whole history.
    """

    service = Service("fear_greed", "https://api.alternative.me")
    terms = "alternative.me: credit required"
    gets_revised = True

    since: date = _FIRST_DAY

    def batches(self, request: Request) -> Iterator[Batch]:
        limit = 0 if self.since <= _FIRST_DAY else max((request.now.date() - self.since).days + 1, 1)
        reply = request.http().get(self.service, "/fng/", {"limit": limit, "format": "json"})
        readings = [(reading.timestamp, reading.value) for reading in reply.json(_Index).data]
        rows = pl.DataFrame(readings, {"time": pl.Int64, "value": pl.Float64}, orient="row")
        yield stamped(rows.with_columns(date=pl.from_epoch("time", "s").dt.date()), utc_after(hours=2))
