"""Whether an effect holds piece by piece: walking forward, and in each calendar third."""

from bisect import bisect_left
from itertools import pairwise

import numpy as np

from grid.timeline import Times
from miner.method import Method
from miner.search.figures import Stretch
from miner.search.rule import direction_of, signal_of
from miner.stats.arrays import Floats, Integers, brief, centred
from miner.targets.ranking.sample import Fold, Sample

FOLDS = 4


def walk_forward(sample: Sample, method: Method) -> list[Stretch]:
    """Each fold's mean outcome on the side taken, where a rule fitted on the past fired, less the fold's own mean."""
    rows, periods = sample.rows, sample.periods
    edges = [int(periods[int(edge)]) for edge in _evenly(0, len(periods) - 1, FOLDS + 1)]
    # The embargo: the rule learns only from periods whose every outcome was over before the fold began.
    folds = [
        Fold(_rows_over_before(rows.end, periods, rows.start[begin]), begin, end)
        for begin, end in pairwise(edges[1:])
        if begin < end
    ]
    correlations = sample.correlations([(0, fold.trained_on) for fold in folds])
    scores, has_few_values = sample.scores_in(folds, method.few_values)
    stretches = []
    for (_, begin, end), correlation, always_fires in zip(folds, correlations, has_few_values, strict=True):
        signal = signal_of(scores[begin:end], direction_of(correlation), method, always_fires=always_fires)
        fired, excess = _earned_where_fired(signal, sample.outcome[begin:end])
        stretches.append(Stretch(int(rows.start[begin]), int(rows.start[end - 1]), fired, excess))
    return stretches


def calendar_thirds(sample: Sample) -> list[Stretch]:
    start, firsts = sample.rows.start, sample.periods[:-1]
    if not len(firsts):
        return []
    times = _evenly(int(start[0]), int(start[firsts[-1]]), 3)
    inner = [int(sample.periods[bisect_left(firsts, time, key=start.item)]) for time in times[1:3]]
    thirds = list(pairwise([0, *inner, len(start)]))
    return [
        Stretch(int(first), int(last), end - begin, rho)
        for (first, last), (begin, end), rho in zip(pairwise(times), thirds, sample.correlations(thirds), strict=True)
    ]


def _evenly(first: int, last: int, parts: int) -> list[float]:
    step = (last - first) / parts
    return [*(first + part * step for part in range(parts)), last]


@brief
def _rows_over_before(end: Times, periods: Integers, time: int) -> int:
    """How many rows there are before the first period in which one ends at or after this time."""
    for row in range(len(end)):
        if end[row] >= time:
            return int(periods[np.searchsorted(periods, row, side="right") - 1])
    return len(end)


@brief
def _earned_where_fired(signal: Floats, outcome: Floats) -> tuple[int, float]:
    fired, total, excess = 0, 0.0, centred(outcome)
    for row in range(len(signal)):
        side = int(signal[row] > 0) - int(signal[row] < 0)
        fired, total = fired + abs(side), total + side * excess[row]
    return fired, total / max(fired, 1)
