"""Recognising a series by its values, so that a new name or scale does not make old data look fresh."""

import hashlib
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SAME_SHARE = 0.99
FEW_TYPOS = 5
SAME_MIN_DATES = 100
DAYS_BETWEEN_GLANCES = 29
"""It falls on every weekday and day of the month in turn, and on three times as many dates as twins may differ on."""


@dataclass(frozen=True)
class Outline:
    """A series' latest values, one a day. Games and panels are outlined by their daily mean."""

    first_day: int
    values: Floats
    present: NDArray[np.bool_]

    @classmethod
    def of(cls, latest: pl.DataFrame) -> Self:
        days = latest["observed_at"].to_numpy().astype("datetime64[D]").astype(np.int32)
        return cls.by_day(days, latest["value"].to_numpy())

    @classmethod
    def by_day(cls, days: NDArray[np.int32], values: Floats) -> Self:
        first_day = int(days.min()) if len(days) else 0
        counts = np.bincount(days - first_day)
        return cls(first_day, np.bincount(days - first_day, values) / np.maximum(counts, 1), counts > 0)

    @cached_property
    def days(self) -> NDArray[np.int64]:
        """Those that have a value, counted from 1970."""
        return self.first_day + np.flatnonzero(self.present)

    @cached_property
    def usual_gap(self) -> int:
        return int(np.median(np.diff(self.days))) if len(self.days) > 1 else 0

    def overlap(self, other: "Outline") -> tuple[Floats, Floats, NDArray[np.intp]]:
        """Both series from the later first day on, and the places at which both have a value."""
        mine, theirs = max(other.first_day - self.first_day, 0), max(self.first_day - other.first_day, 0)
        length = max(min(len(self.values) - mine, len(other.values) - theirs), 0)
        shared = self.present[mine : mine + length] & other.present[theirs : theirs + length]
        return self.values[mine:], other.values[theirs:], shared.nonzero()[0]

    def beside(self, other: "Outline") -> tuple[Floats, Floats]:
        """Both series on the dates they share."""
        mine, theirs, shared = self.overlap(other)
        return mine[shared], theirs[shared]


def _equal(first: Floats, second: Floats) -> NDArray[np.bool_]:
    return np.abs(first - second) <= 1e-12 * np.abs(first)


def is_same(first: Outline, second: Outline) -> bool:
    mine, theirs = first.beside(second)
    equal = _equal(mine, theirs)
    if len(mine) < SAME_MIN_DATES or equal.mean() < SAME_SHARE:
        return False
    # Two different rare-event flags agree on nearly every date, so they must also agree where anything happens.
    usual = np.median(mine)
    eventful = (mine != usual) | (theirs != usual)
    return bool(eventful.any() and equal[eventful].mean() >= SAME_SHARE)


class Lineup:
    """Many outlines side by side on a few of their dates, which rules most of them out at once as another's twin."""

    def __init__(self, outlines: Sequence[Outline | None]) -> None:
        """None stands for one that is never ruled out."""
        known = {place: outline for place, outline in enumerate(outlines) if outline}
        glances = {place: _glance(outline) for place, outline in known.items()}
        self._days = np.unique(np.concatenate([np.empty(0, np.int64), *(days for days, _ in glances.values())]))
        self._values = np.full((len(self._days), len(outlines)), np.nan)
        self._spans = np.zeros((2, len(outlines)), np.int64)
        self._sizes = np.zeros(len(outlines), np.int64)
        for place, (days, values) in glances.items():
            outline = known[place]
            self._values[np.searchsorted(self._days, days), place] = values
            self._spans[:, place] = outline.first_day, outline.first_day + len(outline.values)
            self._sizes[place] = len(outline.days)
        self._is_unknown = np.array([outline is None for outline in outlines], np.bool_)

    def may_be_same(self, outline: Outline) -> list[int]:
        """The places of all of which `is_same(outline, it)` holds, and of few others."""
        days, values = _glance(outline)
        _, mine, theirs = np.intersect1d(days, self._days, assume_unique=True, return_indices=True)
        stored = self._values[theirs]
        differing = np.count_nonzero(~_equal(values[mine, None], stored) & ~np.isnan(stored), axis=0)
        begin, end = np.searchsorted(outline.days, self._spans)
        most_shared = np.minimum(end - begin, self._sizes)
        is_possible = (most_shared >= SAME_MIN_DATES) & (differing <= np.ceil((1 - SAME_SHARE) * most_shared))
        places: list[int] = np.flatnonzero(is_possible | self._is_unknown).tolist()
        return places


def _glance(outline: Outline) -> tuple[NDArray[np.int64], Floats]:
    days = outline.days[outline.days % DAYS_BETWEEN_GLANCES == 0]
    return days, outline.values[days - outline.first_day]


def mostly_agree(first: Outline, second: Outline) -> bool | None:
    """None if they share no date."""
    mine, theirs = first.beside(second)
    return bool(_equal(mine, theirs).mean() >= 0.5) if len(mine) else None


def is_reworked(new: Outline, stored: Outline) -> bool:
    """Whether more than a few of the stored values, within the new one's span, are now other or gone."""
    mine, theirs, shared = new.overlap(stored)
    if not len(shared):
        return False
    offset = max(new.first_day - stored.first_day, 0)
    gone = stored.present[offset + shared[0] : offset + shared[-1] + 1].sum() - len(shared)
    mine, theirs = mine[shared], theirs[shared]
    eventful = np.count_nonzero((mine != np.median(theirs)) | (theirs != np.median(theirs)))
    changed = np.count_nonzero(~_equal(mine, theirs))
    return bool(
        changed > max((1 - SAME_SHARE) * eventful, FEW_TYPOS) or gone > max((1 - SAME_SHARE) * len(shared), FEW_TYPOS)
    )


def new_id(name: str, taken: Container[str]) -> str:
    """Made from the first name, so that the same study gets the same ids in any new workspace."""
    candidates = (hashlib.sha256(f"{attempt}:{name}".encode()).hexdigest()[:12] for attempt in count())
    return next(candidate for candidate in candidates if candidate not in taken)
