"""A panel's orders. Each is held from one rebalance to the next, at the prices that its backtest deals at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from grid.panels.table import PanelDefinition
from miner.stats.arrays import Floats, Integers
from miner.targets.dealing import Settlement, Ticket, entry_rows, last_weekday, no_moves
from miner.targets.interface import Order, Rows
from miner.targets.panels.outcomes import PanelOutcomes
from miner.targets.panels.presentation import PanelPresentation


@dataclass(frozen=True)
class PanelDealing:
    outcomes: PanelOutcomes
    presentation: PanelPresentation

    @property
    def definition(self) -> PanelDefinition:
        return self.outcomes.definition

    @property
    def venues(self) -> list[Self]:
        return [self]

    def tickets(self, rows: Rows, orders: Sequence[Order], deviation: float) -> list[Ticket]:
        if not orders:
            return []
        assert rows.unit_cost is not None
        coming = self.presentation.later_starts(2 * rows.horizon)
        until = int(coming[coming >= rows.start[0]][rows.horizon])
        return [
            Ticket(self, until, 1 / len(orders), order.instrument, float(rows.unit_cost[order.row])) for order in orders
        ]

    def moves(self) -> tuple[Integers, Floats]:
        return no_moves()

    def settle(self, orders: pl.DataFrame) -> Settlement:
        universe = self.outcomes.universe
        places = {name: place for place, name in enumerate(universe.tickers)}
        ticker = orders["item"].replace_strict(places, default=-1, return_dtype=pl.Int64).to_numpy()
        entry, horizon = entry_rows(universe.starts, orders["act_by"].to_numpy()), orders["horizon"].to_numpy()
        which = np.flatnonzero((ticker >= 0) & (entry > 0) & (entry + horizon < len(universe.starts)))
        ticker, entry, horizon, sign = ticker[which], entry[which], horizon[which], orders["sign"].to_numpy()[which]

        move, funding = np.zeros((2, len(which)))
        for bars in np.unique(horizon).tolist():
            move[horizon == bars] = universe.returns(entry[horizon == bars], ticker[horizon == bars], bars)
        if (paid := universe.funding) is not None:
            funding = paid[entry + horizon, ticker] - paid[entry, ticker]
        entered, exited = universe.starts[entry], universe.starts[entry + horizon]
        if self.definition.cadence == "monthly" and not universe.has_opens:
            # It is dealt at the last close of the month before.
            entered, exited = last_weekday(entered - 1), last_weekday(exited - 1)
        return Settlement(which, entered, exited, sign * move, 1 + move, sign * funding)
