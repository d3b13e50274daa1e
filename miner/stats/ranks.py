"""Mid-ranks without sorting.

A feature is coded once. The rank of a code within any subset of rows is then the number of marked bits below it in a
bitmap of the codes present, which costs a few instructions a row. Ranks are doubled and centred, so they are whole
numbers from 1 − n to n − 1, and their sums are exact.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from miner.stats.arrays import Codes, Floats, Integers, brief, compiled


def dense_codes(values: Floats) -> Codes:
    # numpy's vectorised sort steps aside for an array that holds a NaN.
    sortable = np.where(np.isnan(values), np.inf, values)
    return codes_in_order(sortable, np.argsort(sortable))


@brief
def codes_in_order(values: Floats, order: Integers) -> Codes:
    """`order` sorts the values. Infinity stands for a missing one."""
    codes = np.full(len(values), -1, np.int32)
    code, previous = -1, np.nan
    for row in order:
        if values[row] == np.inf:
            break
        code += values[row] != previous
        codes[row], previous = code, values[row]
    return codes


def _population_count(context: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


_count_bits: Any = intrinsic(_population_count)


@compiled
def rank_into(
    ranks: Floats,
    codes: NDArray[np.uint32],
    bitmap: NDArray[np.uint64],
    below: NDArray[np.uint32],
    ties: NDArray[np.uint32],
) -> None:
    """Fill `ranks`. The rest is scratch space: `bitmap`, all zero, and `below` a word per 64 codes; `ties` one per row.

    `codes` is overwritten. Unsigned types spare each index the test for a negative value.
    """
    one, six, low_bits = np.uint64(1), np.uint64(6), np.uint64(63)
    n, distinct = len(codes), 64 * len(bitmap)
    if distinct >= n:  # with fewer codes than rows there are ties, and the codes can be counted as they are
        for row in range(n):
            code = np.uint64(codes[row])
            bitmap[code >> six] |= one << (code & low_bits)
        distinct = 0
        for word in range(len(bitmap)):
            below[word] = distinct
            distinct += int(np.int64(_count_bits(bitmap[word])))
        for row in range(n):
            code = np.uint64(codes[row])
            codes[row] = below[code >> six] + _count_bits(bitmap[code >> six] & ((one << (code & low_bits)) - one))
        for word in range(len(bitmap)):
            bitmap[word] = 0
    if distinct == n:
        for row in range(n):
            ranks[row] = 2.0 * codes[row] + (1 - n)
        return
    for place in range(distinct):
        ties[place] = 0
    for row in range(n):
        ties[codes[row]] += 1
    smaller = 0
    for place in range(distinct):
        tied = ties[place]
        ties[place] = 2 * smaller + tied
        smaller += tied
    for row in range(n):
        ranks[row] = np.float64(ties[codes[row]]) - n


@compiled
def words_for(codes: Codes) -> int:
    """The length of a bitmap that holds these codes."""
    highest = np.int32(0)
    for row in range(len(codes)):
        highest = max(highest, codes[row])
    return int(highest) // 64 + 1


@compiled
def centred_ranks(codes: Codes) -> Floats:
    """Twice the mid-rank, less n + 1. No code may be missing."""
    n, words = len(codes), words_for(codes)
    ranks, unsigned = np.empty(n), np.empty(n, np.uint32)
    for row in range(n):
        unsigned[row] = codes[row]
    rank_into(ranks, unsigned, np.zeros(words, np.uint64), np.empty(words, np.uint32), np.empty(n, np.uint32))
    return ranks


@compiled
def scores_among(ordered: Floats, values: Floats) -> Floats:
    """The share of `ordered` that lies below each value, less the share above. NaN if either has no value."""
    n = len(ordered)
    below, span = np.zeros(len(values), np.uint32), n
    while span:  # every value takes each step of its bisection together, which vectorises
        half = np.uint32(max(span >> 1, 1))
        ahead = ordered[half - 1 :]
        for row in range(len(values)):
            below[row] += half * np.uint32(ahead[below[row]] < values[row])
        span -= int(np.int64(half))
    end_of_ties = np.full(n, n)
    for place in range(n - 2, -1, -1):
        end_of_ties[place] = end_of_ties[place + 1] if ordered[place] == ordered[place + 1] else place + 1
    scores = np.empty(len(values))
    for row in range(len(values)):
        first = np.int64(below[row])
        not_above = end_of_ties[first] if first < n and ordered[first] == values[row] else first
        scores[row] = np.nan if np.isnan(values[row]) else (first + not_above - n) / n
    return scores


@brief
def has_few_values(ordered: Floats, few: int) -> bool:
    """No more than `few`."""
    steps_up = 0
    for place in range(1, len(ordered)):
        steps_up += ordered[place] != ordered[place - 1]
        if steps_up >= few:
            break
    return steps_up < few


def ranks_within(values: Floats, bounds: Integers) -> Floats:
    """`centred_ranks` inside each run of rows. No value may be missing."""
    sizes = np.diff(bounds)
    padded = np.full((len(sizes), sizes.max(initial=0)), np.inf)
    padded[np.arange(padded.shape[1]) < sizes[:, None]] = values
    return _rank_sorted_groups(padded, np.argsort(padded, axis=1), bounds)


@compiled
def _rank_sorted_groups(padded: Floats, order: Integers, bounds: Integers) -> Floats:
    ranks = np.empty(bounds[-1])
    for group in range(len(padded)):
        size, first = bounds[group + 1] - bounds[group], 0
        while first < size:
            end = first + 1
            while end < size and padded[group, order[group, end]] == padded[group, order[group, first]]:
                end += 1
            for place in range(first, end):
                ranks[bounds[group] + order[group, place]] = first + end - size
            first = end
    return ranks
