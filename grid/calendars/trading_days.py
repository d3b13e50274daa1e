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
    calendar = calendar.with_columns(is_fixed=_was_shut_each_time(DAY.dt.month(), DAY.dt.day(), times=FIXED_TIMES))
    is_holiday = pl.col("is_traded") & (pl.col("is_fixed") | _is_moved_from_a_weekend() | _is_a_movable_holiday())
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


def _was_shut_each_time(*occasion: pl.Expr, times: int = MOVABLE_TIMES) -> pl.Expr:
    """On the last occasions of this kind that fell on a weekday that it trades."""
    running = pl.col("was_shut").cast(pl.Int64).rolling_sum(times).over(*occasion, "is_traded")
    as_of_each = pl.when("is_traded").then(running == times)
    return as_of_each.shift().forward_fill().over(*occasion).fill_null(False)


def _is_a_movable_holiday() -> pl.Expr:
    month, weekday, from_easter = DAY.dt.month(), DAY.dt.weekday(), pl.col("from_easter")
    weeks_in = (DAY.dt.day() - 1) // 7
    weeks_left = (DAY.dt.days_in_month() - DAY.dt.day()) // 7
    is_fourth, is_last = weeks_in == 3, weeks_left == 0
    from_the_start, from_the_end = (month, weekday, weeks_in), (month, weekday, weeks_left)
    by_its_weekday = (
        pl.when(is_fourth & is_last)
        .then(_was_shut_each_time(*from_the_start) | _was_shut_each_time(*from_the_end))
        .when(is_fourth)
        .then(_was_shut_each_time(*from_the_start, times=TIMES_TO_TELL_APART))
        .when(is_last)
        .then(_was_shut_each_time(*from_the_end, times=TIMES_TO_TELL_APART))
        .otherwise(_was_shut_each_time(*from_the_start))
    )
    return by_its_weekday | (_was_shut_each_time(from_easter) & from_easter.is_in(AROUND_EASTER))


def _is_moved_from_a_weekend() -> pl.Expr:
    """The Friday or Monday beside a fixed holiday, if it was shut the last time that the days fell so."""
    weekday, is_fixed = DAY.dt.weekday(), pl.col("is_fixed")
    is_beside = ((weekday == FRIDAY) & is_fixed.shift(-1)) | (
        (weekday == MONDAY) & (is_fixed.shift(1) | is_fixed.shift(2))
    )
    return is_beside.fill_null(False) & _was_shut_each_time(DAY.dt.month(), DAY.dt.day(), weekday, times=1)
