"""Array types, and how loops are compiled."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Codes = NDArray[np.int32]
"""Values replaced by their place among the distinct values; -1 where missing."""
Mask = NDArray[np.bool_]

# Sums may be reordered so that they vectorise. The order is fixed at compile time, so results do not vary by thread.
compiled = njit(cache=True, nogil=True, fastmath={"reassoc"}, error_model="numpy")

# For a loop of a few microseconds. It keeps the interpreter's lock: to hand that to another thread and wait for it
# again takes longer than the loop. numpy hands it over in every call, which is why the gauntlet makes so few.
brief = njit(cache=True, fastmath={"reassoc"}, error_model="numpy")


def start_numba() -> None:
    """The first compiled call takes a quarter of a second, which can be spent while something else is awaited."""
    total_of(np.zeros(1))


@brief
def run_bounds(labels: Integers) -> Integers:
    """Where each run of equal labels starts, and where the last one ends."""
    bounds, runs = np.empty(len(labels) + 1, np.int64), 0
    for row in range(len(labels)):
        bounds[runs] = row
        runs += row == 0 or labels[row] != labels[row - 1]
    bounds[runs] = len(labels)
    return bounds[: runs + 1]


@brief
def dot(x: Floats, y: Floats) -> float:
    assert len(x) == len(y)
    total = 0.0
    for row in range(len(x)):
        total += x[row] * y[row]
    return total


@brief
def total_of(values: Floats) -> float:
    total = 0.0
    for row in range(len(values)):
        total += values[row]
    return total


@brief
def centred(values: Floats) -> Floats:
    mean, left = total_of(values) / max(len(values), 1), np.empty(len(values))
    for row in range(len(values)):
        left[row] = values[row] - mean
    return left


@brief
def less(values: Floats, times: float, other: Floats) -> Floats:
    """`values - times * other`."""
    assert len(values) == len(other)
    left = np.empty(len(values))
    for row in range(len(values)):
        left[row] = values[row] - times * other[row]
    return left


@brief
def sums_by_run(values: Floats, bounds: Integers) -> Floats:
    if len(bounds) > len(values):
        return values
    sums = np.empty(len(bounds) - 1)
    for run in range(len(sums)):
        sums[run] = total_of(values[bounds[run] : bounds[run + 1]])
    return sums
