"""One spec's finished rows, with the ranks that its tests share."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from miner.rule import Rule
from miner.stats.arrays import Codes, Floats, Integers, Mask, run_bounds, sums_by_run
from miner.stats.leave_one_out import without_each_period
from miner.stats.ranks import centred_ranks, dense_codes, ranks_within
from miner.stats.spearman import group_correlations, spearman
from miner.targets.protocol import Rows

Subset = slice | Mask | Integers


class Sample:
    """Rows ranked all together. A subset is always made of whole periods."""

    def __init__(self, rows: Rows, feature: Floats) -> None:
        self.kept = np.flatnonzero(~np.isnan(feature + rows.outcome))
        self.rows, self.feature = rows[self.kept], feature[self.kept]
        self.periods = run_bounds(self.rows.period)

    @cached_property
    def _codes(self) -> tuple[Codes, Codes]:
        return dense_codes(self.feature), dense_codes(self.rows.outcome)

    @cached_property
    def scores(self) -> Floats:
        """The feature's centred mid-ranks, from -1 to 1."""
        return centred_ranks(self._codes[0]) / max(len(self.rows), 1)

    @cached_property
    def outcome(self) -> Floats:
        """Centred."""
        return self.rows.outcome - self.rows.outcome.sum() / max(len(self.rows), 1)

    def correlation(self, subset: Subset = slice(None)) -> float:
        return spearman(self._codes[0][subset], self._codes[1][subset])

    def rule(self, subset: Subset = slice(None)) -> Rule:
        return Rule.fit(self.feature[subset], self.correlation(subset), grouped=self.rows.rank_group is not None)

    def cost_correlation(self) -> float:
        """Of the feature with what each row costs to trade; 0 where costs do not go by row."""
        if self.rows.unit_cost is None:
            return 0.0
        return sample_of(replace(self.rows, outcome=self.rows.unit_cost), self.feature).correlation()

    def weakest_without_a_period(self, subset: Mask, sign: int) -> tuple[float, float]:
        """The correlation furthest from `sign` when any one period is dropped, and the largest p."""
        bounds = run_bounds(self.rows.period[subset])
        rho = without_each_period(self._codes[0][subset], self._codes[1][subset], bounds)
        freedom = np.maximum(bounds[-1] - np.diff(bounds) - 2, 1)
        return _weakest(rho, rho * np.sqrt(freedom / np.maximum(1 - rho**2, 1e-300)), freedom, sign)


class GroupedSample(Sample):
    """Rows ranked within their group. A correlation is the mean of the groups' own."""

    @cached_property
    def _groups(self) -> Integers:
        assert self.rows.rank_group is not None
        return run_bounds(self.rows.rank_group)

    def _for_each_row(self, by_group: Floats | Integers) -> Floats:
        return np.repeat(by_group, np.diff(self._groups))

    @cached_property
    def scores(self) -> Floats:
        return ranks_within(self.feature, self._groups) / self._for_each_row(np.diff(self._groups))

    @cached_property
    def outcome(self) -> Floats:
        return self.rows.outcome - self._for_each_row(
            sums_by_run(self.rows.outcome, self._groups) / np.diff(self._groups)
        )

    @cached_property
    def _each_group(self) -> Floats:
        return group_correlations(self.scores, ranks_within(self.rows.outcome, self._groups), self._groups)

    def _correlations(self, subset: Subset) -> Floats:
        chosen = np.zeros(len(self.rows), np.bool_)
        chosen[subset] = True
        return self._each_group[chosen[self._groups[:-1]] & ~np.isnan(self._each_group)]

    def correlation(self, subset: Subset = slice(None)) -> float:
        each = self._correlations(subset)
        return float(each.mean()) if len(each) else 0.0

    def weakest_without_a_period(self, subset: Mask, sign: int) -> tuple[float, float]:
        each = self._correlations(subset)
        if (left := len(each) - 1) < 2:
            return 0.0, 1.0
        rho = (each.sum() - each) / left
        variance = np.maximum((each @ each - each**2 - left * rho**2) / (left - 1), 1e-300)
        return _weakest(rho, rho * np.sqrt(left / variance), np.full(len(each), left - 1), sign)


def _weakest(rho: Floats, t: Floats, freedom: Integers, sign: int) -> tuple[float, float]:
    if not len(rho):
        return 0.0, 1.0
    worst = int(np.argmin(sign * t))
    return float(rho[worst]), float(2 * stdtr(freedom[worst], -abs(t[worst])))


def sample_of(rows: Rows, feature: Floats) -> Sample:
    return Sample(rows, feature) if rows.rank_group is None else GroupedSample(rows, feature)
