"""Rows ranked all together, against the training sample."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from grid.timeline import Timeline
from miner.stats.arrays import Floats, Integers
from miner.stats.ranks import has_few_values, scores_among
from miner.stats.spearman import Correlations, Variance
from miner.targets.interface import Leg, Readings, Rows
from miner.targets.ranking.sample import Sample


class Pooled:
    def as_read(self, timeline: Timeline) -> Timeline:
        return timeline

    def sample(self, rows: Rows, feature: Floats) -> Sample:
        return Sample(rows, feature)

    def training(self, feature: Floats) -> Floats:
        return np.sort(feature)

    def scores(self, training: Floats, feature: Floats, rows: Rows) -> Floats:
        return scores_among(training, feature)

    def has_few_values(self, training: Floats, few: int) -> bool:
        return has_few_values(training, few)

    def correlate(self, rows: Rows, block: Integers, series: Iterable[tuple[Readings, Correlations]]) -> None:
        for readings, into in series:
            readings.correlate_pooled(into, block)

    def variance(self, found: Correlations) -> Variance:
        return Variance.of_pooled(found)

    def labels(self, rows: Rows, leg: Leg) -> dict[str, pl.Series]:
        return {}


POOLED = Pooled()
