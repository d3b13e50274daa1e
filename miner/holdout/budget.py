"""Holdouts as a budget: the account of what has been spent."""

from datetime import UTC, datetime, timedelta

import polars as pl

from miner.workspace.entries import FROZEN, VERDICTS
from miner.workspace.home import Workspace


def spent_holdouts(workspace: Workspace) -> pl.DataFrame:
    """Each read with its prediction and outcome, and when as much new data will have arrived as it used."""
    ledger = workspace.ledger
    outcomes = ledger.table(VERDICTS).select("read_id", "holdout", "t", "q")
    reads = ledger.table(FROZEN).filter(purpose="read").join(outcomes, on="read_id", how="left", maintain_order="left")
    rebuilt_at = pl.col("window_end") + (pl.col("window_end") - pl.col("cut"))
    return reads.select(
        "recorded_at",
        "study",
        "finding_id",
        "series",
        "transform",
        "target",
        "horizon",
        "lag",
        "cut",
        "window_end",
        "prediction",
        "expected_t",
        "chance",
        "holdout",
        "t",
        "q",
        rebuilt_at=rebuilt_at,
        years_to_rebuild=((rebuilt_at - datetime.now(UTC)) / timedelta(days=365.2425)).clip(lower_bound=0),
    )
