"""How many clusters the payoffs of some specs on one target make."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grid.specs import specs_in
from grid.timeline import Times
from miner.search.rule import Rule
from miner.search.subject import Subject
from miner.stats.arrays import Floats, centred, compiled, dot
from miner.stats.clusters import count_clusters
from miner.targets.interface import Payoffs


def count_on_one_target(subject: Subject, specs: pl.DataFrame) -> int:
    """`specs` have their `rho`, which gives each rule its direction."""
    periods = subject.explored.target.periods
    lines = np.zeros((specs.height, len(periods)), np.float32)
    for line, payoffs in zip(lines, _payoffs_of_each(subject, specs), strict=True):
        _fill_standardised(line, periods, payoffs.start, payoffs.excess())
    return count_clusters(lines @ lines.T)


def _payoffs_of_each(subject: Subject, specs: pl.DataFrame) -> Iterator[Payoffs]:
    """On one calendar, the transforms of a series share what each row reads, and the horizons share the signal."""
    trading, ordered = subject.explored.target.trading, specs.sort("series", "lag", "transform", "horizon")
    entries_of = signal_of = None
    for spec, rho in zip(specs_in(ordered), ordered["rho"], strict=True):
        feature, rows = subject.features[spec.series], subject.explored.rows(spec.horizon)
        if (reading := (spec.series, spec.lag, len(rows))) != entries_of:
            entries_of, entries = reading, feature.entries(rows, spec.lag)
        if (reading, spec.transform) != signal_of:
            values = feature.values_at(rows, entries, feature.number_of(spec.transform))
            rule = Rule.fit(values[~np.isnan(values)], rows, 1, subject.method)
            signal_of, signal = (reading, spec.transform), rule.signal(values, rows)
        yield trading.payoffs(rows, signal if rho >= 0 else -signal)


@compiled
def _fill_standardised(line: NDArray[np.float32], periods: Times, start: Times, excess: Floats) -> None:
    """Centred and of length 1, each in the period in which it starts, so that a product of lines is a correlation."""
    apart = centred(excess)
    length, period = np.sqrt(dot(apart, apart)), 0
    scale = 1 / length if length else 0.0
    for row in range(len(start)):
        while period + 1 < len(periods) and periods[period + 1] <= start[row]:
            period += 1
        line[period] = apart[row] * scale
