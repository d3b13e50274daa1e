"""Trading a panel: a book that is long the top decile and short the bottom."""

from dataclasses import dataclass, replace

import numpy as np

from grid.panels.features import DOLLAR_VOLUME
from grid.panels.pace import bars_in_days
from grid.timeline import Times
from miner.stats.arrays import Floats
from miner.targets.interface import (
    Baseline,
    Obstacle,
    Payoffs,
    Rows,
    periods_a_year,
)
from miner.targets.panels.book import Book
from miner.targets.panels.doubts import Doubts
from miner.targets.panels.outcomes import PanelOutcomes


@dataclass(frozen=True)
class PanelTrading:
    outcomes: PanelOutcomes

    @property
    def cost_inputs(self) -> frozenset[str]:
        return frozenset({DOLLAR_VOLUME} if self.outcomes.definition.spread_bps else ())

    def book(self, rows: Rows, signal: Floats) -> Book:
        return Book.of(self.outcomes.universe, rows, signal, self.outcomes.definition.benchmark)

    def payoffs(self, rows: Rows, signal: Floats) -> Payoffs:
        book = self.book(rows, signal)
        return Payoffs(
            start=book.start,
            gross=book.long.gross - book.short.gross,
            cost=book.long.cost + book.short.cost + book.funding,
            # As much is short as is long. What is left of the market is for the baselines to find.
            exposure=np.zeros((1, len(book.start))),
            drift=np.zeros(1),
            per_year=periods_a_year(self.outcomes.periods) / rows.horizon,
            trades=book.long.trades + book.short.trades,
        )

    def delayed(self, rows: Rows, signal: Floats) -> Payoffs:
        """The same holdings, entered and left a day later, in whole bars; or a rebalance later, if that is sooner."""
        late = rows.period + min(bars_in_days(1, self.outcomes.definition.per_day), rows.horizon)
        return self.payoffs(
            replace(rows, outcome=self.outcomes.universe.returns(late, rows.place, rows.horizon)), signal
        )

    def baselines(self, rows: Rows, signal: Floats, payoffs: Payoffs, random_p: float) -> list[Baseline]:
        return self.book(rows, signal).baselines(payoffs.per_year, random_p)

    def obstacles(self, rows: Rows, signal: Floats, known_at: Times) -> list[Obstacle]:
        net = self.payoffs(rows, signal).net
        if not len(net):
            return []
        doubts = Doubts(self.outcomes.definition, self.outcomes.universe, rows, signal, net)
        names = self.outcomes.names
        return [*doubts.marks(names.is_mark), *doubts.copied_opens(), *doubts.leavers(), *doubts.payouts(names)]
