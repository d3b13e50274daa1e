"""Coin Metrics' community data: one daily on-chain metric of one asset."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any, ClassVar
from urllib.parse import urlencode

import polars as pl
from pydantic import BaseModel, Field, field_validator

from sources.errors import SourceError
from sources.net.service import Service
from sources.public.adapter import DAY, Adapter, stamped, trailing_mean, utc_after
from sources.source import Batch, Request

_MOST_PAGES = 200


class _Page(BaseModel):
    data: list[dict[str, Any]]
    next_page_url: str | None = None


class CoinMetrics(Adapter):
    """An on-chain metric of a coin, as the mean of the last `days`.

    Exchange flows are refused, because their history is hindsight. A value is known at 12:00 UTC on the next day. It
    counts as revised, since the publisher promises nothing else. A night fetches the whole history.
    """

    service = Service("coin_metrics", "https://community-api.coinmetrics.io", spacing=0.7)
    terms = "Coin Metrics community data: CC BY-NC 4.0"
    gets_revised = True
    example: ClassVar = {"asset": "btc", "metric": "AdrActCnt"}

    asset: Annotated[str, Field(pattern=r"^[a-z0-9_]+$")]
    metric: Annotated[str, Field(pattern=r"^[A-Z]\w*$")]
    days: Annotated[int, Field(ge=1, le=366)] = 1
    """Each value is the mean of this many days, ending on its date."""
    since: date = date(2011, 1, 1)

    @field_validator("metric")
    @classmethod
    def _refuse_hindsight(cls, metric: str) -> str:
        if metric.startswith(("Flow", "SplyEx")):
            raise ValueError("exchange metrics are restated as wallets are identified, so their history is hindsight")
        return metric

    def batches(self, request: Request) -> Iterator[Batch]:
        records = list(self._records(request))
        rows = pl.DataFrame(records, {"time": pl.String, self.metric: pl.String}, strict=False)
        rows = rows.select(date=pl.col("time").str.head(10), value=pl.col(self.metric).cast(pl.Float64))
        # A row stamped with the start of a day describes its end.
        rows = rows.with_columns(DAY.str.to_date("%Y-%m-%d"))
        if rows["value"].is_null().all():
            raise SourceError(f"{self.host} has no {self.metric} for {self.asset}; check both names")
        yield stamped(trailing_mean(rows, self.days), utc_after(days=1, hours=12))

    def _records(self, request: Request) -> Iterator[dict[str, Any]]:
        query = {"assets": self.asset, "metrics": self.metric, "frequency": "1d", "start_time": self.since}
        path = f"/v4/timeseries/asset-metrics?{urlencode(query)}&page_size=10000&paging_from=start"
        for _ in range(_MOST_PAGES):
            reply = request.http().get(self.service, path)
            page = reply.json(_Page)
            if any(record.get("asset") != self.asset for record in page.data):
                raise reply.unexpected("it has rows that were not asked for")
            yield from page.data
            if not page.next_page_url:
                return
            if not page.next_page_url.startswith(f"{self.service.base}/"):
                raise reply.unexpected("its next page is at another address")
            path = page.next_page_url.removeprefix(self.service.base)
        raise reply.unexpected("its pages do not end")
