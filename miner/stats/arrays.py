"""Array types, and the one way that loops are compiled."""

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


def run_bounds(labels: Integers) -> Integers:
    """Where each run of equal labels starts, and where the last one ends."""
    if not len(labels):
        return np.zeros(1, np.int64)
    return np.concatenate([[0], np.flatnonzero(labels[1:] != labels[:-1]) + 1, [len(labels)]])


def sums_by_run(values: Floats, bounds: Integers) -> Floats:
    return values if len(bounds) > len(values) else np.add.reduceat(values, bounds[:-1])
