"""Features through time: what each transform of a series read, from one moment of news to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grid.transforms import windows
from grid.transforms.recipes import Transform

Floats = NDArray[np.float64]
Times = NDArray[np.int64]
"""Microseconds since 1970, UTC."""
AsOfJoin = tuple[Times, Times, NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], Times, Times]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY = 86_400_000_000
STALE_AFTER_GAPS = 3
STALE_AFTER_DAYS = 10


def microseconds(times: pl.Series) -> Times:
    return times.to_numpy().astype("datetime64[us]").view(np.int64)


def to_microseconds(time: datetime) -> int:
    return (time - EPOCH) // timedelta(microseconds=1)


def to_datetime(time: int) -> datetime:
    return EPOCH + timedelta(microseconds=int(time))


@dataclass(frozen=True)
class Timeline:
    """Entries ordered by entity, then `known_at`. Each holds from just after `known_at` to the next, or its expiry."""

    known_at: Times
    expires_at: Times
    values: Floats
    """A row for each transform and a column for each entry; NaN where a transform has no value."""
    bounds: NDArray[np.int64]
    """Entity i has the entries from `bounds[i]` up to `bounds[i + 1]`."""
    entities: tuple[str, ...] = ("",)
    keyed_by: str = "series"
    """What its entities are, which decides the legs of a row that read it."""
    levels: Floats | None = None
    """The series' own newest value at each entry, before any transform; None if it has no such thing."""
    inputs: tuple["Timeline", ...] = ()
    """For a formula, the `levels` of each series that it is worked out from."""

    @classmethod
    def stacked(cls, by_entity: Mapping[str, "Timeline"], keyed_by: str, transforms: int) -> Self:
        parts = [_empty(transforms), *by_entity.values()]
        return cls(
            np.concatenate([part.known_at for part in parts]),
            np.concatenate([part.expires_at for part in parts]),
            np.concatenate([part.values for part in parts], axis=1),
            np.cumsum([len(part.known_at) for part in parts]),
            tuple(by_entity),
            keyed_by,
        )

    @cached_property
    def _entity_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.entities)}

    def entries(self, names: Sequence[str], which: NDArray[np.int64], times: Times) -> NDArray[np.int32]:
        """For each time, the entry of entity `names[which]` known strictly before it; -1 if missing or stale."""
        found: NDArray[np.int32] = windows.last_before(*self.as_of_join(names, which, times, [0]))[0]
        return found

    def as_of_join(self, names: Sequence[str], which: NDArray[np.int64], times: Times, lags: Sequence[int]) -> AsOfJoin:
        """What `windows.last_before` needs to find the entries so many days before each time."""
        numbers = np.array([self._entity_numbers.get(name, -1) for name in names], np.int64)
        earlier_by = np.array([lag * DAY for lag in lags], np.int64)
        return self.known_at, self.expires_at, self.bounds, numbers, which, times, earlier_by

    def agrees_with(self, truncated: "Timeline", cutoff: int) -> NDArray[np.bool_]:
        """For each transform, whether it reads the same when all that was known after `cutoff` is taken away."""
        which = np.repeat(np.arange(len(truncated.entities)), np.diff(truncated.bounds))
        early = truncated.known_at <= cutoff
        times = truncated.known_at[early] + 1
        mine, theirs = (line.entries(truncated.entities, which[early], times) for line in (self, truncated))
        full, cut = (np.where(at >= 0, line.values[:, at], np.nan) for line, at in ((self, mine), (truncated, theirs)))
        return np.asarray(np.isclose(full, cut, rtol=1e-9, atol=1e-12, equal_nan=True).all(axis=1))


def _empty(transforms: int) -> Timeline:
    return Timeline(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((transforms, 0)), np.zeros(2, np.int64))


def shelf_life(pace: Floats) -> Times:
    """How long a value stays fresh, from the usual gap in days."""
    return (np.maximum(STALE_AFTER_GAPS * pace, STALE_AFTER_DAYS) * DAY).astype(np.int64)


def timeline_of(vintages: pl.DataFrame, transforms: Sequence[Transform]) -> Timeline:
    """Apply each transform to one series as it looked at each moment, revisions included.

    Between two revisions a series only grows at its end, so one pass of a transform serves that whole stretch.
    A version that is NaN takes its date's value back.
    """
    if vintages.is_empty():
        return _empty(len(transforms))
    observed_at, known_at = microseconds(vintages["observed_at"]), microseconds(vintages["known_at"])
    starts_a_date = np.append(True, observed_at[1:] != observed_at[:-1])
    days = observed_at[starts_a_date] / DAY
    arrival = np.argsort(known_at, kind="stable")
    date, known_at, value = (
        (np.cumsum(starts_a_date) - 1)[arrival],
        known_at[arrival],
        vintages["value"].to_numpy()[arrival],
    )

    newest = np.maximum.accumulate(date)
    extends = np.append(True, date[1:] > newest[:-1])
    ends_an_entry = np.append(known_at[1:] != known_at[:-1], True)
    last_row = np.flatnonzero(ends_an_entry)
    first_row = np.append(0, last_row + 1)
    revising_entries = (np.cumsum(ends_an_entry) - ends_an_entry)[~extends]

    arithmetic = [transform.bound() for transform in transforms]
    values, pace = np.full((len(transforms), len(last_row)), np.nan), np.zeros(len(last_row))
    levels, has_value = np.full(len(last_row), np.nan), ~np.isnan(value)
    any_is_taken_back = not has_value.all()
    current, present = np.empty(len(days)), np.zeros(len(days), np.bool_)
    dates_known = np.cumsum(np.bincount(np.unique(date, return_index=True)[1], minlength=len(date)))[last_row]
    for begin, end in pairwise(np.unique([0, *revising_entries, len(last_row)]).tolist()):
        news = slice(first_row[begin], first_row[end])
        current[date[news]] = value[news]
        present[date[news]] = has_value[news]
        places = newest[last_row[begin:end]]
        seen, seen_days = current[: places[-1] + 1], days[: places[-1] + 1]
        if any_is_taken_back or dates_known[end - 1] < len(seen):
            seen, seen_days, places = current[present], days[present], np.cumsum(present)[places] - 1
        entries = slice(begin + int(np.searchsorted(places, 0)), end)
        if not len(places := places[places >= 0]):
            continue
        first = int(places[0])
        wanted = places - first
        for row, function in enumerate(arithmetic):
            values[row, entries] = function(seen, seen_days, first)[wanted]
        levels[entries] = seen[places]
        pace[entries] = windows.usual_gap(seen_days, first)[wanted]

    values[~np.isfinite(values)] = np.nan
    newest_since = np.maximum.accumulate(np.where(extends, known_at, known_at[0]))[last_row]
    expires_at = newest_since + shelf_life(pace)
    return Timeline(known_at[last_row], expires_at, values, np.array([0, len(last_row)]), levels=levels)
