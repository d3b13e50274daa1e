"""A set of strategies as the judge sees it: what each earned in each period."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from grid.strategies import StrategySet
from grid.timeline import Times
from miner.cadence import Cadence
from miner.inspection.remarks import Remark
from miner.stats.arrays import Floats, Integers
from miner.stats.best_of_many import Records
from miner.stats.performance import alpha
from miner.targets.interface import Baseline, Obstacle, Payoffs, Periods, Portrayal, periods_a_year


@dataclass(frozen=True, kw_only=True)
class Book:
    """Of returns that the user worked out. Arrays of periods run along the last axis."""

    definition: StrategySet
    names: list[str]
    start: Times
    end: Times
    gross: Records
    """A row for each strategy, beyond cash if that is its benchmark. NaN where it is not alive."""
    market: Floats | None
    """The returns of a benchmark that bears risk."""
    cadence: Cadence
    remarks: list[Remark] = field(default_factory=list)

    def between(self, begin: int, end: int) -> Self:
        """The periods that start in this span."""
        return self._cut_to(slice(*np.searchsorted(self.start, [begin, end]).tolist()))

    def _cut_to(self, periods: slice) -> Self:
        market = None if self.market is None else self.market[periods]
        return replace(
            self, start=self.start[periods], end=self.end[periods], gross=self.gross[:, periods], market=market
        )

    @property
    def data_through(self) -> int:
        return int(self.end[-1]) if len(self.end) else 0

    @cached_property
    def per_year(self) -> float:
        return periods_a_year(self.start)

    @property
    def unsaid(self) -> frozenset[str]:
        """The questions that the user's word alone can answer, and has not."""
        keys = self.definition.keys
        is_said = {"costs": keys.net or keys.untradable, "baselines": bool(keys.benchmark)}
        return frozenset(question for question, said in is_said.items() if not said)

    def alive(self, row: int) -> Integers:
        return np.flatnonzero(~np.isnan(self.gross[row]))

    def payoffs(self, row: int) -> Payoffs:
        """Their excess is what is left beside the benchmark, at the strategy's own beta, so leverage earns nothing."""
        alive = self.alive(row)
        gross = self.gross[row, alive].astype(np.float64)
        market = np.zeros(len(alive)) if self.market is None else self.market[alive]
        return Payoffs(
            start=self.start[alive],
            gross=gross,
            cost=None if self.definition.tags else np.zeros(len(alive)),
            exposure=market[None],
            drift=np.array([0.0 if self.market is None else _beta(gross, market)]),
            per_year=self.per_year if len(alive) == len(self.start) else periods_a_year(self.start[alive]),
            trades=int(np.count_nonzero(gross)),
        )

    def portrayal(self, row: int) -> Portrayal:
        return Portrayal(periods=Periods(self.end[self.alive(row)], None))

    def late_payoffs(self, row: int) -> Payoffs | None:
        return None

    def obstacles(self, row: int) -> list[Obstacle]:
        return []

    def baselines(self, row: int, payoffs: Payoffs) -> list[Baseline]:
        if self.market is None:
            return []
        return [Baseline("its benchmark", alpha(payoffs.net, payoffs.exposure[0]) * payoffs.per_year)]


def earned(payoffs: Payoffs) -> Floats:
    """What a strategy is screened on: beyond its benchmark, and after costs."""
    return payoffs.excess() if payoffs.cost is None else payoffs.excess() - payoffs.cost


def _beta(returns: Floats, market: Floats) -> float:
    """Never below 0, or a strategy that lost money would be paid for being short."""
    if len(market) < 2:
        return 0.0
    centred = market - market.mean()
    return max(float(centred @ returns) / max(float(centred @ centred), 1e-300), 0.0)
