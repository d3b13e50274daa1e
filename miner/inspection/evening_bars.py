"""Daily bars stamped with their opening time, on the evening before the day whose close they hold."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from miner.inspection.remarks import Remark
from miner.inspection.series import FRIDAY, IS_STAMPED, SATURDAY, SUNDAY, Series, falls_on, weekday
from miner.stats.arrays import Integers, Mask

CHECK = "evening_bars"
SUNDAY_MARKETS = {
    "Africa/Algiers",
    "Africa/Cairo",
    "Africa/Khartoum",
    "Asia/Amman",
    "Asia/Baghdad",
    "Asia/Bahrain",
    "Asia/Damascus",
    "Asia/Dhaka",
    "Asia/Dubai",
    "Asia/Gaza",
    "Asia/Hebron",
    "Asia/Jerusalem",
    "Asia/Kathmandu",
    "Asia/Kuwait",
    "Asia/Muscat",
    "Asia/Qatar",
    "Asia/Riyadh",
    "Asia/Tel_Aviv",
    "Egypt",
    "Israel",
}
"""The time zones of places that work, or long worked, from Sunday to Thursday."""
EVENING = 16
"""The hour, in UTC, by which all their markets have closed."""
FIRST_MIDNIGHT = 11
"""The hour, in UTC, at which Monday begins in New Zealand. An earlier stamp on a Sunday is no Monday's open."""
FEWEST_ROWS = 15
FEW = 0.02
YEARS_WITHOUT_AN_EVE = 3


def date_bars_by_their_close(series: Series) -> tuple[Series, Remark]:
    timing = series.timing
    if timing.dated == "same_day":
        return series, series.remark(CHECK, "passed", "the study says that each row is dated by its own day")
    if timing.dated == "evening_before":
        return _moved(series, np.ones(len(series.days), np.bool_), "as the study says")
    if not series.is_daily:
        return series, series.remark(CHECK, "passed", "it has no daily bars")
    if timing.clock and timing.clock.zone in SUNDAY_MARKETS:
        return series, series.remark(CHECK, "passed", "its clock is that of a market that may trade on Sundays")

    days, hours = series.days, series.daily["observed_at"].dt.hour().to_numpy()
    # Midnight in London is an evening in UTC only in summer, so some rows may be dated rightly.
    is_late = hours >= EVENING
    if run_sunday_to_thursday(days[is_late]) and np.isin(days[is_late] + 1, days[~is_late]).mean() <= FEW:
        return _moved(series, is_late, "since its stamps fall on the evenings of Sunday to Thursday")
    if not run_sunday_to_thursday(days):
        return series, series.remark(CHECK, "passed", "its rows do not run from Sunday to Thursday")
    if because := _sign_of_evenings(series):
        return _moved(series, np.ones(len(days), np.bool_), f"since its rows run Sunday to Thursday and {because}")
    is_stamped_by_day = ((hours > 0) & (hours < FIRST_MIDNIGHT)).all()
    is_struck_by_day = timing.clock is not None and timing.clock.zone == "UTC" and _hour_struck(series) < EVENING
    if is_stamped_by_day or is_struck_by_day or timing.delay_days or timing.first_seen or series.is_stamped:
        return series, series.remark(CHECK, "passed", "its rows run Sunday to Thursday, and its timing allows for it")
    # A target that is dated too early is only entered late.
    return series, series.remark(
        CHECK,
        "blocks",
        "its rows run Sunday to Thursday, so each may hold the next day's close",
        '`dated = "evening_before"` if bars are dated by their open, or `dated = "same_day"` if it trades on Sundays',
        "feature",
        about_timing=True,
    )


def run_sunday_to_thursday(days: Integers) -> bool:
    counts = np.bincount(weekday(days), minlength=7)
    has_sundays = counts[SUNDAY] >= 0.1 * len(days)
    return bool(len(days) >= FEWEST_ROWS and has_sundays and counts[FRIDAY] + counts[SATURDAY] <= FEW * len(days))


def _sign_of_evenings(series: Series) -> str | None:
    days, clock = series.days, series.timing.clock
    if clock and clock.zone != "UTC" and _hour_struck(series) >= EVENING:
        return f"no market is open on a Sunday at {clock}"
    # A market that is shut on 1 January lacks the row of 31 December, if its bars are dated a day early.
    span = np.arange(days[0], days[-1] + 1)
    eves = span[falls_on(span, 12, 31) & ~np.isin(weekday(span), (FRIDAY, SATURDAY))]
    if len(eves) >= YEARS_WITHOUT_AN_EVE and not np.isin(eves, days).any() and falls_on(days, 1, 1).any():
        return "hold 1 January but never 31 December"
    return None


def _hour_struck(series: Series) -> int:
    return int(series.daily.select(series.timing.struck(pl.col("observed_at")).dt.hour().min()).item())


def _moved(series: Series, is_early: Mask, because: str) -> tuple[Series, Remark]:
    observed_at, day = pl.col("observed_at"), timedelta(days=1)
    is_moved = observed_at.dt.epoch("d").is_in(series.days[is_early].tolist())
    own_day = observed_at.dt.truncate("1d") + day
    by_the_rule = pl.when(IS_STAMPED).then(series.timing.struck(own_day)).otherwise(series.timing.released(own_day))
    closed = pl.max_horizontal("known_at", by_the_rule, observed_at + day)
    rows = series.rows.with_columns(
        observed_at=pl.when(is_moved).then(own_day).otherwise(observed_at),
        known_at=pl.when(is_moved).then(closed).otherwise("known_at"),
    )
    detail = f"its bars are stamped at their open on the evening before, and are dated by their close, {because}"
    cure = None if series.timing.dated else '`dated = "same_day"`, if each row holds the close of its own date'
    return replace(series, rows=rows), series.remark(CHECK, "mended", detail, cure)
