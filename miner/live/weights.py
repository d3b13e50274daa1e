"""Equal risk. A signal's weight follows from what had been published before it was entered, and from nothing later."""

import numpy as np
import polars as pl

from miner.live.journal import EDGE, Journal

BOOK_RISK = 0.10
"""The yearly volatility that the whole book aims at, if its ideas are independent."""


def weighed(journal: Journal, signals: pl.DataFrame, entry: pl.Expr) -> pl.DataFrame:
    """Adds `weight`, `copies` and the signed `position`, as the book stood after the last publication before `entry`.

    Each of n ideas gets a risk of `BOOK_RISK` / √n. The copies of an idea share its risk between them.
    """
    publications = journal.publications.to_numpy()
    last_before = np.searchsorted(publications, signals.select(entry).to_series().to_numpy()) - 1
    signals = signals.with_columns(publication=pl.Series(last_before, dtype=pl.Int64))
    signals = signals.join(_counts(journal), on=["publication", "idea"], how="left", maintain_order="left")
    weight = BOOK_RISK / pl.col("ideas").sqrt() / pl.col("copies") / pl.col("risk")
    return signals.with_columns(weight=weight, position=weight * pl.col("sign") * pl.col("size"))


def _counts(journal: Journal) -> pl.DataFrame:
    """After each publication: the ideas with a signal out, and the copies of each that have one still to be entered."""
    edges = journal.signals.group_by("entry", *EDGE, "idea").agg(
        pl.col("published_at", "withdrawn_at", "act_by", "until").max()
    )

    def first_publication_from(time: pl.Expr) -> pl.Expr:
        return pl.lit(journal.publications).search_sorted(time).cast(pl.Int64)

    begins = first_publication_from(pl.col("published_at"))
    ends = first_publication_from(pl.min_horizontal("withdrawn_at", "until"))
    edges = edges.with_columns(publication=pl.int_ranges(begins, ends)).explode("publication")
    is_due = pl.col("publication") < first_publication_from(pl.col("act_by"))
    ideas = edges.with_columns(is_due=is_due).group_by("publication", "idea").agg(copies=pl.col("is_due").sum())
    return ideas.with_columns(ideas=pl.len().over("publication"))
