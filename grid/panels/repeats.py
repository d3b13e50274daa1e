"""Bars that are no bars: an old price written again on a day when the market was shut, or after a name had died."""

import polars as pl

from sources.store.vintages import KEY, is_first_of

SHUT_SHARE, SHUT_LEAST_NAMES = 0.75, 3
"""Where more than this share of the names repeat their close, the market was shut."""
DEAD_AFTER_DAYS, DEAD_AFTER_BARS = 10, 3
"""A close that has not moved for so long is no longer a traded price, whatever volume stands beside it."""

_SAME_NAME = pl.col("entity") == pl.col("entity").shift()
_IS_FIRST_VERSION = is_first_of(*KEY)
_REPEATS = (_SAME_NAME & (pl.col("value") == pl.col("value").shift())).fill_null(False)


def repeated_bars(closes: pl.DataFrame, volumes: pl.DataFrame, per_day: float) -> pl.DataFrame:
    """Their `entity`, `observed_at` and `known_at`. Each is told from what was known by its own close."""
    closes = closes.select(*KEY, "known_at", "value").filter(_IS_FIRST_VERSION)
    unchanged = closes.with_row_index("row").filter(_REPEATS)
    if unchanged.is_empty():
        return unchanged.select(*KEY, "known_at")
    names = closes.group_by("observed_at").len("names")
    new_volumes = volumes.filter(_IS_FIRST_VERSION).filter(~_REPEATS).join(unchanged, on=KEY, how="semi")
    unchanged = unchanged.join(names, on="observed_at", maintain_order="left").join(
        new_volumes.select(*KEY, has_traded=True), on=KEY, how="left", maintain_order="left"
    )
    run = (pl.col("row").diff() != 1).fill_null(True).cum_sum()
    repeating = pl.len().over("observed_at")
    is_shut = (repeating > SHUT_SHARE * pl.col("names")) & (repeating >= SHUT_LEAST_NAMES)
    is_dead = pl.int_range(1, pl.len() + 1).over(run) >= max(DEAD_AFTER_DAYS * per_day, DEAD_AFTER_BARS)
    is_idle = pl.col("has_traded").is_null() & (not volumes.is_empty())
    return unchanged.filter(is_idle | is_shut | is_dead).select(*KEY, "known_at")
