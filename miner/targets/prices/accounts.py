"""From signals to positions and payoffs, compiled.

A signal belongs to the price at its place, and `leverage` and `step` have an entry for every price.
"""

import numpy as np

from grid.timeline import Times
from miner.stats.arrays import Floats, Integers, brief, compiled
from miner.stats.performance import earned_when_shifted


@compiled
def held_rows(
    signal: Floats, horizon: int, places: Integers, leverage: Floats, step: Floats
) -> tuple[Integers, Floats]:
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
        live += places[row] - last_signal < horizon and not np.isnan(leverage[places[row]] * step[places[row]])
    return place[:live], sums[:live]


@compiled
def accounts(
    signal: Floats, horizon: int, places: Integers, struck: Times, leverage: Floats, step: Floats, unit_cost: float
) -> tuple[Times, Floats, Floats, Floats, float, int]:
    """Each row's start, position, gross payoff and cost; the mean step; and the number of trades."""
    place, held = held_rows(signal, horizon, places, leverage, step)
    rows = len(place)
    start, position, gross, cost = np.empty(rows, np.int64), np.empty(rows), np.empty(rows), np.empty(rows)
    before = steps = 0.0
    for row in range(rows):
        at = np.uint64(place[row])
        now = held[row] * leverage[at]
        start[row], position[row], gross[row], cost[row] = struck[at], now, now * step[at], abs(now - before)
        cost[row] *= unit_cost
        before, steps = now, steps + step[at]
    return start, position, gross, cost, steps / max(rows, 1), _count_trades(signal)


@compiled
def holding_and_shifts(
    signal: Floats, horizon: int, places: Integers, leverage: Floats, step: Floats
) -> tuple[Floats, Floats]:
    """What a full long position earns in each row, and what the rule's positions earn when shifted in time."""
    place, held = held_rows(signal, horizon, places, leverage, step)
    holding = np.empty(len(place))
    for row in range(len(place)):
        holding[row] = leverage[place[row]] * step[place[row]]
    return holding, earned_when_shifted(held, holding, len(holding))


@brief
def _count_trades(signal: Floats) -> int:
    """Entering a side is one, leaving it is one, and turning round is both."""
    trades = before = 0
    for row in range(len(signal)):
        side = int(signal[row] > 0) - int(signal[row] < 0)
        trades, before = trades + abs(side - before), side
    return trades


@brief
def a_row_late(signal: Floats) -> Floats:
    late = np.full(len(signal), np.nan)
    for row in range(1, len(signal)):
        late[row] = signal[row - 1]
    return late
