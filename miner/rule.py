"""The one trading rule: act in the outer thirds of the feature's training distribution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from miner.stats.arrays import Floats, Integers, run_bounds
from miner.stats.ranks import ranks_within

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

    @cached_property
    def _steps(self) -> tuple[Floats, Integers]:
        """The distinct training values, and how many values lie below each."""
        below = run_bounds(self.training)  # type: ignore[arg-type]
        return np.append(self.training[below[:-1]], np.inf), np.append(below, below[-1])

    def scores(self, feature: Floats, group: Integers | None) -> Floats:
        """The centred mid-rank, from -1 to 1, so that tied values are treated alike. NaN stays NaN."""
        scores, present = np.full(len(feature), np.nan), ~np.isnan(feature)
        values = feature[present]
        if group is not None:
            sizes = np.diff(bounds := run_bounds(group[present]))
            scores[present] = ranks_within(values, bounds) / np.repeat(sizes, sizes)
        elif len(self.training):
            levels, below = self._steps
            # Searching in order is several times faster than jumping about.
            order = np.argsort(values)
            step = np.empty(len(values), np.int64)
            step[order] = np.searchsorted(levels, values[order])
            ranks = below[step] + below[step + (levels[step] == values)] - len(self.training)
            scores[present] = ranks / len(self.training)
        return scores

    def signal(self, feature: Floats, group: Integers | None) -> Floats:
        scores = self.direction * self.scores(feature, group)
        if group is None and len(self._steps[0]) - 1 <= FEW_VALUES:
            return scores
        return np.where(np.abs(scores) <= OUTER_THIRD, 0, scores)
