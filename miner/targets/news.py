"""Laying a series' news beside a target's past and future, for the test of whether it knows the future."""

import math

import numpy as np

from miner.cadence import Cadence
from miner.stats.arrays import Floats, Integers, brief, compiled
from miner.stats.bursts import covariation_by_lead, lone_burst
from miner.stats.foresight import News
from miner.targets.interface import Rows

SHORTEST_SAMPLE_IN_SPANS = 10
LARGEST_LEVEL = 30.0
"""Of the logarithm of a price. The changes of a spread are no returns, and may add up to anything."""


def span_ends(cadence: Cadence, rows: int) -> list[int]:
    """Those that a sample of so many rows is long enough for."""
    return [end for end in cadence.leak_span_ends if end * SHORTEST_SAMPLE_IN_SPANS <= rows]


def news_of_a_price(rows: Rows, values: Floats, cadence: Cadence) -> list[News]:
    """`rows` have a horizon of one. A change is read as an amount, as a share of the price, and in proportion."""
    ends = span_ends(cadence, len(rows))
    if len(ends) < 2:
        return []
    reach = ends[-1]
    moves, level = _moves_and_level(rows.outcome)
    changed, changes = _changes(values, level)
    coming, past = _spans(level, changed, np.array(ends))
    period, news = rows.period[changed], []
    for change in changes:
        by_lead = covariation_by_lead(change[:, None], moves[:, None])
        news.append(News(period, change[changed], coming, past, reach, lone_burst(by_lead[:reach])))
    return news


@brief
def _moves_and_level(outcome: Floats) -> tuple[Floats, Floats]:
    """A missing move counts as flat. The level is the sum of those before each row, and of all."""
    moves, level = np.empty(len(outcome)), np.zeros(len(outcome) + 1)
    for row in range(len(outcome)):
        moves[row] = 0.0 if np.isnan(outcome[row]) else outcome[row]
        level[row + 1] = level[row] + moves[row]
    return moves, level


@compiled
def _changes(values: Floats, level: Floats) -> tuple[Integers, Floats]:
    """The rows at which it changes, and a line for each way to read a change. Elsewhere a line holds 0."""
    changed, count, is_positive = np.empty(len(values), np.int64), 0, True
    for value in values:
        is_positive &= not value <= 0
    changes = np.zeros((3 if is_positive else 2, len(values)))
    for row in range(1, len(values)):
        amount = values[row] - values[row - 1]
        if abs(amount) > 0:
            changed[count], count = row, count + 1
            changes[0, row] = amount
            changes[1, row] = amount / math.exp(min(max(level[row], -LARGEST_LEVEL), LARGEST_LEVEL))
            if is_positive:
                changes[2, row] = math.log(values[row]) - math.log(values[row - 1])
    return changed[:count], changes


@compiled
def _spans(level: Floats, rows: Integers, ends: Integers) -> tuple[Floats, Floats]:
    """The move over each span after each row, and before it. Rows beyond either end of the sample count as flat."""
    coming, past, last = np.empty((len(ends) - 1, len(rows))), np.empty((len(ends) - 1, len(rows))), len(level) - 1
    for span in range(len(ends) - 1):
        near, far = ends[span], ends[span + 1]
        for place, row in enumerate(rows):
            coming[span, place] = level[min(row + far, last)] - level[min(row + near, last)]
            past[span, place] = level[max(row - near, 0)] - level[max(row - far, 0)]
    return coming, past
