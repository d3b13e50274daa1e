"""Stored dates that a file no longer has. Restating the file withdraws them."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from sources.source import UTC_TIME, Batch
from sources.store.vintages import IS_LIVE, KEY
from sources.words import some_of

MOST_STRAY_DATES = 5
"""More dates than this before a file's first are its history, which a file that keeps only recent rows has dropped."""
DATES_NAMED = 3


def absent_dates(history: pl.DataFrame, batches: Sequence[Batch], *, thorough: bool) -> pl.DataFrame:
    """The entities and dates of live rows that no batch has, leaving out history from before the batches begin.

    Unless `thorough`, they are looked for only if there are more rows than the batches have.
    """
    live = history.filter(IS_LIVE)
    if not thorough and live.height <= sum(batch.rows.height for batch in batches):
        return live.select(KEY).clear()
    given = pl.concat(batch.rows.select(batch.key) for batch in batches)
    absent = live.select(KEY).join(given, on=KEY, how="anti").unique().sort("observed_at", "entity")
    is_earlier = pl.col("observed_at") < given["observed_at"].min()
    if not thorough or absent.filter(is_earlier)["observed_at"].n_unique() > MOST_STRAY_DATES:
        return absent.filter(~is_earlier)
    return absent


def withdrawn(history: pl.DataFrame, dates: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """The rows stay, so that the store can still be read as it stood."""
    marked = history.join(dates.with_columns(gone_at=pl.lit(now, UTC_TIME)), on=KEY, how="left", maintain_order="left")
    return marked.with_columns(withdrawn_at=pl.coalesce("withdrawn_at", "gone_at")).drop("gone_at")


def dates_in_words(dates: pl.DataFrame) -> str:
    named = dates.select(pl.format("{} {}", "entity", pl.col("observed_at").dt.date()).str.strip_chars())
    return some_of(named.to_series().to_list(), DATES_NAMED)
