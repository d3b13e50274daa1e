"""Trading a price: the mean of the last signals, scaled by trailing volatility."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from grid.timeline import Times
from miner.stats.arrays import Floats, Integers
from miner.stats.performance import alpha, share_as_good
from miner.targets.interface import (
    Baseline,
    Obstacle,
    Payoffs,
    Rows,
    periods_a_year,
)
from miner.targets.prices.accounts import a_row_late, accounts, held_rows, holding_and_shifts
from miner.targets.prices.outcomes import PriceOutcomes
from miner.targets.prices.unearned import Unearned, unearned_parts


@dataclass(frozen=True)
class PriceTrading:
    outcomes: PriceOutcomes
    cost_inputs: frozenset[str] = frozenset()

    def payoffs(self, rows: Rows, signal: Floats) -> Payoffs:
        outcomes, unit_cost = self.outcomes, self._unit_cost
        start, position, gross, cost, drift, trades = accounts(
            signal, rows.horizon, rows.place, outcomes.struck, self._leverage, outcomes.step, unit_cost or 0.0
        )
        return Payoffs(
            start=start,
            gross=gross,
            cost=None if unit_cost is None else cost,
            exposure=position[None],
            drift=np.array([drift]),
            per_year=self._per_year,
            trades=trades,
        )

    def delayed(self, rows: Rows, signal: Floats) -> Payoffs:
        return self.payoffs(rows, a_row_late(signal))

    def baselines(self, rows: Rows, signal: Floats, payoffs: Payoffs, random_p: float) -> list[Baseline]:
        holding, earned = holding_and_shifts(signal, rows.horizon, rows.place, self._leverage, self.outcomes.step)
        return [
            Baseline("holding the target", alpha(payoffs.net, holding) * payoffs.per_year),
            Baseline("random timing", 1 - share_as_good(earned), 1 - random_p),
        ]

    def obstacles(self, rows: Rows, signal: Floats, known_at: Times) -> list[Obstacle]:
        if whatever_the_rule := [*self.outcomes.obstacles, *self.outcomes.kind.obstacles]:
            return whatever_the_rule
        if not self._unearned:
            return []
        place, held = held_rows(signal, rows.horizon, rows.place, self._leverage, self.outcomes.step)
        positions = np.full(len(self.outcomes.price), np.nan)
        positions[place] = held * self._leverage[place]
        moved, lags = self.outcomes.moved, self.outcomes.method.payoff_lags
        moves = self.outcomes.step[moved]
        return [part.obstacle for part in self._unearned if part.explains(positions[moved], moves, lags)]

    def holding(self, payoffs: Payoffs) -> tuple[Integers, Floats]:
        """What holding the target earns, scaled by volatility as the rule is."""
        place = np.searchsorted(self.outcomes.struck, payoffs.start)
        return place, self._leverage[place] * self.outcomes.step[place]

    def leverage_at(self, times: Times) -> Floats:
        """From the prices that were out before each time; NaN until there are enough."""
        prices_out = np.searchsorted(np.maximum.accumulate(self.outcomes.known_at), times)
        long_ago = times - 2 * self.outcomes.method.longest_gap
        # A price that came out only after a long wait, or when we first saw it, was on the screen of whoever traded it.
        prices_out = np.maximum(prices_out, np.searchsorted(self.outcomes.struck, long_ago))
        return self.outcomes.method.risk_a_row / np.append(np.nan, self._volatility)[prices_out]

    @cached_property
    def _leverage(self) -> Floats:
        return self.leverage_at(self.outcomes.struck)

    @cached_property
    def _volatility(self) -> Floats:
        """Once each price is out: an exponentially weighted deviation, at least half its own median so far."""
        squares = pl.Series(np.append(np.nan, self.outcomes.step[:-1]) ** 2, nan_to_null=True)
        decay, warm_up = self.outcomes.method.volatility_decay, self.outcomes.method.volatility_warm_up
        weighted = squares.ewm_mean(alpha=1 - decay, min_samples=warm_up, ignore_nulls=True)
        deviation = weighted.sqrt().fill_null(strategy="forward")
        moving = deviation.set(deviation == 0, None)
        floor = moving.rolling_median(len(squares), min_samples=1) / 2
        return np.maximum(deviation.to_numpy(), floor.to_numpy())

    @cached_property
    def _per_year(self) -> float:
        return periods_a_year(self.outcomes.periods)

    @property
    def _unit_cost(self) -> float | None:
        cost = self.outcomes.definition.stated_cost
        return None if cost is None else cost * self.outcomes.kind.cost_unit

    @cached_property
    def _unearned(self) -> list[Unearned]:
        is_traded = self.outcomes.definition.stated_cost is not None
        return unearned_parts(self.outcomes.inspected) if is_traded and self.outcomes.inspected else []
