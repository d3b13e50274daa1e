"""Weeks, months, quarters or years whose one value was copied to each of their rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from miner.inspection.fiscal_periods import days_of_a_fiscal_period
from miner.inspection.periods import (
    HALF_YEAR,
    MONTH,
    MOST,
    NO_PERIOD,
    QUARTER,
    WEEK,
    YEAR,
    Period,
    counted_from,
    held_until,
)
from miner.inspection.remarks import Remark
from miner.inspection.series import DATE, IS_STAMPED, MONDAY, SUNDAY, Series, month, written
from miner.stats.arrays import Floats, Integers, Mask

CHECK = "filled"
CURE = f"`delay_days`, from each value's first row to its release; or {NO_PERIOD}"
FEWEST_PERIODS = {YEAR: 6, HALF_YEAR: 6, QUARTER: 8, MONTH: 12, WEEK: 26}
FEWEST_ROWS_A_PERIOD = 2.5
HALF_A_MONTH = 15
MOST_STATES = 12
"""A flag, or the number of the month, takes no more values than this."""
BY_CHANCE = 1e-4
"""A slow series that is coarsely rounded changes seldom, and for a while it may happen to do so where periods meet."""


@dataclass(frozen=True)
class Filling:
    period: Period
    first_day: int
    last_day: int
    starts_the_period: bool
    """Each value first shows on its period's first row, where the period's own sum cannot be known."""


def read_filled_periods(series: Series) -> tuple[Series, Remark]:
    if series.timing.period == "none":
        return series, series.remark(CHECK, "passed", "the study says that its values sum up no period")
    filling = None if series.is_stamped else _find(series)
    if filling is None:
        return series, _remark_on_fiscal_periods(series)

    period, moved = filling.period, 0
    detail = f"from {written(filling.first_day)} to {written(filling.last_day)} it has one value a {period.name}"
    if filling.starts_the_period:
        # Every row waits a whole period, so that a transform still counts the rows that its author meant.
        is_filled = pl.col("observed_at").dt.epoch("d").is_between(filling.first_day, filling.last_day)
        series, moved = held_until(series, period, period.last_day_from(DATE), is_filled & ~IS_STAMPED)
    if moved:
        detail += f", which is not known before the {period.name} ends{counted_from(series, period)}"
    if not _says_when_it_came_out(series):
        detail += ", and nothing says when that came out"
        doubt = series.remark(CHECK, "blocks", detail, CURE, about_timing=True)
        return series, replace(doubt, also_mended=moved > 0)
    if moved:
        return series, series.remark(CHECK, "mended", detail, NO_PERIOD)
    return series, series.remark(CHECK, "passed", f"{detail}, and its timing allows for that")


def _says_when_it_came_out(series: Series) -> bool:
    return series.timing.delay_days is not None or series.timing.first_seen or series.is_stamped


def _remark_on_fiscal_periods(series: Series) -> Remark:
    if not _says_when_it_came_out(series) and (days := days_of_a_fiscal_period(series)):
        detail = f"it has one value for each period of about {days} days, and nothing says when that came out"
        return series.remark(CHECK, "blocks", detail, CURE, "feature", about_timing=True)
    return series.remark(CHECK, "passed", "it is no sparser series filled forward, or has release times")


def _find(series: Series) -> Filling | None:
    repeats = series.values[1:] == series.values[:-1]
    if (repeats[1:] & repeats[:-1]).sum() < min(FEWEST_PERIODS.values()):
        return None  # most series, and cheaply
    found = (_filled_by(series, *calendar) for calendar in _calendars(series, repeats))
    return next(filter(None, found), None)


def _filled_by(series: Series, period: Period, number: Integers, is_summed_up: bool) -> Filling | None:
    """The stretch in which it changes where most periods meet, and nowhere else. A policy rate changes too seldom."""
    days, values, fewest = series.days, series.values, FEWEST_PERIODS[period]
    if len(days) < fewest * FEWEST_ROWS_A_PERIOD:
        return None
    changes = np.append(False, values[1:] != values[:-1])
    is_first = np.append(False, number[1:] != number[:-1])
    # A value dated by the end of a month shows on its last row or, after a weekend, on the next month's first.
    is_last = np.append(is_first[1:], False) & (period is not WEEK)
    breaks = np.concatenate([[0], np.flatnonzero(changes & ~is_first & ~is_last), [len(days)]])
    is_long = np.diff(breaks) >= fewest * FEWEST_ROWS_A_PERIOD

    is_filled = np.zeros(len(days), np.bool_)
    for begin, end in zip(breaks[:-1][is_long], breaks[1:][is_long], strict=True):
        stretch = slice(begin, end)
        periods = is_first[stretch].sum()
        is_filled[stretch] = (
            fewest <= periods <= (end - begin) / FEWEST_ROWS_A_PERIOD
            and periods / 2 <= changes[stretch].sum() <= periods + 2
            and len(np.unique(values[stretch])) > min(MOST_STATES, 0.75 * periods)
            and _chance_of(changes[stretch], is_first[stretch], is_last[stretch]) < BY_CHANCE
            and not _counts_periods(values[stretch], number[stretch], period)
        )
    if not is_filled.any():
        return None
    starts_the_period = is_summed_up and is_first[changes & is_filled].mean() >= MOST
    return Filling(period, days[is_filled][0], days[is_filled][-1], bool(starts_the_period))


def _chance_of(changes: Mask, is_first: Mask, is_last: Mask) -> float:
    """That so many changes, on rows drawn at random, would all fall on the sort of edge that these do."""
    at_first, at_last = np.count_nonzero(changes & is_first), np.count_nonzero(changes & is_last)
    share_of_rows = (is_first.mean() if at_first else 0.0) + (is_last.mean() if at_last else 0.0)
    return float(share_of_rows ** (at_first + at_last))


def _counts_periods(values: Floats, number: Integers, period: Period) -> bool:
    """A year, or a date such as 202403, takes the same steps year after year, and so is known in advance."""
    steps = np.diff(values)[np.diff(number) != 0]
    a_year = 12 // period.months if period.months else 1
    return len(steps) > a_year and np.allclose(steps[a_year:], steps[:-a_year], atol=0)


def _calendars(series: Series, repeats: Mask) -> Iterator[tuple[Period, Integers, bool]]:
    """Each way to divide the days: the period, each day's number, and whether such a period is commonly summed up."""
    days = series.days
    nearest_month = month(days[1:][~repeats] + HALF_A_MONTH)
    for period in (YEAR, HALF_YEAR, QUARTER, MONTH):
        yield period, period.number(days), True
        # A firm's year may begin in any month: that which most changes are nearest to.
        first_month = np.bincount(nearest_month % period.months, minlength=1).argmax()
        if first_month and series.is_daily:
            yield period, (month(days) - first_month) // period.months, True
    for first_weekday in range(7):
        yield WEEK, WEEK.number(days, first_weekday), first_weekday in (SUNDAY, MONDAY)
