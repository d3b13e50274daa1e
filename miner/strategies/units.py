"""From the numbers in a user's table to returns as fractions, or a refusal."""

import numpy as np

from grid.strategies import RecordUnit
from miner.stats.arrays import Floats
from sources.errors import InputError
from sources.tables.records import Columns
from sources.units import WHOLE

CALMEST, WILDEST = 0.005, 3.0
"""The yearly volatility of the middle column. Outside these, the unit is wrong by a factor of a hundred."""
LARGEST_RETURN = 1e6
RUIN = -0.99
"""It takes in -99.99%, which some files write for no value."""
RUINS = 0.005
"""A short position can lose more than all, but not in more than this share of its periods."""
LOWEST_CURVE = 0.5
CURVE_STEP = 0.1
"""An equity curve mostly moves by less than this share of itself. Returns, even smoothed ones, jump about more."""


def are_curves(columns: Columns, unit: RecordUnit, judged: list[int]) -> bool:
    if unit == "equity":
        return True
    curves = [row for row in judged if _is_a_curve(columns.values[row])]
    moving = [row for row in judged if _varies(columns.values[row])]
    if curves and len(curves) < len(moving):
        other = next(row for row in moving if row not in set(curves))
        raise InputError(
            f"{columns.called}: {columns.names[curves[0]]!r} looks like an equity curve, and "
            f"{columns.names[other]!r} does not; give returns in every column, or curves and the unit `equity`"
        )
    return bool(curves)


def _varies(values: Floats) -> bool:
    return bool(np.fmax.reduce(values) > np.fmin.reduce(values))


def _is_a_curve(values: Floats) -> bool:
    if not np.fmin.reduce(values) > 0 or not _varies(values):
        return False
    values = values[~np.isnan(values)]
    return bool(values[0] >= LOWEST_CURVE and np.median(np.abs(values[1:] / values[:-1] - 1)) < CURVE_STEP)


def returns_of_curve(columns: Columns, row: int) -> Floats:
    """A value after a gap earns all that was made in the gap. An account that reaches zero ends there."""
    values = columns.values[row]
    present = np.flatnonzero(~np.isnan(values))
    if len(spent := np.flatnonzero(values[present] <= 0)):
        if spent[0] == 0 or values[present[spent[0] :]].any():
            day = present[spent[0]]
            raise InputError(
                f"{columns.called}: {columns.names[row]!r} is {values[day]:g} on {columns.days[day]}, and an equity "
                "curve is above zero; add the starting capital, or give returns"
            )
        present = present[: spent[0] + 1]
    returns = np.full(len(values), np.nan)
    returns[present[1:]] = values[present[1:]] / values[present[:-1]] - 1
    return returns


def returns_in(columns: Columns, row: int, unit: RecordUnit) -> Floats:
    returns = columns.values[row] / WHOLE[unit]
    impossible = np.flatnonzero((returns <= RUIN) | (returns > LARGEST_RETURN))
    is_absurd = (np.abs(returns[impossible]) > LARGEST_RETURN).any()
    if is_absurd or len(impossible) > max(RUINS * np.count_nonzero(~np.isnan(returns)), 1):
        day = impossible[0]
        cure = "if they are in percent, say so" if unit == "fraction" else "give returns, not amounts of money"
        cure += "; if it stands for no value, empty the cell"
        raise InputError(
            f"{columns.called}: {columns.names[row]!r} is {columns.values[row, day]:g} on {columns.days[day]}, which "
            f"as a {unit} is a return of {returns[day]:,.0%}; {cure}"
        )
    return returns


def require_believable_size(called: str, deviations: list[float], per_year: float, unit: RecordUnit) -> None:
    if not (moving := [each for each in deviations if each > 0]):
        return
    volatility = float(np.median(moving)) * per_year**0.5
    if volatility > WILDEST:
        cure = "if they are in percent, say so" if unit == "fraction" else "give returns, not amounts of money"
    elif volatility < CALMEST and unit == "percent":
        cure = "if 0.01 means 1%, the unit is `fraction`"
    else:
        return
    raise InputError(f"{called}: in the unit `{unit}` its returns have a volatility of {volatility:.2%} a year; {cure}")
