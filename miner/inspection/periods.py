"""A value that sums up a week, month, quarter or year is not known before that period ends."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import polars as pl

from miner.inspection.remarks import Remark
from miner.inspection.series import DATE, IS_STAMPED, MONDAY, SUNDAY, Series, day_of_month, days_of, month, weekday
from miner.stats.arrays import Integers
from sources.release import END_OF_DAY, Clock, Timing
from sources.source import UTC_TIME

CHECK = "period_end"
NO_PERIOD = '`period = "none"`, if each value is a reading as of its own date'
MOST = 0.9
LAST_FIRST_WORKING_DAY = 4
FEWEST_FOR_WORKING_DAYS = 12


@dataclass(frozen=True)
class Period:
    name: str
    interval: str
    """As polars writes it."""
    days: int
    """Its usual length. A shorter `delay_days` cannot have been counted from its first day."""
    months: int = 0

    def number(self, days: Integers, first_weekday: int = MONDAY) -> Integers:
        """Which period each day falls in."""
        return month(days) // self.months if self.months else days - weekday(days - first_weekday)

    def last_day_from(self, first_day: pl.Expr) -> pl.Expr:
        return first_day.dt.offset_by(self.interval) - timedelta(days=1)

    def last_day_of(self, date: pl.Expr) -> pl.Expr:
        """Of the period that a value of this date sums up. A week begins on its date."""
        return self.last_day_from(date.dt.truncate(self.interval) if self.months else date)


WEEK = Period("week", "1w", 6)
MONTH = Period("month", "1mo", 30, 1)
QUARTER = Period("quarter", "3mo", 90, 3)
HALF_YEAR = Period("half-year", "6mo", 180, 6)
YEAR = Period("year", "1y", 365, 12)
PERIODS = {period.name: period for period in (WEEK, MONTH, QUARTER, HALF_YEAR, YEAR)}


def period_summed_up(timing: Timing, dates: pl.Series) -> Period | None:
    """As the study states it, or else as the dates show it."""
    if timing.period:
        return PERIODS.get(timing.period)
    return _dated_by_its_first_day(_distinct_days(dates), is_delayed=bool(timing.delay_days))


def _distinct_days(dates: pl.Series) -> Integers:
    days = np.sort(days_of(dates))
    return days[np.diff(days, prepend=days[:1] - 1) != 0]


def wait_for_the_periods_end(series: Series) -> tuple[Series, Remark]:
    stated, dates = series.timing.period, series.rows["observed_at"]
    if stated == "none":
        return series, series.remark(CHECK, "passed", "the study says that its values sum up no period")
    period = period_summed_up(series.timing, dates)
    if period is None:
        return series, _remark_on_weeks(series, _distinct_days(dates))

    last_day = period.last_day_of(DATE)
    # A time of release that came with the value is believed, since surveys and flash estimates do come out early.
    held, moved = held_until(series, period, last_day, pl.lit(True) if stated else ~IS_STAMPED)
    if moved:
        detail = f"each value sums up a {period.name}, and is not known before its end{counted_from(series, period)}"
        return held, series.remark(CHECK, "mended", detail, None if stated else NO_PERIOD)
    if early := series.rows.filter(pl.col("known_at").dt.date() < last_day).height:
        detail = f"{early:,} values are stamped as known before the end of their {period.name}, which is believed"
        return series, series.remark(CHECK, "noted", detail, f'`period = "{period.name}"`, if they sum it up')
    return series, series.remark(CHECK, "passed", f"no value is known before its {period.name} ends")


def held_until(series: Series, period: Period, last_day: pl.Expr, which: pl.Expr) -> tuple[Series, int]:
    """The series with those rows known no sooner than the end of `last_day`, and how many that delays."""
    timing = series.timing
    midnight = Clock(END_OF_DAY.time, timing.clock.zone) if timing.clock else END_OF_DAY
    bounds = [pl.col("known_at"), midnight.on(last_day)]
    if _is_counted_from_the_end(series, period):
        bounds.append(timing.released(last_day.cast(UTC_TIME)))
    rows = series.rows.with_columns(known_at=pl.when(which).then(pl.max_horizontal(bounds)).otherwise("known_at"))
    return replace(series, rows=rows), int((rows["known_at"] != series.rows["known_at"]).sum())


def counted_from(series: Series, period: Period) -> str:
    if not _is_counted_from_the_end(series, period):
        return ""
    return f"; `delay_days = {series.timing.delay_days}` is less than a {period.name}, so it counts from there"


def _is_counted_from_the_end(series: Series, period: Period) -> bool:
    """Waiting only for the end would still give away the days until the release."""
    return 0 < (series.timing.delay_days or 0) < period.days


def _dated_by_its_first_day(days: Integers, *, is_delayed: bool) -> Period | None:
    """A first working day counts only beside a delay. With none, it may well be the day of release."""
    date = day_of_month(days)
    is_first = date == 1
    if is_delayed and len(days) >= FEWEST_FOR_WORKING_DAYS and np.diff(month(days)).all():
        is_first |= date <= LAST_FIRST_WORKING_DAY
    if len(days) < 2 or is_first.mean() < MOST:
        return None
    months_apart = np.quantile(np.diff(month(days)), 0.5, method="lower")
    return next((period for period in (YEAR, HALF_YEAR, QUARTER) if period.months == months_apart), MONTH)


def _remark_on_weeks(series: Series, days: Integers) -> Remark:
    """Weekly bars are dated by their Monday, but so is a survey that is taken on Mondays."""
    timing = series.timing
    is_weekly = len(days) > 2 and np.median(np.diff(days)) == 7
    is_soon = (timing.delay_days or 0) < WEEK.days - 1 and not timing.first_seen and not series.is_stamped
    if is_weekly and is_soon and np.isin(weekday(days), (SUNDAY, MONDAY)).mean() >= MOST:
        detail = "its weekly values are dated by a Sunday or Monday, and count as known before that week is out"
        cure = f'`period = "week"`, if each sums up the week that it begins; or {NO_PERIOD}'
        # A target that is dated too early is only entered late.
        return series.remark(CHECK, "blocks", detail, cure, "feature", about_timing=True)
    return series.remark(CHECK, "passed", "its dates are not the first days of months, quarters or years")
