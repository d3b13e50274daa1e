"""How many bars a panel has in a day."""

import numpy as np
import polars as pl

from grid.timeline import DAY, Floats, Times

FULLEST_OF_DAYS = 7

MONTHLY = 1 / 30
"""A monthly panel's bars in a day. Spans of time count a month as 30 days."""


def bars_in_days(days: int, per_day: float) -> int:
    """At least one."""
    return max(round(days * per_day), 1)


def bars_in_a_trading_day(starts: Times, per_day: float) -> Floats:
    """At each bar, the most that any recent 24 hours held. A market that closes has fewer than `per_day`."""
    if per_day <= 1:
        return np.full(len(starts), per_day)
    in_the_last_day = np.arange(1, len(starts) + 1) - np.searchsorted(starts, starts - DAY, side="right")
    fullest = pl.Series(in_the_last_day).rolling_max(bars_in_days(FULLEST_OF_DAYS, per_day), min_samples=1)
    return fullest.cast(pl.Float64).to_numpy()
