"""A transform within a formula. A revised value revises every later one whose window holds it."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from grid.formulas.history import History, Mask, Places
from grid.formulas.operators import without_infinities
from grid.timeline import DAY, Floats
from grid.transforms.recipes import Transform
from grid.transforms.windows import compiled

Function = Callable[[Floats, Floats, int], Floats]


def transformed(history: History, transform: Transform) -> History:
    """A missing value is passed over, as an empty row of a file is."""
    versions, function = history.versions, transform.bound()
    with np.errstate(all="ignore"):
        if not versions.only_grows:
            return _as_revised(history, function)
        is_defined, results = ~np.isnan(history.values), np.full(len(history.values), np.nan)
        if is_defined.any():
            results[is_defined] = function(history.values[is_defined], versions.date[is_defined] / DAY, 0)
    return History(versions, without_infinities(results))


def _as_revised(history: History, function: Function) -> History:
    """Between two revisions the series only grows at its end, so one pass serves that whole stretch."""
    versions = history.versions
    arrival = np.argsort(versions.known_at, kind="stable")
    date, known_at, values = versions.date_number[arrival], versions.known_at[arrival], history.values[arrival]
    newest = np.maximum.accumulate(date)
    revised_at = known_at[1:][date[1:] <= newest[:-1]]
    bounds = np.unique([0, *np.searchsorted(known_at, revised_at), len(date)])
    firsts, lasts = np.minimum.reduceat(date, bounds[:-1]).tolist(), (newest[bounds[1:] - 1] + 1).tolist()

    days, first_known = versions.dates / DAY, versions.first_known
    inputs, results = np.full((2, len(days)), np.nan)
    defined, defined_days = np.empty((2, len(days)))
    defined_before, is_told = np.zeros(len(days) + 1, np.intp), np.zeros(len(days), np.bool_)
    changes, reached = [], 0
    for (begin, end), first, last in zip(pairwise(bounds.tolist()), firsts, lasts, strict=True):
        inputs[date[begin:end]] = values[begin:end]
        first, reached = min(first, reached), last
        _gather_defined(inputs[:last], days, first, defined, defined_days, defined_before)
        begins, ends = int(defined_before[first]), int(defined_before[last])
        fresh = function(defined[:ends], defined_days[:ends], begins) if ends > begins else defined[:0]
        changed = _update(results, is_told, inputs[:last], first, fresh, date[begin:end])
        changes.append((changed, np.maximum(first_known[changed], known_at[begin]), results[changed]))
    date, known_at, values = (np.concatenate(column) for column in zip(*changes, strict=True))
    order = np.argsort(date, kind="stable")
    return History.of(versions.dates[date[order]], known_at[order], values[order])


@compiled
def _gather_defined(
    inputs: Floats, days: Floats, first: int, values: Floats, their_days: Floats, before: Places
) -> None:
    """Bring the inputs that are not NaN, their days, and how many lie before each date, up to date from `first` on."""
    for date in range(first, len(inputs)):
        values[before[date]], their_days[before[date]] = inputs[date], days[date]
        before[date + 1] = before[date] + (not np.isnan(inputs[date]))


@compiled
def _update(results: Floats, is_told: Mask, inputs: Floats, first: int, fresh: Floats, news: Places) -> Places:
    """Put in a fresh result for each defined input from `first` on. Gives the dates that changed or have just come."""
    has_just_come = np.zeros(len(inputs) - first, np.bool_)
    for date in news:
        has_just_come[date - first] |= not is_told[date]
        is_told[date] = True
    changed, count, taken = np.empty(len(has_just_come), np.intp), 0, 0
    for date in range(first, len(inputs)):
        result = np.nan
        if not np.isnan(inputs[date]):
            result, taken = (fresh[taken] if np.isfinite(fresh[taken]) else np.nan), taken + 1
        is_same = result == results[date] or (np.isnan(result) and np.isnan(results[date]))
        changed[count], results[date] = date, result
        count += has_just_come[date - first] or not is_same
    return changed[:count].copy()
