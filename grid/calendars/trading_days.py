"""The days on which a market was expected to open, as its own earlier dates showed.

Whether a day is expected rests on dates at least 13 weeks before it. So a closure for a storm or a funeral, which
nobody could have counted on, moves no count of days that leads up to it.
"""

import numpy as np
import polars as pl
from dateutil.easter import easter
from numpy.typing import NDArray

WEEKS_BACK = 13
FIXED_TIMES, MOVABLE_TIMES = 2, 3
"""A holiday is a date, or a weekday of a month, on which it was shut this many times running."""
TIMES_TO_TELL_APART = 7
"""The fourth Thursday of a month may also be its last for six years on end."""
AROUND_EASTER = (-3, -2, 1, 39, 50, 60)
"""From Maundy Thursday to Corpus Christi."""
MONDAY, FRIDAY = 1, 5

DAY = pl.col("day")


def expected_calendar(dates: NDArray[np.int64], days: NDArray[np.int64]) -> pl.DataFrame:
    """For consecutive `days`, from the market's `dates`: `is_open`, and `is_holiday` where only a holiday shuts it."""
    calendar = pl.DataFrame({"day": days, "was_shut": ~np.isin(days, dates)}).cast({"day": pl.Date})
    calendar = calendar.with_columns(is_traded=_is_a_traded_weekday(), from_easter=_from_easter(calendar["day"]))
    is_fixed = _times_shut_running(calendar, DAY.dt.month(), DAY.dt.day()) >= FIXED_TIMES
    calendar = calendar.with_columns(is_fixed=is_fixed)
    is_holiday = pl.col("is_traded") & (is_fixed | _is_moved_from_a_weekend(calendar) | _is_a_movable_holiday(calendar))
    return calendar.select("day", is_holiday=is_holiday, is_open=pl.col("is_traded") & ~is_holiday)


def _is_a_traded_weekday() -> pl.Expr:
    """Monday to Friday, until its dates show otherwise."""
    weekday = DAY.dt.weekday()
    traded = (~pl.col("was_shut")).cast(pl.Int64).rolling_sum(WEEKS_BACK).shift(WEEKS_BACK).over(weekday)
    busiest = traded.rolling_max(7)
    return pl.when(busiest > 0).then(2 * traded > busiest).otherwise(weekday <= FRIDAY)


def _from_easter(days: pl.Series) -> pl.Series:
    years = days.dt.year()
    sundays = years.replace_strict({year: easter(year) for year in years.unique()}, return_dtype=pl.Date)
    return (days - sundays).dt.total_days()


def _times_shut_running(calendar: pl.DataFrame, *occasion: pl.Expr) -> pl.Expr:
    """Before each day, on the last occasions of its kind that fell on a weekday that it trades."""
    parts = calendar.select(part.cast(pl.Int64).alias(str(place)) for place, part in enumerate(occasion)).to_numpy()
    parts = parts - parts.min(axis=0)
    kind = np.ravel_multi_index(tuple(parts.T), parts.max(axis=0) + 1).astype(np.uint16)  # small ones sort fast
    order = np.argsort(kind, kind="stable")
    is_traded, was_shut = (calendar[name].to_numpy()[order] for name in ("is_traded", "was_shut"))
    counts = is_traded & was_shut
    shut_before = np.cumsum(counts) - counts
    starts_afresh = np.append(True, (np.diff(kind[order]) != 0) | (is_traded & ~was_shut)[:-1])
    running = np.empty(len(order), np.int64)
    running[order] = shut_before - np.maximum.accumulate(shut_before * starts_afresh)
    return pl.lit(pl.Series(running))


def _is_a_movable_holiday(calendar: pl.DataFrame) -> pl.Expr:
    month, weekday, from_easter = DAY.dt.month(), DAY.dt.weekday(), pl.col("from_easter")
    weeks_in = (DAY.dt.day() - 1) // 7
    weeks_left = (DAY.dt.days_in_month() - DAY.dt.day()) // 7
    is_fourth, is_last = weeks_in == 3, weeks_left == 0
    from_the_start = _times_shut_running(calendar, month, weekday, weeks_in)
    from_the_end = _times_shut_running(calendar, month, weekday, weeks_left)
    by_its_weekday = (
        pl.when(is_fourth & is_last)
        .then((from_the_start >= MOVABLE_TIMES) | (from_the_end >= MOVABLE_TIMES))
        .when(is_fourth)
        .then(from_the_start >= TIMES_TO_TELL_APART)
        .when(is_last)
        .then(from_the_end >= TIMES_TO_TELL_APART)
        .otherwise(from_the_start >= MOVABLE_TIMES)
    )
    by_easter = (_times_shut_running(calendar, from_easter) >= MOVABLE_TIMES) & from_easter.is_in(AROUND_EASTER)
    return by_its_weekday | by_easter


def _is_moved_from_a_weekend(calendar: pl.DataFrame) -> pl.Expr:
    """The Friday or Monday beside a fixed holiday, if it was shut the last time that the days fell so."""
    weekday, is_fixed = DAY.dt.weekday(), pl.col("is_fixed")
    is_beside = ((weekday == FRIDAY) & is_fixed.shift(-1)) | (
        (weekday == MONDAY) & (is_fixed.shift(1) | is_fixed.shift(2))
    )
    return is_beside.fill_null(False) & (_times_shut_running(calendar, DAY.dt.month(), DAY.dt.day(), weekday) > 0)
