"""Jumps of a price that nobody earns: splits, dividends, the rolls of a future and bad prints."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from miner.inspection.moves import VOLATILITY_ROWS
from miner.inspection.remarks import Remark
from miner.inspection.series import day_of_month, month, weekday, written
from miner.stats.arrays import Floats, Integers, Mask, compiled, run_bounds
from miner.targets.prices.inspection import UNTRADABLE, Prices
from sources.tables.suspects import is_split

CURE = f"prices adjusted for dividends, splits and rolls; `adjusted = true`, if these are; or {UNTRADABLE}"
VOUCHED = "the study says that it is adjusted"
ORDINALS = ("first", "second", "third", "fourth", "fifth")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
A_MONTH = 21
SUDDEN = 12.0
"""Times the median move of the month around it."""
JUMP = 4.5
"""Times the median move around it, which is three deviations."""
SOON = 5
ALIKE = 2
"""A jump is taken back by one that comes within `SOON` rows, and is within this factor of its size."""
LARGE_JUMP = 0.5
"""In daily deviations. The turn of the month, a large calendar effect, is about half that."""
SURE_T = 4.5
"""Some 600 tests are made, and each reaches this by chance less than once in 100,000."""
SUSPECT_T = 3.0

Describe = Callable[[int], str]


def splits(prices: Prices) -> Remark:
    if prices.definition.adjusted:
        return prices.passed("splits", VOUCHED)
    # A crash comes amid other large moves, and a split out of the blue.
    is_sudden = stand_out(np.abs(prices.moves), SUDDEN, A_MONTH)
    days = prices.days[is_sudden]
    # One may be a crash, and no finding can rest on one day.
    if len(days) < 2 or len(days := days[is_split(pl.Series(1 + prices.moves)).to_numpy()[is_sudden]]) < 2:
        return prices.passed("splits", "it does not jump by round ratios")
    detail = f"it jumps by a round ratio {len(days)} times, first on {written(days[0])}, as at splits that nobody earns"
    return prices.fault("splits", detail, CURE)


def bad_prints(prices: Prices) -> Remark:
    """A true jump is as likely to be followed by another as to be taken back. A wrong price is always taken back."""
    rows = np.flatnonzero(stand_out(np.abs(prices.moves), JUMP, VOLATILITY_ROWS))
    ratios = (prices.moves[rows[1:]] / prices.moves[rows[:-1]])[np.diff(rows) <= SOON]
    is_alike = np.abs(np.log(np.abs(ratios))) < np.log(ALIKE)
    undone, repeated = (is_alike & (ratios < 0)).sum(), (is_alike & (ratios > 0)).sum()
    if undone - repeated <= max(SURE_T * np.sqrt(undone + repeated), len(rows) / 8):
        return prices.passed("bad_prints", "its jumps are not taken back")
    detail = (
        f"{undone} of its {len(rows)} jumps are taken back within {SOON} rows, like bad prints that nobody dealt at"
    )
    return prices.fault("bad_prints", detail, f"prices without the bad prints, or {UNTRADABLE}")


@compiled
def stand_out(sizes: Floats, times: float, window: int) -> Mask:
    """Whether each is more than so many times the median of an odd window around it. It counts, and sorts nothing."""
    found = np.zeros(len(sizes), np.bool_)
    for row in range(len(sizes)):
        around, size, smaller = sizes[max(row - window // 2, 0) : row + window // 2 + 1], sizes[row], 0
        for place in range(len(around)):
            smaller += times * around[place] < size
        found[row] = 2 * smaller > len(around)
        if 2 * smaller == len(around):  # near an end, where the median lies between two
            below, above = 0.0, np.inf
            for other in around:
                below, above = (max(below, other), above) if times * other < size else (below, min(above, other))
            found[row] = times * (below + above) / 2 < size
    return found


@dataclass(frozen=True)
class Schedule:
    words: str
    is_jump: Mask
    """For each move. It takes in days that are only suspect, since a roll may wander over a few."""


def scheduled_jumps(prices: Prices) -> Remark:
    if schedule := schedule_of_jumps(prices):
        return prices.noted("scheduled_jumps", f"{schedule.words}; a finding must pay without those days")
    detail = VOUCHED if prices.definition.adjusted else "it makes no large, foreseeable jump on a schedule"
    return prices.passed("scheduled_jumps", detail)


def schedule_of_jumps(prices: Prices) -> Schedule | None:
    """News on a schedule moves a price either way. A dividend or a roll moves it the way that it did last time."""
    if prices.definition.adjusted:
        return None
    moves = prices.scaled - prices.scaled.mean()
    strongest, when, is_suspect = SURE_T, None, np.zeros(len(moves), np.bool_)
    for slot, describe in schedules(prices.days):
        with_the_last = _times_the_last_in_its_slot(slot, slot.max() + 1, moves)
        t = np.maximum(
            np.abs(t_where_large(slot, moves, LARGE_JUMP)), t_where_large(slot, with_the_last, LARGE_JUMP**2)
        )
        is_suspect |= t[slot] > SUSPECT_T
        if t.max() > strongest:
            strongest, when = t.max(), describe(int(t.argmax()))
    if when is None:
        return None
    return Schedule(f"it jumps foreseeably {when} (t {strongest:.1f}), as at a dividend or a roll", is_suspect)


@compiled
def _times_the_last_in_its_slot(slots: Integers, count: int, moves: Floats) -> Floats:
    last, products = np.zeros(count), np.empty(len(moves))
    for row in range(len(moves)):
        products[row], last[slots[row]] = moves[row] * last[slots[row]], moves[row]
    return products


def t_where_large(slots: Integers, terms: Floats, large: float) -> Floats:
    """For each slot, the t of its terms' sum if their signs were random; 0 unless their mean is large."""
    sums, squares = np.bincount(slots, terms), np.bincount(slots, terms**2)
    is_large = np.abs(sums) > large * np.bincount(slots)
    t: Floats = np.divide(sums, np.sqrt(squares), out=np.zeros(len(sums)), where=is_large)
    return t


def schedules(days: Integers) -> Iterator[tuple[Integers, Describe]]:
    """Ways to put the rows into slots that come round each month or quarter."""
    months, date, row = month(days), day_of_month(days), np.arange(len(days))
    bounds = run_bounds(months)
    first, end = np.repeat(bounds[:-1], np.diff(bounds)), np.repeat(bounds[1:], np.diff(bounds))
    month_of_quarter = months % 3
    ways: list[tuple[Integers, Describe]] = [
        (date, lambda slot: f"on day {slot}"),
        (row - first, lambda slot: f"on trading day {slot + 1}"),
        (end - 1 - row, _before_the_end),
        ((date - 1) // 7 * 7 + weekday(days), lambda slot: f"on the {ORDINALS[slot // 7]} {WEEKDAYS[slot % 7]}"),
    ]
    for slots, describe in ways:
        yield slots, _of_each_month(describe)
        yield slots * 3 + month_of_quarter, _of_each_quarter(describe)
    yield days % 91, lambda _: "every 13 weeks"
    yield row % 21, lambda _: "every 21 rows"
    yield row % 63, lambda _: "every 63 rows"


def _before_the_end(slot: int) -> str:
    if not slot:
        return "on the last trading day"
    return "one trading day before the end" if slot == 1 else f"{slot} trading days before the end"


def _of_each_month(describe: Describe) -> Describe:
    return lambda slot: f"{describe(slot)} of each month"


def _of_each_quarter(describe: Describe) -> Describe:
    return lambda slot: f"{describe(slot // 3)} of the {ORDINALS[slot % 3]} month of each quarter"
