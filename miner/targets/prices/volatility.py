"""A price's realised volatility as a target. It is easy to foresee, so a feature is paid only for what it adds."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from miner.stats.arrays import Floats
from miner.stats.foresight import News
from miner.stats.volatility import realised, surprises
from miner.targets.interface import Confounders, Rows, calendar_controls
from miner.targets.news import news_of_a_price
from miner.targets.prices.target import PriceTarget


class VolatilityTarget(PriceTarget):
    def outcome_over(self, horizon: int) -> Floats:
        return realised(self.moves(1), horizon)

    @cached_property
    def step(self) -> Floats:
        """Any slow series follows volatility for years by chance, so the size of a move itself would pay it."""
        return surprises(self.moves(1), self.cadence.past_return_rows, self.method.volatility_decay)

    def controls(self, rows: Rows, *, own_past: bool) -> Confounders:
        controls = [calendar_controls(rows.start)]
        returns = np.nan_to_num(self.moves(1))
        for span in self.cadence.past_return_rows:
            up_to_each_row = realised(np.append(np.zeros(span), returns), span)
            controls.append(up_to_each_row[rows.place])
        return Confounders(np.vstack(controls))

    def is_own_past(self, made_of: frozenset[str], *, of_own_data: bool) -> bool:
        """Even a feature of its own prices must add to its past volatility."""
        return False

    def news(self, horizon: int, read: Callable[[Rows], Floats]) -> list[News]:
        """A series that is dated too early may know the coming returns, or only their size."""
        rows = self.rows(1)
        values = read(rows)
        of_returns = replace(rows, outcome=self.moves(1)[rows.place])
        of_sizes = replace(rows, outcome=self.step[rows.place] * self.cadence.risk_a_row)
        return news_of_a_price(of_returns, values, self.cadence) + news_of_a_price(of_sizes, values, self.cadence)
