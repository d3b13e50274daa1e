"""The axes of a chart: a title, a range, and a few round ticks that fit at a phone's width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from miner.results.report.printing import with_minus

MOST_TICKS = 6
MARGIN = 0.05
"""Of the range, so that no mark touches the edge."""
MONTHS_BETWEEN_TICKS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]
    scale: str = "linear"
    """Or `share`, which is printed in percent; or `log`, whose range and ticks are logarithms to base 10."""

    @property
    def longest_label(self) -> int:
        return max((len(label) for _, label in self.ticks), default=0)

    def percent(self, value: float) -> float:
        """How far along it a value lies."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


def number_axis(title: str, low: float, high: float, *, is_share: bool = False, is_whole: bool = False) -> Axis:
    """An end that is 0 gets no margin, so that bars stand on the edge."""
    if low == high:
        low, high = low - 1, high + 1
    margin = MARGIN * (high - low)
    low, high = low - margin if low else 0, high + margin if high else 0
    step = _round_step((high - low) / MOST_TICKS)
    if is_whole:
        step = math.ceil(step)
    values = [step * place for place in range(math.ceil(low / step), math.floor(high / step) + 1)]
    ticks = [(value, f"{_tick(100 * value)}%" if is_share else _tick(value)) for value in values]
    return Axis(title, low, high, ticks, "share" if is_share else "linear")


def log_axis(title: str, low: float, high: float) -> Axis:
    """`low` and `high` are logarithms. Ticks are as round as the range allows."""
    if high - low < 1:
        even = [value for value, _ in number_axis(title, 10**low, 10**high).ticks if value > 0]
    else:
        leading = (1, 2, 5) if high - low < 2 else (1,)
        even = [digit * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for digit in leading]
    margin = MARGIN * (high - low or 1)
    low, high = low - margin, high + margin
    ticks = [(math.log10(value), _tick(value)) for value in even if low <= math.log10(value) <= high]
    return Axis(title, low, high, _thinned(ticks), "log")


def time_axis(title: str, first: float, last: float) -> Axis:
    """In days since 1970."""
    last = max(last, first + 1)
    begins, ends = time_of(first), time_of(last)
    months = range(12 * begins.year + begins.month, 12 * ends.year + ends.month)
    if len(months) < 2:
        return Axis(title, first, last, [(day, f"{time_of(day):%Y-%m-%d}") for day in (first, (first + last) / 2)])
    step = next((step for step in MONTHS_BETWEEN_TICKS if len(months) / step <= MOST_TICKS), len(months))
    days = [datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC) for month in months if month % step == 0]
    ticks = [(days_of(day), f"{day.year}" if step >= 12 else f"{day:%Y-%m}") for day in days]
    return Axis(title, first, last, ticks)


def days_of(time: datetime) -> float:
    return time.timestamp() / SECONDS_A_DAY


def time_of(days: float) -> datetime:
    return EPOCH + timedelta(days)


def bar_axis(title: str, labels: Sequence[str], *, at_edges: bool = False) -> Axis:
    """Bar i stands between i and i + 1. A histogram is labelled where its bars begin."""
    offset = 0.0 if at_edges else 0.5
    return Axis(title, 0, len(labels), _thinned([(place + offset, label) for place, label in enumerate(labels)]))


def _round_step(at_least: float) -> float:
    power = 10.0 ** math.floor(math.log10(at_least))
    return next(digit * power for digit in (1, 2, 2.5, 5, 10, 20) if digit * power > at_least)


def _thinned(ticks: list[tuple[float, str]]) -> list[tuple[float, str]]:
    return ticks[:: math.ceil(len(ticks) / MOST_TICKS) or 1]


def _tick(value: float) -> str:
    return with_minus(f"{value:,.6g}")
