"""Spearman's ρ without each period in turn, exactly, ties included.

With doubled, centred ranks U and V, dropping row i moves U_j by −sign(x_j − x_i), and V_j likewise. So the new sum of
products follows from prefix sums and each row's count of concordant pairs, with no ranking done again.
"""

import numpy as np

from miner.stats.arrays import Codes, Floats, Integers, compiled
from miner.stats.ranks import centred_ranks


def without_each_period(x: Codes, y: Codes, bounds: Integers) -> Floats:
    """0 where what is left is constant."""
    u, v = centred_ranks(x), centred_ranks(y)
    if len(bounds) > len(x):
        products, lengths = _without_each_row(u, v)
    else:
        products, lengths = _without_each_run(u.astype(np.int32), v.astype(np.int32), bounds)
    return np.divide(products, np.sqrt(lengths), out=np.zeros(len(products)), where=lengths > 0)


def _without_each_row(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    n = len(u)
    x, y = ((u + n) // 2).astype(np.int64), ((v + n) // 2).astype(np.int64)

    def above_less_below(order: Integers, weights: Floats) -> Floats:
        totals = np.bincount(order, weights)
        return (totals - 2.0 * np.cumsum(totals))[order]  # the weights add up to 0

    def length(ranks: Floats, order: Integers) -> Floats:
        tied = np.bincount(order)[order]
        left: Floats = ranks @ ranks - n * (n - 1) + tied * (tied - 1)
        return left

    concordance = _concordance(x, y, np.argsort(x))
    return u @ v - u * v - above_less_below(x, v) - above_less_below(y, u) + concordance, length(u, x) * length(v, y)


@compiled
def _concordance(x: Integers, y: Integers, by_x: Integers) -> Floats:
    """Σ_j sign(x_j − x_i) · sign(y_j − y_i), by a Fenwick tree swept up x and then down."""
    n = len(x)
    sums = np.zeros(n)
    for direction in (1, -1):
        tree, equal = np.zeros(n + 1, np.int64), np.zeros(n, np.int64)
        order, entered = by_x[::direction], 0
        for row in order:
            while x[order[entered]] != x[row]:
                node = y[order[entered]] + 1
                equal[node - 1] += 1
                while node <= n:
                    tree[node] += 1
                    node += node & -node
                entered += 1
            smaller, node = 0, y[row]
            while node:
                smaller += tree[node]
                node &= node - 1
            sums[row] += direction * (2 * smaller + equal[y[row]] - entered)
    return sums


@compiled
def _without_each_run(u: Codes, v: Codes, bounds: Integers) -> tuple[Floats, Floats]:
    products, lengths = np.empty(len(bounds) - 1), np.empty(len(bounds) - 1)
    for run in range(len(bounds) - 1):
        u_left, v_left = u.copy(), v.copy()
        for dropped in range(bounds[run], bounds[run + 1]):
            u_dropped, v_dropped = u[dropped], v[dropped]
            for row in range(len(u)):
                u_left[row] += np.int32(u[row] < u_dropped) - np.int32(u[row] > u_dropped)
                v_left[row] += np.int32(v[row] < v_dropped) - np.int32(v[row] > v_dropped)
        for dropped in range(bounds[run], bounds[run + 1]):
            u_left[dropped] = v_left[dropped] = 0
        uv = uu = vv = 0.0
        for row in range(len(u)):
            a, b = np.float64(u_left[row]), np.float64(v_left[row])
            uv, uu, vv = uv + a * b, uu + a * a, vv + b * b
        products[run], lengths[run] = uv, uu * vv
    return products, lengths
