"""What the public adapters share: a first date, and the checks that every row passes before it is stored."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any, ClassVar

import polars as pl
from pydantic import Field

from sources.errors import SourceError
from sources.net.service import Service
from sources.release import Clock
from sources.source import UTC_TIME, Batch, Request, Source

DAY = pl.col("date")
NEW_YORK_NIGHT = Clock(time(23, 59), "America/New_York")
UnixSeconds = Annotated[int, Field(gt=-(10**10), lt=10**10)]
UnixMilliseconds = Annotated[int, Field(gt=0, lt=10**13)]


class Adapter(Source):
    service: ClassVar[Service]
    gets_revised: ClassVar[bool]
    """False only where values are settled facts. A publisher that states no policy is taken to revise."""
    example: ClassVar[Mapping[str, Any]] = {}
    """Keys of one series, for `miner sources check`."""

    since: date
    """The first date to fetch. Each adapter has a default."""

    @property
    def host(self) -> str:
        return self.service.host

    @property
    def knows_its_timing(self) -> bool:
        return True

    @property
    def is_revised(self) -> bool:
        return self.gets_revised

    @abstractmethod
    def batches(self, request: Request) -> Iterator[Batch]:
        """Oldest first, so that what is stored shows where to resume."""

    def fetch(self, request: Request) -> Iterator[Batch]:
        has_values = not request.stored("value").is_empty()
        try:
            for batch in self.batches(request):
                rows = self._storable(batch.rows, request.now)
                has_values |= not rows.is_empty()
                yield replace(batch, rows=rows)
        except (pl.exceptions.PolarsError, OverflowError) as error:
            first_line = str(error).partition("\n")[0][:200]
            raise SourceError(f"{self.host} sent a date or number that cannot be read: {first_line!r}") from None
        if not has_values:
            raise SourceError(f"{self.host} has no values for this series since {self.since}; check its keys")

    def _storable(self, rows: pl.DataFrame, now: datetime) -> pl.DataFrame:
        rows = rows.drop_nulls("value")
        if rows["stamp"].has_nulls() or not rows["value"].is_finite().all():
            raise SourceError(f"{self.host} sent a row with no date, or a value that is no finite number")
        # Before its release time a value may be unfinished. It waits for a later fetch.
        rows = rows.filter(pl.col("stamp") <= now, pl.col("observed_at") >= midnight(self.since))
        return rows.unique(["observed_at", "stamp"], keep="last", maintain_order=True).sort("observed_at", "stamp")

    def resume_from(self, request: Request, overlap_days: int) -> date:
        """The first date to ask for: a little before the stored history ends, so that corrections are seen."""
        stored = stored_values(request)
        return max(self.since, stored["date"][-1] - timedelta(overlap_days)) if stored.height else self.since


def stamped(rows: pl.DataFrame, release: pl.Expr, **options: Any) -> Batch:
    """A batch from `date` and `value`, each row public from `release`."""
    columns = {"observed_at": DAY.cast(UTC_TIME), "value": pl.col("value").cast(pl.Float64)}
    return Batch(rows.select(**columns, stamp=release.cast(UTC_TIME)), **options)


def utc_after(*, days: int = 0, hours: int = 0) -> pl.Expr:
    """So long after the start of the row's date, in UTC."""
    return DAY.cast(UTC_TIME) + timedelta(days=days, hours=hours)


def stored_values(request: Request) -> pl.DataFrame:
    return request.stored("value").select(date=pl.col("observed_at").dt.date(), value="value")


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def windows(first: date, last: date, days: int) -> Iterator[tuple[date, date]]:
    """Spans of at most `days` dates that cover `first` to `last`, both ends included."""
    for offset in range(0, (last - first).days + 1, days):
        start = first + timedelta(offset)
        yield start, min(start + timedelta(days - 1), last)


def trailing_mean(rows: pl.DataFrame, days: int) -> pl.DataFrame:
    """The mean of each date and the days before it; missing unless all of them are there."""
    if days == 1:
        return rows
    daily = rows.drop_nulls("value").unique("date", keep="last").sort("date")
    # Summed term by term: a running sum's rounding depends on where the fetch began, and would pose as a revision.
    total = sum((pl.col("value").shift(back) for back in range(1, days)), pl.col("value"))
    return daily.select(DAY, value=pl.when(DAY - DAY.shift(days - 1) == timedelta(days - 1)).then(total / days))
