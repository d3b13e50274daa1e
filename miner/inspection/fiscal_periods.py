"""Periods that follow no calendar of months, whose one value was copied to each of their rows.

Days of release wander. Values that change after a fixed count of rows, or always as a week begins, were laid out by
the periods that they describe. Nothing shows whether a value's own period is the one that it fills or the one before.
"""

import numpy as np

from miner.inspection.periods import MOST, WEEK
from miner.inspection.series import MONDAY, SUNDAY, Series
from miner.stats.arrays import Integers

FEWEST_CHANGES = 9
SHORTEST_DAYS = 10
"""Weeks are a calendar of their own."""
UNEVEN = 1.5
"""Retailers' months have four or five weeks, and their quarters 12 to 17."""


def days_of_a_fiscal_period(series: Series) -> int | None:
    """The usual length, if the series holds one value through each."""
    first_rows = np.flatnonzero(series.values[1:] != series.values[:-1]) + 1
    if len(first_rows) < FEWEST_CHANGES or len(first_rows) > len(series.values) / 2 or not series.is_daily:
        return None
    lengths = np.diff(series.days[first_rows])
    usual = int(np.median(lengths))
    if usual < SHORTEST_DAYS or _is_a_flag_or_a_count(series, first_rows):
        return None
    rows = np.diff(first_rows)
    has_fixed_rows = np.mean(rows == np.median(rows)) >= MOST
    is_even = np.mean((usual / UNEVEN <= lengths) & (lengths <= usual * UNEVEN)) >= MOST
    return usual if has_fixed_rows or (is_even and _begin_weeks(series.days, first_rows)) else None


def _is_a_flag_or_a_count(series: Series, first_rows: Integers) -> bool:
    """Those take the same few steps again and again, as a policy rate does."""
    steps = series.values[first_rows] - series.values[first_rows - 1]
    return len(np.unique(steps.round(9))) <= min(len(steps) / 2, FEWEST_CHANGES)


def _begin_weeks(days: Integers, first_rows: Integers) -> bool:
    """Weeks begin on Sunday or on Monday."""
    weeks = [WEEK.number(days, first_weekday) for first_weekday in (SUNDAY, MONDAY)]
    return any(np.mean(week[first_rows] != week[first_rows - 1]) >= MOST for week in weeks)
