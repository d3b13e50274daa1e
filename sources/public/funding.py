"""Funding payments of a perpetual future, summed over each UTC day."""

import polars as pl

from sources.public.adapter import stamped, utc_after
from sources.source import Batch

HOUR_MS = 3_600_000


def payments_by_day(payments: dict[int, float]) -> pl.DataFrame:
    """From rates by their time in milliseconds: `date`, `value`, and the `hours` of that day's payments."""
    rows = pl.DataFrame(sorted(payments.items()), {"time": pl.Int64, "rate": pl.Float64}, orient="row")
    paid_at = pl.from_epoch("time", "ms")
    # Rounded, so that days at the exchange's base rate tie.
    by_day = rows.group_by(date=paid_at.dt.date(), maintain_order=True)
    return by_day.agg(value=pl.col("rate").sum().round(14), hours=paid_at.dt.hour(), last=paid_at.max())


def daily_funding(days: pl.DataFrame) -> Batch:
    """A day's sum is final five minutes after 23:00, the last hour in which a payment can fall."""
    last_payment = pl.col("last").dt.replace_time_zone("UTC").dt.truncate("1m").dt.cast_time_unit("us")
    return stamped(days, pl.max_horizontal(utc_after(hours=23), last_payment) + pl.duration(minutes=5))
