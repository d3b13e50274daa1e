"""Stored rows that an earlier reader filed under the wrong name or date, and that have now come in again."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from sources.source import Batch
from sources.store.vintages import IS_LIVE, KEY
from sources.store.withdrawal import absent_dates
from sources.tables.cells import plainly_spaced

_DAY = pl.col("observed_at").dt.epoch("d")


def misread_dates(history: pl.DataFrame, batches: Sequence[Batch], reread_at: datetime | None) -> pl.DataFrame:
    """Other rows that the file lacks stay: it may once have had them, as it had a coin that has since died.

    `reread_at` is the time of this ingest, if the file is unchanged.
    """
    absent = absent_dates(history, batches, thorough=False)
    live = history.filter(IS_LIVE)
    if absent.height:
        plain = absent.with_columns(written="entity", entity=_as_read_now(absent["entity"]))
        respelt = plain.filter(pl.col("entity") != pl.col("written")).join(live, on=KEY, how="semi")
        absent = respelt.select(entity="written", observed_at="observed_at")
    if reread_at is None:
        return absent
    fresh = live.filter(pl.col("stored_at") == reread_at).select("entity", "value", day=_DAY)
    if fresh.is_empty():
        return absent
    gone = live.join(absent_dates(history, batches, thorough=True), on=KEY, how="semi")
    redated = gone.with_columns(day=_DAY + 1).join(fresh, on=["entity", "value", "day"], how="semi")
    return pl.concat([absent, redated.select(KEY)]).unique().sort("observed_at", "entity")


def _as_read_now(entities: pl.Series) -> pl.Series:
    """A game's entity is several names with bars between them."""
    return plainly_spaced(entities).str.replace_all(r" *\| *", "|").str.strip_chars()
