"""Each member's feature ranked against its own past. The rows of one date are tested as one."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from grid.timeline import Timeline
from miner.stats.arrays import Floats, Integers, run_bounds, sums_by_run
from miner.stats.own_past import ranks_among_earlier
from miner.stats.ranks import centred_ranks
from miner.stats.spearman import Correlations, Variance
from miner.targets.interface import YEAR, Leg, Readings, Rows
from miner.targets.ranking.sample import Sample, UntrainedSample, weakest

WARM_UP = YEAR
"""A value has no score until its series has had values for so long."""


class OwnPastSample(UntrainedSample):
    def weakest_without_a_period(self, sign: int) -> tuple[float, float]:
        """The other dates keep their ranks."""
        u, v = (centred_ranks(codes[self.screened]) for codes in self._codes)
        bounds = run_bounds(self.rows.period[self.screened])
        if (left := len(bounds) - 2) < 2 or not (length := np.sqrt((u @ u) * (v @ v))):
            return 0.0, 1.0
        by_date = sums_by_run(u * v, bounds) / length
        rho = by_date.sum() - by_date
        variance = np.maximum(((by_date @ by_date - by_date**2) * left - rho**2) / (left - 1), 1e-300)
        return weakest(rho, rho / np.sqrt(variance), np.full(len(rho), left - 1), sign)


class OwnPast:
    """A rank in a member's whole sample would know its future, and that small bias adds up over the members."""

    def as_read(self, timeline: Timeline) -> Timeline:
        scores = np.full(timeline.values.shape, np.nan)
        for begin, end in pairwise(timeline.bounds):
            known_at = timeline.known_at[begin:end]
            for transform, values in enumerate(timeline.values[:, begin:end]):
                if len(present := known_at[~np.isnan(values)]):
                    is_warm = known_at >= present[0] + WARM_UP
                    scores[transform, begin:end] = np.where(is_warm, ranks_among_earlier(values), np.nan)
        return replace(timeline, values=scores)

    def sample(self, rows: Rows, feature: Floats) -> Sample:
        return OwnPastSample(rows, feature)

    def training(self, feature: Floats) -> Floats:
        """Nothing: a row reads its score."""
        return np.empty(0)

    def scores(self, training: Floats, feature: Floats, rows: Rows) -> Floats:
        return feature

    def has_few_values(self, training: Floats, few: int) -> bool:
        return False

    def correlate(self, rows: Rows, block: Integers, series: Iterable[tuple[Readings, Correlations]]) -> None:
        """Spearman's ρ of the pooled rows. Its variance comes from the sums by date, and n counts the dates."""
        bounds = run_bounds(rows.period)
        dates = len(bounds) - 1
        date, blocks = np.repeat(np.arange(dates), np.diff(bounds)), run_bounds(block[bounds[:-1]])
        for readings, into in series:
            pooled = Correlations.empty(len(into.n), dates)
            readings.correlate_pooled(pooled, date)
            by_date = pooled.block_sums.astype(np.float64)
            into.rho[:], into.squares[:] = pooled.rho, (by_date**2).sum(axis=1)
            is_constant = np.isnan(pooled.rho)
            into.n[:] = np.where(is_constant, np.minimum(pooled.n, dates), np.count_nonzero(by_date, axis=1))
            if into.block_sums.shape[1]:
                into.block_sums[:] = np.add.reduceat(by_date, blocks[:-1], axis=1)

    def variance(self, found: Correlations) -> Variance:
        return Variance.of_groups(found)

    def labels(self, rows: Rows, leg: Leg) -> dict[str, pl.Series]:
        (members,) = rows.legs["member"]
        return {
            "period": pl.Series(rows.period),
            "member": pl.Series(members.names, dtype=pl.String).gather(members.which),
        }


OWN_PAST = OwnPast()
