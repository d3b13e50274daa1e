"""The one trading rule: act in the outer thirds of the feature's training distribution."""

from dataclasses import dataclass

import numpy as np

from miner.stats.arrays import Floats, Integers, run_bounds
from miner.stats.ranks import ranks_among, ranks_within

OUTER_THIRD = 1 / 3
FEW_VALUES = 3


@dataclass(frozen=True)
class Rule:
    direction: int
    training: Floats
    """The feature's training values, in order. Empty where each rank group is its own distribution."""

    @classmethod
    def fit(cls, feature: Floats, correlation: float, *, grouped: bool) -> "Rule":
        return cls(-1 if correlation < 0 else 1, np.empty(0) if grouped else np.sort(feature))

    def scores(self, feature: Floats, group: Integers | None) -> Floats:
        """The centred mid-rank, from -1 to 1, so that tied values are treated alike. NaN stays NaN."""
        if group is None and len(self.training):
            return ranks_among(self.training, feature) / len(self.training)
        scores, present = np.full(len(feature), np.nan), ~np.isnan(feature)
        if group is not None:
            sizes = np.diff(bounds := run_bounds(group[present]))
            scores[present] = ranks_within(feature[present], bounds) / np.repeat(sizes, sizes)
        return scores

    def signal(self, feature: Floats, group: Integers | None) -> Floats:
        scores = self.direction * self.scores(feature, group)
        if group is None and np.count_nonzero(self.training[1:] != self.training[:-1]) < FEW_VALUES:
            return scores
        return np.where(np.abs(scores) <= OUTER_THIRD, 0, scores)
