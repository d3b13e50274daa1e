"""Which findings the page lists, in which order, and how fully."""

import polars as pl

from miner.results.query import IS_TRADABLE

MOST_LISTED = 1000
MOST_IN_FULL = 60
"""Of those that can be traded, and as many again of the rest. Featured findings are never left out."""

IS_FEATURED = (
    (pl.col("grade") == "robust") | pl.col("hypothesis").is_not_null() | (IS_TRADABLE & (pl.col("grade") != "weak"))
)


def listed(findings: pl.DataFrame) -> pl.DataFrame:
    """What can be traded comes first. Each has a card: `in_full` with its charts, and `is_featured` on paper too."""
    marked = findings.with_columns(is_tradable=IS_TRADABLE, is_featured=IS_FEATURED)
    is_plain_weak = (pl.col("grade") == "weak") & ~pl.col("is_featured")
    place = pl.int_range(pl.len())
    kept = marked.sort(is_plain_weak, ~pl.col("is_tradable"), maintain_order=True).filter(
        (place < MOST_LISTED) | ~is_plain_weak
    )
    return kept.sort(~pl.col("is_tradable"), maintain_order=True).with_columns(
        in_full=pl.col("is_featured") | (place.over("is_tradable") < MOST_IN_FULL)
    )
