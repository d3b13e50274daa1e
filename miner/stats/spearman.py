"""Spearman's correlation for many features at once, with a p-value that holds under changing volatility."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from miner.stats.arrays import Codes, Floats, Integers, compiled, run_bounds, sums_by_run
from miner.stats.ranks import centred_ranks, rank_into, ranks_within, words_for

MIN_GROUP_SIZE = 3


@dataclass(frozen=True)
class Correlations:
    """One entry a spec. `rho` is NaN where the feature or the outcome is constant."""

    n: Integers
    rho: Floats
    squares: Floats
    """The sum of the squared terms that add up to `rho`: Σu²v², with centred ranks u and v of unit length."""
    block_sums: NDArray[np.float32]
    """Those terms added up by block of time, for the placebo."""

    @classmethod
    def empty(cls, specs: int, blocks: int) -> Self:
        return cls(
            np.zeros(specs, np.int64), np.full(specs, np.nan), np.zeros(specs), np.zeros((specs, blocks), np.float32)
        )

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> "Correlations":
        return Correlations(self.n[which], self.rho[which], self.squares[which], self.block_sums[which])


@dataclass(frozen=True)
class Variance:
    """The sampling variance of ρ is the larger of two lines in ρ²: `level[i] − slope[i] · ρ²`."""

    level: Floats
    slope: Floats
    freedom: Integers

    @classmethod
    def of_pooled(cls, found: Correlations) -> Self:
        """The usual t-approximation, and the studentised one."""
        n = found.n
        return cls(np.array([1 / (n - 2), found.squares]), np.array([1 / (n - 2), 1 / n]), n - 2)

    @classmethod
    def of_groups(cls, found: Correlations) -> Self:
        """The one-sample t of the groups' own correlations."""
        n = found.n
        return cls(np.array([found.squares * n / (n - 1)] * 2), np.array([1 / (n - 1)] * 2), n - 1)

    def p_values(self, rho: Floats) -> Floats:
        variance = np.maximum((self.level - self.slope * rho**2).max(axis=0), 1e-300)
        p: Floats = 2 * stdtr(self.freedom, -np.abs(rho) / np.sqrt(variance))
        return p


@compiled
def correlate_pooled(
    codes: Codes,
    entries: Codes,
    outcome: Codes,
    block: Integers,
    n_out: Integers,
    rho_out: Floats,
    squares_out: Floats,
    block_sums: NDArray[np.float32],
) -> None:
    """Fill the arrays of a `Correlations` for each transform (a line of `codes`) at each lag (a line of `entries`).

    Lags vary fastest. `entries` says which column of `codes` each row reads; -1, for none, reads the last column, which
    must hold -1.
    """
    lags, rows = entries.shape
    words, outcome_words = codes.shape[1] // 64 + 1, rows // 64 + 1
    bitmap, below = np.zeros(max(words, outcome_words), np.uint64), np.empty(max(words, outcome_words), np.uint32)
    present, ties = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
    kept, ranked_rows = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
    u, v = np.empty(rows), np.empty(rows)
    ranked = np.int64(-1)
    # Unsigned, which spares each look-up the test for a negative index.
    columns = np.empty((lags, rows), np.uint32)
    for lag in range(lags):
        for row in range(rows):
            columns[lag, row] = entries[lag, row] if entries[lag, row] >= 0 else codes.shape[1] - 1
    for spec in range(len(codes) * lags):
        feature, reads = codes[spec // lags], columns[spec % lags]
        if spec % lags == 0:
            words = words_for(feature)
        filled = np.uint64(0)
        for row in range(rows):
            code = feature[reads[row]]
            present[filled], kept[filled] = code, row
            filled += np.uint64(code >= 0)
        n = n_out[spec] = np.int64(filled)
        rank_into(u[:n], present[:n], bitmap[:words], below, ties)

        # Neighbouring specs mostly miss the same rows, and then share the outcome's ranks.
        differences = np.uint32(n != ranked)
        for place in range(n):
            differences |= kept[place] ^ ranked_rows[place]
        if differences:
            for place in range(n):
                present[place], ranked_rows[place] = outcome[kept[place]], kept[place]
            rank_into(v[:n], present[:n], bitmap[:outcome_words], below, ties)
            ranked = n

        uv = uu = vv = squares = 0.0
        for place in range(n):
            term = u[place] * v[place]
            uv += term
            squares += term * term
            uu += u[place] * u[place]
            vv += v[place] * v[place]
        if uu * vv > 0:
            scale = 1 / np.sqrt(uu * vv)
            rho_out[spec], squares_out[spec] = min(max(uv * scale, -1.0), 1.0), squares / (uu * vv)
            if block_sums.shape[1]:
                for place in range(n):
                    block_sums[spec, np.uint64(block[kept[place]])] += np.float32(u[place] * v[place] * scale)


def correlate_grouped(into: Correlations, feature: Floats, outcome: Floats, group: Integers, block: Integers) -> None:
    """Fill `into`, one spec long. ρ is the mean of the groups' correlations and n their number."""
    present = np.flatnonzero(~np.isnan(feature))
    bounds = run_bounds(group[present])
    each = group_correlations(ranks_within(feature[present], bounds), ranks_within(outcome[present], bounds), bounds)
    usable = ~np.isnan(each)
    # With no usable group, the count of groups tells a constant feature from a short one.
    into.n[0] = usable.sum() or np.count_nonzero(np.diff(bounds) >= MIN_GROUP_SIZE)
    if usable.any():
        terms = each[usable] / usable.sum()
        into.rho[0], into.squares[0] = np.clip(terms.sum(), -1, 1), terms @ terms
        if blocks := into.block_sums.shape[1]:
            into.block_sums[0] = np.bincount(block[present[bounds[:-1]]][usable], terms, blocks)


def group_correlations(u: Floats, v: Floats, bounds: Integers) -> Floats:
    """NaN for a group that is too small, or constant."""
    lengths = np.sqrt(sums_by_run(u * u, bounds) * sums_by_run(v * v, bounds))
    usable = (lengths > 0) & (np.diff(bounds) >= MIN_GROUP_SIZE)
    return np.divide(sums_by_run(u * v, bounds), lengths, out=np.full(len(lengths), np.nan), where=usable)


@compiled
def spearman(x: Codes, y: Codes) -> float:
    """0 where either is constant."""
    u, v = centred_ranks(x), centred_ranks(y)
    uv = uu = vv = 0.0
    for row in range(len(u)):
        uv, uu, vv = uv + u[row] * v[row], uu + u[row] * u[row], vv + v[row] * v[row]
    return uv / np.sqrt(uu * vv) if uu * vv else 0.0


@compiled
def spearman_of_pieces(x: Codes, y: Codes, order: Integers, pieces: Integers) -> Floats:
    """Each line of `pieces` says where in `order` the rows of one correlation begin and end."""
    x_in_order, y_in_order = np.empty(len(order), np.int32), np.empty(len(order), np.int32)
    for place in range(len(order)):
        x_in_order[place], y_in_order[place] = x[np.uint64(order[place])], y[np.uint64(order[place])]
    rho = np.empty(len(pieces))
    for piece in range(len(pieces)):
        begin, end = pieces[piece, 0], pieces[piece, 1]
        rho[piece] = spearman(x_in_order[begin:end], y_in_order[begin:end])
    return rho
