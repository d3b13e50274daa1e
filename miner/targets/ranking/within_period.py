"""Rows ranked within their period, which is then the unit that is tested."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from grid.timeline import Timeline
from miner.stats.arrays import Floats, Integers, run_bounds, sums_by_run
from miner.stats.ranks import ranks_within
from miner.stats.spearman import Correlations, Variance, correlate_grouped, group_correlations
from miner.targets.interface import Leg, Readings, Rows
from miner.targets.ranking.sample import Sample, Subset, UntrainedSample, weakest


class WithinPeriodSample(UntrainedSample):
    """A correlation is the mean of the periods' own."""

    def _rank(self, every_row: Rows) -> None:
        outcome, periods, sizes = self.rows.outcome, self.periods, np.diff(self.periods)
        self.scores = ranks_within(self.feature, periods) / np.repeat(sizes, sizes)
        self.outcome = outcome - np.repeat(sums_by_run(outcome, periods) / sizes, sizes)
        self._each_period = group_correlations(self.scores, ranks_within(outcome, periods), periods)

    def _correlations(self, subset: Subset) -> Floats:
        chosen = np.zeros(len(self.rows), np.bool_)
        chosen[subset] = True
        return self._each_period[chosen[self.periods[:-1]] & ~np.isnan(self._each_period)]

    def correlation(self, subset: Subset = slice(None)) -> float:
        each = self._correlations(subset)
        return float(each.mean()) if len(each) else 0.0

    def _of_pieces(self, order: Integers, pieces: Integers) -> list[float]:
        return [self.correlation(order[begin:end]) for begin, end in pieces]

    def weakest_without_a_period(self, sign: int) -> tuple[float, float]:
        each = self._correlations(self.screened)
        if (left := len(each) - 1) < 2:
            return 0.0, 1.0
        rho = (each.sum() - each) / left
        variance = np.maximum((each @ each - each**2 - left * rho**2) / (left - 1), 1e-300)
        return weakest(rho, rho * np.sqrt(left / variance), np.full(len(each), left - 1), sign)


class WithinPeriod:
    def as_read(self, timeline: Timeline) -> Timeline:
        return timeline

    def sample(self, rows: Rows, feature: Floats) -> Sample:
        return WithinPeriodSample(rows, feature)

    def training(self, feature: Floats) -> Floats:
        """Nothing: each period is its own distribution."""
        return np.empty(0)

    def scores(self, training: Floats, feature: Floats, rows: Rows) -> Floats:
        scores, present = np.full(len(feature), np.nan), ~np.isnan(feature)
        bounds = run_bounds(rows.period[present])
        sizes = np.diff(bounds)
        scores[present] = ranks_within(feature[present], bounds) / np.repeat(sizes, sizes)
        return scores

    def has_few_values(self, training: Floats, few: int) -> bool:
        return False

    def correlate(self, rows: Rows, block: Integers, series: Iterable[tuple[Readings, Correlations]]) -> None:
        for readings, into in series:
            for spec, values in enumerate(readings.each()):
                correlate_grouped(into[spec : spec + 1], values, rows.outcome, rows.period, block)

    def variance(self, found: Correlations) -> Variance:
        return Variance.of_groups(found)

    def labels(self, rows: Rows, leg: Leg) -> dict[str, pl.Series]:
        return {"rank_group": pl.Series(rows.period), "name": pl.Series(leg.names, dtype=pl.String).gather(leg.which)}


WITHIN_PERIOD = WithinPeriod()
