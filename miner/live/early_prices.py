"""A price that the store held before its stated clock was struck earlier than the study says.

A signal that came out between the two would look as if it were in time for a price that had gone.
"""

import numpy as np
import polars as pl

from grid.layout import Member
from grid.timeline import Times, microseconds
from miner.run import Run
from miner.stats.arrays import Mask
from sources.store.vintages import latest


def was_stored_already(run: Run, target: Member, published_at: Times, entered: Times) -> Mask:
    """For each signal, whether every input of the target had its final value for the entry when the signal came out.

    A quote from before the close does not count, since the close replaces it.
    """
    timings = {feed.name: feed.timing for feed in run.grid.layout.feeds}
    was_stored = np.ones(len(entered), np.bool_)
    for feed in target.inputs:
        columns = ["entity", "observed_at", "stored_at", "withdrawn_at"]
        history = run.workspace.store.history(run.grid.holdings[feed], "value", columns)
        final = latest(history.filter(pl.col("withdrawn_at").is_null()))
        recent = final.filter(pl.col("observed_at") > pl.col("stored_at") - pl.duration(days=2))
        early = recent.with_columns(struck=timings[feed].struck(pl.col("observed_at")))
        early = early.filter(pl.col("stored_at") < pl.col("struck")).sort("stored_at")
        struck_through = np.append(0, np.maximum.accumulate(microseconds(early["struck"])))
        was_stored &= (
            struck_through[np.searchsorted(microseconds(early["stored_at"]), published_at, "right")] >= entered
        )
    return was_stored
