"""Days on which a panel's names fall on a schedule, as prices that are not adjusted for their payouts do.

One name has too few such days to be sure of. But chance lifts a name on a schedule as often as it lowers one, and a
payout only lowers it, so the names are counted together.
"""

from collections.abc import Iterator

import numpy as np

from miner.stats.arrays import Floats, Integers, Mask
from miner.stats.bursts import covariation_by_lead
from miner.targets.prices.jumps import LARGE_JUMP, SURE_T, SUSPECT_T, schedules, t_where_large

CYCLES = range(5, 131)
"""In bars: from a week to half a year."""


def falls_on_a_schedule(days: Integers, moves: Floats) -> Floats:
    """That part of each move, beyond the market. `moves` has a row for each day and a column for each name."""
    row, name = np.nonzero(~np.isnan(moves))
    relative, scaled = np.zeros(moves.shape), np.zeros(moves.shape)
    market = np.bincount(row, moves[row, name])[row] / np.bincount(row)[row]
    relative[row, name] = moves[row, name] - market
    deviation = np.sqrt(np.bincount(name, relative[row, name] ** 2)[name] / np.bincount(name)[name])
    scaled[row, name] = relative[row, name] / np.where(deviation > 0, deviation, 1)

    is_fall = np.zeros(moves.shape, np.bool_)
    for slots in _slots(days, scaled):
        is_fall[row, name] |= _in_a_falling_slot(name * (slots.max() + 1) + slots[row], scaled[row, name])
    return np.where(is_fall, relative, 0.0)


def _slots(days: Integers, scaled: Floats) -> Iterator[Integers]:
    """Those of the calendar, and of the one count of bars after which moves are most alike."""
    for slots, _ in schedules(days):
        yield slots
    by_lead = covariation_by_lead(scaled, scaled)
    echoes = {cycle: by_lead[cycle::cycle] for cycle in CYCLES if cycle < len(by_lead)}
    if echoes:
        yield np.arange(len(days)) % max(echoes, key=lambda cycle: echoes[cycle].sum() / np.sqrt(len(echoes[cycle])))


def _in_a_falling_slot(slots: Integers, moves: Floats) -> Mask:
    """None is, unless far more slots fall than rise."""
    t = t_where_large(slots, moves, LARGE_JUMP)
    falling, rising = np.count_nonzero(t < -SUSPECT_T), np.count_nonzero(t > SUSPECT_T)
    is_sure = falling - rising > SURE_T * np.sqrt(falling + rising)
    found: Mask = (t[slots] < -SUSPECT_T) & is_sure
    return found
