"""What every part of a formula comes to: each date's value, in each of its versions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grid.timeline import DAY, Floats, Times, shelf_life
from grid.transforms import windows
from sources.source import UTC_TIME

Places = NDArray[np.intp]
Mask = NDArray[np.bool_]
NEVER = np.iinfo(np.int64).max

CADENCES = ("unknown", "intraday", "day", "week", "fortnight", "month", "quarter", "half-year", "year")
LONGEST_GAPS = (0, 0.75, 4.5, 10.5, 20, 50, 135, 270)
"""In days, for each cadence but the last. They lie between the usual gaps, so that no holiday changes a cadence."""
UNKNOWN, DAILY = CADENCES.index("unknown"), CADENCES.index("day")
MONDAY_BEFORE_THE_EPOCH = -3
MONTHS_IN = {"month": 1, "quarter": 3, "half-year": 6, "year": 12}


@dataclass(frozen=True, eq=False)
class Versions:
    """The dates of a history and when each version came out, ordered by both. Many histories may share one.

    What is said here of a date rests only on what was known when it first came out, but for `superseded_at`.
    """

    date: Times
    known_at: Times

    @cached_property
    def is_first(self) -> Mask:
        return np.diff(self.date, prepend=self.date[:1] - 1) != 0

    @cached_property
    def dates(self) -> Times:
        """Each date once. The properties that follow have an entry for each of these."""
        return self.date[self.is_first]

    @cached_property
    def first_known(self) -> Times:
        return self.known_at[self.is_first]

    @cached_property
    def superseded_at(self) -> Times:
        """When a later date first came out."""
        return np.minimum.accumulate(np.append(self.first_known, NEVER)[::-1])[::-1][1:]

    @cached_property
    def came_in_turn(self) -> Places:
        """The dates that did not come out after a later one."""
        return np.flatnonzero(self.first_known <= self.superseded_at)

    @cached_property
    def pace(self) -> Floats:
        """The usual gap in days up to each date; 0 for the first. One filled in later takes the next one's."""
        in_turn = self.came_in_turn
        usual = windows.usual_gap(self.dates[in_turn] / DAY, 0)
        return np.repeat(usual, np.diff(in_turn, prepend=-1))

    @cached_property
    def cadence(self) -> Places:
        """A place in `CADENCES`. Once a series has been daily, a long gap is a run of missing values."""
        cadence, in_turn = np.searchsorted(LONGEST_GAPS, self.pace), self.came_in_turn
        settled = in_turn[windows.GAPS_CONSULTED :]
        first_daily = settled[cadence[settled] == DAILY].min(initial=len(cadence))
        has_been_daily = np.arange(len(cadence)) >= first_daily
        return np.where(has_been_daily, np.minimum(cadence, DAILY), cadence)

    @cached_property
    def period(self) -> Times:
        """A number that it shares with the dates of its cadence that fall in the same day, week, month or so on."""
        numbers = np.empty(len(self.dates), np.int64)
        for cadence in np.flatnonzero(np.bincount(self.cadence)):
            has_it = self.cadence == cadence
            numbers[has_it] = _numbered(self.dates[has_it], CADENCES[cadence]) * len(CADENCES) + cadence
        return numbers

    @cached_property
    def by_period(self) -> tuple[Places, Times]:
        """The dates in the order of their periods, and those periods."""
        order = np.argsort(self.period, kind="stable")
        return order, self.period[order]

    @cached_property
    def expires_at(self) -> Times:
        return self.first_known + shelf_life(self.pace)

    @property
    def is_revised(self) -> bool:
        return len(self.dates) < len(self.date)

    @cached_property
    def columns(self) -> list[pl.Series]:
        """As the store has them."""
        return [
            pl.Series("entity", [""]).new_from_index(0, len(self.date)),
            pl.Series("observed_at", self.date).cast(UTC_TIME),
            pl.Series("known_at", self.known_at).cast(UTC_TIME),
        ]

    @cached_property
    def only_grows(self) -> bool:
        return len(self.came_in_turn) == len(self.date)

    @cached_property
    def date_number(self) -> Places:
        """For each version, its place in `dates`."""
        return np.cumsum(self.is_first) - 1

    def standing(self, date_number: Places, time: Times) -> Places:
        """The version of each of these dates that stood at each time. None is asked for before it came out."""
        if not self.is_revised:
            return date_number
        return _standing(self._starts, self.known_at, date_number, time)

    def of_dates(self, date_number: Places) -> tuple[Places, Places]:
        """Every version of these dates: which of them it belongs to, and its place."""
        return spans(self._starts[date_number], self._starts[date_number + 1])

    @cached_property
    def _starts(self) -> Places:
        """Where each date's versions begin, and where the last one's end."""
        return np.append(np.flatnonzero(self.is_first), len(self.date))


def _numbered(dates: Times, cadence: str) -> Times:
    if cadence in ("unknown", "intraday"):
        return dates
    day = dates // DAY
    if cadence == "day":
        return day
    if cadence in ("week", "fortnight"):
        return (day - MONDAY_BEFORE_THE_EPOCH) // 7
    return day.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) // MONTHS_IN[cadence]


@windows.compiled
def _standing(starts: Places, known_at: Times, date_number: Places, time: Times) -> Places:
    found = np.empty(len(time), np.intp)
    for asked in range(len(time)):
        low, high = starts[date_number[asked]], starts[date_number[asked] + 1]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if known_at[middle] <= time[asked] else (low, middle)
        found[asked] = low
    return found


@dataclass(frozen=True)
class History:
    versions: Versions
    values: Floats
    """NaN where it is undefined. The date stays, so that a missing value makes a series no sparser."""

    @classmethod
    def of(cls, date: Times, known_at: Times, values: Floats) -> Self:
        """From rows ordered by date and time. Of several versions that came out at once, the last counts."""
        kept = is_last(date, known_at)
        return cls(Versions(date[kept], known_at[kept]), values[kept])


def spans(starts: Places, ends: Places) -> tuple[Places, Places]:
    """Every place from each start up to its end, and the number of the span that holds it."""
    lengths = np.maximum(ends - starts, 0)
    span = np.repeat(np.arange(len(starts)), lengths)
    return span, np.arange(len(span)) + (starts - np.cumsum(lengths) + lengths)[span]


def is_last(*keys: NDArray[np.integer]) -> Mask:
    """Of the neighbours that agree in all these."""
    last = np.ones(len(keys[0]), np.bool_)
    last[:-1] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return last


def differ(first: Floats, second: Floats | float) -> Mask:
    different: Mask = (first != second) & ~(np.isnan(first) & np.isnan(second))
    return different
