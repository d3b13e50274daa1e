"""Least squares: what is left of a series once some regressors are held fixed."""

import math

import numpy as np

from miner.stats.arrays import Floats, Integers, compiled, dot, less, sums_by_run
from miner.stats.hac import slope_t

COLLINEAR = 1e-9
REDUNDANT = 1e-11
"""A regressor adds nothing if the others leave less than this share of its squares."""
ROWS_IN_THE_CACHE = 256


class Controls:
    """Regressors to hold fixed, one to a line of `columns`. They should include a constant."""

    def __init__(self, columns: Floats) -> None:
        self._columns, self._basis = columns, basis_of(columns)

    def residual(self, values: Floats) -> Floats:
        return residual_of(values, self._columns, self._basis)

    def slope_t(self, x: Floats, y: Floats, bounds: Integers, lags: int) -> float:
        """As `hac.slope_t`, of what they leave of each."""
        return _controlled_t(x, y, self._columns, self._basis, bounds, lags)


class PeriodControls:
    """The same, where some regressors are shared by all the rows of a period, and so are kept once for each.

    What those leave of the other regressors and of a series is found first (Frisch and Waugh, 1933).
    """

    def __init__(self, shared: Floats, columns: Floats, bounds: Integers) -> None:
        """`shared` has a column for each run of `bounds`, and should include a constant."""
        self._bounds, self._sizes = bounds, np.diff(bounds)
        self._of_the_means = Controls(shared * np.sqrt(self._sizes))
        left = np.empty(columns.shape)
        for line, column in zip(left, columns, strict=True):
            line[:] = self._beyond_the_shared(column)
        self._of_the_rest = Controls(left)

    def residual(self, values: Floats) -> Floats:
        return _unless_rounding(self._of_the_rest.residual(self._beyond_the_shared(values)), values)

    def slope_t(self, x: Floats, y: Floats, bounds: Integers, lags: int) -> float:
        return slope_t(self.residual(x), self.residual(y), bounds, lags)

    def _beyond_the_shared(self, values: Floats) -> Floats:
        """Least squares on the rows is that on each period's mean, weighted by its size."""
        weights = np.sqrt(self._sizes)
        means = sums_by_run(values, self._bounds) / weights
        fitted = (means - self._of_the_means.residual(means)) / weights
        return _unless_rounding(values - np.repeat(fitted, self._sizes), values)


@compiled
def _controlled_t(x: Floats, y: Floats, columns: Floats, basis: Floats, bounds: Integers, lags: int) -> float:
    return slope_t(residual_of(x, columns, basis), residual_of(y, columns, basis), bounds, lags)


@compiled
def basis_of(columns: Floats) -> Floats:
    return orthonormal_basis(products_of(columns))


@compiled
def products_of(columns: Floats) -> Floats:
    """`columns @ columns.T`."""
    products = np.zeros((len(columns), len(columns)))
    for begin in range(0, columns.shape[1], ROWS_IN_THE_CACHE):
        stretch = columns[:, begin : begin + ROWS_IN_THE_CACHE].copy()
        for one in range(len(columns)):
            for other in range(one + 1):
                products[one, other] += dot(stretch[one], stretch[other])
                products[other, one] = products[one, other]
    return products


@compiled
def orthonormal_basis(gram: Floats) -> Floats:
    """Gram and Schmidt's, with a line of weights for each regressor: all 0 for one that those before it explain."""
    size = len(gram)
    basis, products = np.eye(size), gram.copy()
    for new in range(size):
        left = products[new, new]
        scale = 1 / math.sqrt(left) if left > REDUNDANT * gram[new, new] else 0.0
        for other in range(size):
            basis[new, other] *= scale
            products[new, other] *= scale
        for later in range(new + 1, size):
            shared = products[new, later]
            for other in range(size):
                basis[later, other] -= shared * basis[new, other]
                products[later, other] -= shared * products[new, other]
    return basis


@compiled
def residual_of(values: Floats, columns: Floats, basis: Floats) -> Floats:
    """All zero if the regressors explain the values, where rounding noise would otherwise be left to be tested."""
    products, slopes, left = np.empty(len(columns)), np.zeros(len(columns)), values.copy()
    for control in range(len(columns)):
        products[control] = dot(np.ascontiguousarray(columns[control]), values)
    for direction in basis:
        slopes = less(slopes, -dot(direction, products), direction)
    for control in range(len(columns)):
        column, slope = np.ascontiguousarray(columns[control]), slopes[control]
        for row in range(len(left)):
            left[row] -= slope * column[row]
    return _unless_rounding(left, values)


@compiled
def _unless_rounding(left: Floats, values: Floats) -> Floats:
    return left if dot(left, left) > COLLINEAR * dot(values, values) else np.zeros(len(values))
