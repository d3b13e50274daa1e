"""The one trading rule: act in the outer thirds of the feature's training distribution."""

from dataclasses import dataclass, field

import numpy as np

from grid.specs import Spec
from grid.timeline import Times
from miner.method import Method, current_method
from miner.search.features import Feature
from miner.stats.arrays import Floats, brief
from miner.targets.interface import Obstacle, Payoffs, Portrayal, Rows, Target


@dataclass(frozen=True)
class Rule:
    direction: int
    training: Floats
    """What the target's ranking keeps of the feature's training values."""
    method: Method = field(default_factory=current_method)

    @classmethod
    def fit(cls, feature: Floats, rows: Rows, correlation: float, method: Method) -> "Rule":
        return cls.of(rows.ranking.training(feature), correlation, method)

    @classmethod
    def of(cls, training: Floats, correlation: float, method: Method) -> "Rule":
        return cls(direction_of(correlation), training, method)

    def scores(self, feature: Floats, rows: Rows) -> Floats:
        """The centred mid-rank, from -1 to 1, so that tied values are treated alike. NaN stays NaN."""
        return rows.ranking.scores(self.training, feature, rows)

    def signal(self, feature: Floats, rows: Rows) -> Floats:
        always_fires = rows.ranking.has_few_values(self.training, self.method.few_values)
        return signal_of(self.scores(feature, rows), self.direction, self.method, always_fires=always_fires)


def direction_of(correlation: float) -> int:
    return -1 if correlation < 0 else 1


def signal_of(scores: Floats, direction: int, method: Method, *, always_fires: bool) -> Floats:
    return _fired(scores, direction, 0.0 if always_fires else method.fires_beyond)


@brief
def _fired(scores: Floats, direction: int, beyond: float) -> Floats:
    signal = np.empty(len(scores))
    for row in range(len(scores)):
        signal[row] = 0.0 if abs(scores[row]) <= beyond else direction * scores[row]
    return signal


@dataclass(frozen=True)
class Trade:
    """A rule at work on some rows: from the feature to the signal, and from that to the payoffs."""

    rows: Rows
    feature: Floats
    known_at: Times
    """When each row's feature came out."""
    signal: Floats
    payoffs: Payoffs

    @classmethod
    def of(cls, rule: Rule, target: Target, rows: Rows, feature: Floats, known_at: Times) -> "Trade":
        signal = rule.signal(feature, rows)
        return cls(rows, feature, known_at, signal, target.trading.payoffs(rows, signal))

    def portrayal(self, target: Target) -> Portrayal:
        return (
            target.presentation.portray(self.rows, self.signal, self.payoffs)
            if len(self.payoffs.gross)
            else Portrayal()
        )

    def obstacles(self, target: Target) -> list[Obstacle]:
        return target.trading.obstacles(self.rows, self.signal, self.known_at) if len(self.payoffs.gross) else []


def trade(rule: Rule, target: Target, rows: Rows, feature: Feature, spec: Spec) -> Trade:
    return Trade.of(rule, target, rows, *feature.read(rows, spec))
