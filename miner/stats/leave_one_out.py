"""Spearman's ρ without each period in turn, exactly, ties included.

With doubled, centred ranks U and V, dropping a period takes A_j = Σ_i sign(U_j − U_i) from U_j, where i runs over the
period's rows, and B_j from V_j likewise. The new sum of products is Σ_j (U_j − A_j)(V_j − B_j), less the terms of the
dropped rows themselves. Σ A_j V_j and Σ U_j B_j are prefix sums, and Σ A_j B_j counts concordant pairs.
"""

from itertools import pairwise

import numpy as np

from miner.stats.arrays import Codes, Floats, Integers, compiled
from miner.stats.ranks import centred_ranks
from miner.stats.spearman import spearman


def without_each_period(x: Codes, y: Codes, bounds: Integers) -> Floats:
    """0 where what is left is constant."""
    periods = len(bounds) - 1
    # Ranking a row again costs about as much as counting a pair of rows within a period.
    if periods < len(x) and periods * len(x) < np.square(np.diff(bounds)).sum():
        return np.array([spearman(_without(x, *run), _without(y, *run)) for run in pairwise(bounds)])
    return _by_counting_pairs(x, y, bounds)


def _without(codes: Codes, begin: int, end: int) -> Codes:
    return np.concatenate([codes[:begin], codes[end:]])


@compiled
def _by_counting_pairs(x: Codes, y: Codes, bounds: Integers) -> Floats:
    u, v = centred_ranks(x).astype(np.int32), centred_ranks(y).astype(np.int32)
    products, concordance = _products_left(u, v, bounds), _concordance(u, v, bounds, _rows_in_order(u))
    u_squares, v_squares = _squares_left(u, bounds), _squares_left(v, bounds)
    rho = np.zeros(len(products))
    for period in range(len(rho)):
        length = np.sqrt(u_squares[period] * v_squares[period])
        if length > 0:
            rho[period] = (products[period] + concordance[period]) / length
    return rho


@compiled
def _place(rank: int, n: int) -> int:
    """A number from 0 to n − 1 that keeps the order and the ties of the centred ranks."""
    return (rank + n) >> 1


@compiled
def _sign(number: int) -> int:
    return int(number > 0) - int(number < 0)


@compiled
def _squares_left(u: Codes, bounds: Integers) -> Floats:
    """(N³ − Σ t³) / 3, for the N rows that are left and the size t of each of their ties."""
    n = len(u)
    tied, cubes = np.zeros(n, np.int64), 0
    for rank in u:
        tied[_place(rank, n)] += 1
    for size in tied:
        cubes += int(size) ** 3
    squares = np.empty(len(bounds) - 1)
    for period in range(len(squares)):
        cubes_left = cubes
        for row in range(bounds[period], bounds[period + 1]):
            size = tied[_place(u[row], n)]
            cubes_left -= size**3 - (size - 1) ** 3
            tied[_place(u[row], n)] -= 1
        for row in range(bounds[period], bounds[period + 1]):
            tied[_place(u[row], n)] += 1
        squares[period] = ((n - bounds[period + 1] + bounds[period]) ** 3 - cubes_left) // 3
    return squares


@compiled
def _above_less_below(u: Codes, weights: Codes) -> Integers:
    """Σ_j sign(U_j − U_i) · weight_j at the place of each U_i. The weights add up to 0."""
    n = len(u)
    sums, up_to_here = np.zeros(n, np.int64), 0
    for row in range(n):
        sums[_place(u[row], n)] += weights[row]
    for place in range(n):
        up_to_here += sums[place]
        sums[place] -= 2 * up_to_here
    return sums


@compiled
def _products_left(u: Codes, v: Codes, bounds: Integers) -> Integers:
    """For each period, the new sum of products but for Σ A_j B_j."""
    n, whole = len(u), 0
    for row in range(n):
        whole += np.int64(u[row]) * v[row]
    along_u, along_v = _above_less_below(u, v), _above_less_below(v, u)
    products = np.full(len(bounds) - 1, whole)
    for period in range(len(products)):
        begin, end = bounds[period], bounds[period + 1]
        for row in range(begin, end):
            a = b = 0
            for other in range(begin, end):
                a += _sign(u[row] - u[other])
                b += _sign(v[row] - v[other])
            own_term = (u[row] - a) * (v[row] - b)
            products[period] -= along_u[_place(u[row], n)] + along_v[_place(v[row], n)] + own_term
    return products


@compiled
def _rows_in_order(u: Codes) -> Integers:
    """A counting sort."""
    n = len(u)
    next_turn, rows = np.zeros(n + 1, np.int64), np.empty(n, np.int64)
    for rank in u:
        next_turn[_place(rank, n) + 1] += 1
    for place in range(n):
        next_turn[place + 1] += next_turn[place]
    for row in range(n):
        rows[next_turn[_place(u[row], n)]] = row
        next_turn[_place(u[row], n)] += 1
    return rows


@compiled
def _concordance(u: Codes, v: Codes, bounds: Integers, by_u: Integers) -> Integers:
    """For each period, Σ_j sign(U_j − U_i) · sign(V_j − V_k) over all its pairs of rows i and k.

    Rows enter in the order of U. Let S(k) be Σ sign(V_j − V_k) over those that are in. A pair's sum is then S(k) at the
    end, which is −V_k, less S(k) just before and just after the rows tied with i enter.
    S is kept in two parts, by blocks of places and within each block, so that reading it takes two steps.
    """
    n = len(u)
    bits = int(np.log2(n + 1)) // 2 + 1
    of_block, within_block = np.zeros((n >> bits) + 1, np.int32), np.zeros(n + (1 << bits), np.int32)
    period_of, sums = np.empty(n, np.int64), np.zeros(len(bounds) - 1, np.int64)
    for period in range(len(sums)):
        for row in range(bounds[period], bounds[period + 1]):
            period_of[row] = period
            sums[period] -= (bounds[period + 1] - bounds[period]) * v[row]

    def subtract_the_sums_so_far(first: int, end: int) -> None:
        for turn in range(first, end):
            period, total = period_of[by_u[turn]], 0
            for row in range(bounds[period], bounds[period + 1]):
                place = np.uint64(_place(v[row], n))
                total += of_block[place >> np.uint64(bits)] + within_block[place]
            sums[period] -= total

    first = 0
    while first < n:
        end = first + 1
        while end < n and u[by_u[end]] == u[by_u[first]]:
            end += 1
        subtract_the_sums_so_far(first, end)
        for turn in range(first, end):
            place = _place(v[by_u[turn]], n)
            block_start = place >> bits << bits
            _add_signs(of_block, place >> bits)
            _add_signs(within_block[block_start : block_start + (1 << bits)], place - block_start)
        subtract_the_sums_so_far(first, end)
        first = end
    return sums


@compiled
def _add_signs(sums: Codes, entering: int) -> None:
    for place in range(len(sums)):
        sums[place] += np.int32(np.int32(place) < np.int32(entering)) - np.int32(np.int32(place) > np.int32(entering))
