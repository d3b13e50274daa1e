"""Trading a price: the mean of the last signals, scaled by trailing volatility."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from grid.timeline import Times
from miner.stats.arrays import Floats, Integers, brief, compiled
from miner.stats.performance import alpha, random_timing_p
from miner.targets.interface import (
    Baseline,
    Obstacle,
    Payoffs,
    Rows,
    periods_a_year,
)
from miner.targets.prices.outcomes import PriceOutcomes
from miner.targets.prices.unearned import Unearned, unearned_parts


@dataclass(frozen=True)
class PriceTrading:
    outcomes: PriceOutcomes
    cost_inputs: frozenset[str] = frozenset()

    def payoffs(self, rows: Rows, signal: Floats) -> Payoffs:
        outcomes, unit_cost = self.outcomes, self._unit_cost
        start, position, gross, cost, drift = _accounts(
            *self._held(rows, signal), outcomes.struck, self._leverage, outcomes.step, unit_cost or 0.0
        )
        return Payoffs(
            start=start,
            gross=gross,
            cost=None if unit_cost is None else cost,
            exposure=position[None],
            drift=np.array([drift]),
            per_year=self._per_year,
            trades=_count_trades(signal),
        )

    def delayed(self, rows: Rows, signal: Floats) -> Payoffs:
        return self.payoffs(rows, _a_row_late(signal))

    def baselines(self, rows: Rows, signal: Floats, payoffs: Payoffs, random_p: float) -> list[Baseline]:
        place, held = self._held(rows, signal)
        holding = self._holding[place]
        by_chance = random_timing_p(held, holding)
        return [
            Baseline("holding the target", alpha(payoffs.net, holding) * payoffs.per_year),
            Baseline("random timing", 1 - by_chance, 1 - random_p),
        ]

    def obstacles(self, rows: Rows, signal: Floats, known_at: Times) -> list[Obstacle]:
        if whatever_the_rule := [*self.outcomes.obstacles, *self.outcomes.kind.obstacles]:
            return whatever_the_rule
        if not self._unearned:
            return []
        place, held = self._held(rows, signal)
        positions = np.full(len(self.outcomes.price), np.nan)
        positions[place] = held * self._leverage[place]
        moved, lags = self.outcomes.moved, self.outcomes.method.payoff_lags
        moves = self.outcomes.step[moved]
        return [part.obstacle for part in self._unearned if part.explains(positions[moved], moves, lags)]

    def holding(self, payoffs: Payoffs) -> tuple[Integers, Floats]:
        """What holding the target earns, scaled by volatility as the rule is."""
        place = np.searchsorted(self.outcomes.struck, payoffs.start)
        return place, self._holding[place]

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
    def _holding(self) -> Floats:
        """What a full long position earns in each row; NaN where none can be taken."""
        return self._leverage * self.outcomes.step

    @cached_property
    def _per_year(self) -> float:
        return periods_a_year(self.outcomes.periods)

    def _held(self, rows: Rows, signal: Floats) -> tuple[Integers, Floats]:
        return _mean_of_the_last(signal, rows.horizon, rows.place, self._holding)

    @property
    def _unit_cost(self) -> float | None:
        cost = self.outcomes.definition.stated_cost
        return None if cost is None else cost * self.outcomes.kind.cost_unit

    @cached_property
    def _unearned(self) -> list[Unearned]:
        is_traded = self.outcomes.definition.stated_cost is not None
        return unearned_parts(self.outcomes.inspected) if is_traded and self.outcomes.inspected else []


@compiled
def _mean_of_the_last(signal: Floats, horizon: int, places: Integers, holding: Floats) -> tuple[Integers, Floats]:
    """The rows that earn a payoff, and the mean of the last h signals on each."""
    assert len(signal) == len(places)
    # Each is summed afresh, since a running sum would leave a trace of a position where there is none.
    shares, sums = np.zeros(horizon + len(signal)), np.zeros(len(signal))
    for row in range(len(signal)):
        shares[horizon + row] = 0.0 if np.isnan(signal[row]) else signal[row] / horizon
    for back in range(horizon):
        earlier = shares[horizon - back :]
        for row in range(len(signal)):
            sums[row] += earlier[row]
    place, live, last_signal = np.empty(len(signal), np.int64), 0, -horizon
    for row in range(len(signal)):
        if not np.isnan(signal[row]):
            last_signal = places[row]
        place[live], sums[live] = places[row], sums[row]
        live += places[row] - last_signal < horizon and not np.isnan(holding[places[row]])
    return place[:live], sums[:live]


@brief
def _accounts(
    place: Integers, held: Floats, struck: Times, leverage: Floats, step: Floats, unit_cost: float
) -> tuple[Times, Floats, Floats, Floats, float]:
    """Each row's start, position, gross payoff and cost; and the mean step."""
    rows = len(place)
    start, position, gross, cost = np.empty(rows, np.int64), np.empty(rows), np.empty(rows), np.empty(rows)
    before = steps = 0.0
    for row in range(rows):
        at = np.uint64(place[row])
        now = held[row] * leverage[at]
        start[row], position[row], gross[row], cost[row] = struck[at], now, now * step[at], abs(now - before)
        cost[row] *= unit_cost
        before, steps = now, steps + step[at]
    return start, position, gross, cost, steps / max(rows, 1)


@brief
def _count_trades(signal: Floats) -> int:
    """Entering a side is one, leaving it is one, and turning round is both."""
    trades = before = 0
    for row in range(len(signal)):
        side = int(signal[row] > 0) - int(signal[row] < 0)
        trades, before = trades + abs(side - before), side
    return trades


@brief
def _a_row_late(signal: Floats) -> Floats:
    late = np.full(len(signal), np.nan)
    for row in range(1, len(signal)):
        late[row] = signal[row - 1]
    return late
