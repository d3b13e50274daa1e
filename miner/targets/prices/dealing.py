"""An order in one price. It is filled at the price that it names, and stands until the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from grid.series import PriceDefinition
from grid.timeline import DAY
from miner.stats.arrays import Floats, Integers
from miner.targets.dealing import Settlement, Ticket, entry_rows, last_weekday
from miner.targets.interface import Order, Rows
from miner.targets.prices.outcome_kinds import Return
from miner.targets.prices.outcomes import PriceOutcomes
from miner.targets.prices.presentation import PricePresentation


@dataclass(frozen=True)
class PriceDealing:
    outcomes: PriceOutcomes
    presentation: PricePresentation

    @property
    def definition(self) -> PriceDefinition:
        return self.outcomes.definition

    @property
    def venues(self) -> list[Self]:
        return [self]

    def tickets(self, rows: Rows, orders: Sequence[Order], deviation: float) -> list[Ticket]:
        return [self.ticket(int(rows.start[order.row]), periods=1.0) for order in orders]

    def ticket(self, act_by: int, periods: float) -> Ticket:
        assert self.outcomes.last_date
        assert self.definition.stated_cost is not None
        coming = self.presentation.coming_times(self.outcomes.last_date)
        until = int(coming[coming > act_by][0])
        return Ticket(self, until, periods, unit_cost=self.definition.stated_cost * self.outcomes.kind.cost_unit)

    def moves(self) -> tuple[Integers, Floats]:
        moved = self.outcomes.moved
        return self.outcomes.struck[moved + 1] // DAY, self.outcomes.step[moved]

    def settle(self, orders: pl.DataFrame) -> Settlement:
        """A backtest drops a move across a long gap, or to a price of zero or less. Whoever held it was paid it."""
        struck, price, kind = self.outcomes.struck, self.outcomes.price, self.outcomes.kind
        entry = entry_rows(struck, orders["act_by"].to_numpy())
        which = np.flatnonzero((entry > 0) & (entry + 1 < len(struck)))
        entry = entry[which]

        move, can_be_bought = np.zeros(len(entry)), kind.is_valid(price[entry])
        move[can_be_bought] = kind.moves(price[entry[can_be_bought]], price[entry[can_be_bought] + 1])
        entered, exited = struck[entry], struck[entry + 1]
        if self.outcomes.period and not self.definition.timing.clock:
            entered, exited = last_weekday(entered), last_weekday(exited)
        growth = 1 + move if isinstance(kind, Return) else np.ones(len(move))
        return Settlement(which, entered, exited, orders["sign"].to_numpy()[which] * move, growth, np.zeros(len(move)))
