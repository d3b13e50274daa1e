"""A feature series made ready for testing, and how a target's rows read it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
import polars as pl

from grid.layout import FeatureSeries, Read
from grid.specs import Spec
from grid.timeline import AsOfJoin, Timeline, Times
from grid.transforms.windows import last_before
from miner.stats.arrays import Codes, Floats, Integers, Mask, brief, compiled
from miner.stats.ranks import dense_codes
from miner.stats.spearman import Correlations, correlate_pooled
from miner.targets.interface import Ranking, Rows
from sources.source import UTC_TIME

NEVER = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Feature:
    definition: FeatureSeries
    timeline: Timeline
    causal: Mask
    """For each transform, whether it reads the same with the later half of the data taken away."""

    @classmethod
    def build(cls, definition: FeatureSeries, read: Read, until: Callable[[int], Read] | None = None) -> Self:
        """`until` is `known_by` for this `read`. Series that are handed the same one can share what they load."""
        timeline = definition.timeline(read)
        if not len(timeline.known_at):
            return cls(definition, timeline, np.ones(len(definition.transforms), np.bool_))
        cutoff = int(np.quantile(timeline.known_at, 0.5, method="lower"))
        truncated = definition.timeline(until(cutoff) if until else known_by(read, cutoff))
        return cls(definition, timeline, timeline.agrees_with(truncated, cutoff))

    @cached_property
    def _as_read(self) -> dict[type[Ranking], Timeline]:
        return {}

    @cached_property
    def _codes(self) -> dict[type[Ranking], Codes]:
        return {}

    def as_read(self, ranking: Ranking) -> Floats:
        """A line for each transform. Every target with that ranking shares it."""
        if type(ranking) not in self._as_read:
            self._as_read[type(ranking)] = ranking.as_read(self.timeline)
        return self._as_read[type(ranking)].values

    def codes(self, ranking: Ranking) -> Codes:
        if type(ranking) not in self._codes:
            self._codes[type(ranking)] = with_missing_column(self.as_read(ranking))
        return self._codes[type(ranking)]

    def number_of(self, transform: str) -> int:
        return list(self.definition.transforms).index(transform)

    def entries(self, rows: Rows, lag: int) -> list[Codes]:
        """For each leg, the entry that each row reads: the last known strictly before its start less the lag."""
        return [by_lag[0] for by_lag in self.entries_at_lags(rows, [lag])]

    def entries_at_lags(self, rows: Rows, lags: Sequence[int]) -> list[Codes]:
        """The same for several lags at once, with a line for each."""
        legs = rows.legs[self.timeline.keyed_by]
        return [last_before(*self.timeline.as_of_join(leg.names, leg.which, rows.start, lags)) for leg in legs]

    def values(self, rows: Rows, lag: int, transform: str) -> Floats:
        return self.values_at(rows, self.entries(rows, lag), self.number_of(transform))

    def read(self, rows: Rows, spec: Spec) -> tuple[Floats, Times]:
        """Each row's value, and when it came out."""
        entries = self.entries(rows, spec.lag)
        return self.values_at(rows, entries, self.number_of(spec.transform)), self.known_at(entries)

    def levels(self, rows: Rows, lag: int) -> Floats:
        """The series itself, as each row would read it."""
        assert self.timeline.levels is not None
        return self._over_legs(rows, self.entries(rows, lag), self.timeline.levels)

    @property
    def inputs(self) -> list["Feature"]:
        """Those of a formula that have any value. Only their `levels` can be read."""
        return [Feature(self.definition, line, self.causal) for line in self.timeline.inputs if len(line.known_at)]

    def values_at(self, rows: Rows, entries: list[Codes], transform: int) -> Floats:
        return self._over_legs(rows, entries, self.as_read(rows.ranking)[transform])

    def _over_legs(self, rows: Rows, entries: list[Codes], values: Floats) -> Floats:
        legs = zip(rows.legs[self.timeline.keyed_by], entries, strict=True)
        return reduce(np.add, [_values_of(values, entry, float(leg.sign)) for leg, entry in legs])

    def known_at(self, entries: list[Codes]) -> Times:
        """When the last of each row's inputs came out."""
        return reduce(np.maximum, [_times_of(self.timeline.known_at, entry) for entry in entries])

    def is_stale(self, as_of: int) -> bool:
        return bool(self.timeline.expires_at.max(initial=NEVER) < as_of)


def known_by(read: Read, time: int) -> Read:
    known = pl.col("known_at") <= pl.lit(time).cast(UTC_TIME)
    return lambda feed, field: read(feed, field).filter(known)


def with_missing_column(values: Floats) -> Codes:
    """Each row coded, and a last column of -1 for an entry of -1 to read."""
    codes = np.full((len(values), values.shape[1] + 1), -1, np.int32)
    for row, transform in enumerate(values):
        codes[row, :-1] = dense_codes(transform)
    return codes


@brief
def _values_of(values: Floats, entries: Codes, sign: float) -> Floats:
    taken = np.empty(len(entries))
    for row in range(len(entries)):
        taken[row] = sign * values[entries[row]] if entries[row] >= 0 else np.nan
    return taken


@brief
def _times_of(known_at: Times, entries: Codes) -> Times:
    taken = np.empty(len(entries), np.int64)
    for row in range(len(entries)):
        taken[row] = known_at[entries[row]] if entries[row] >= 0 else NEVER
    return taken


class FeatureReadings:
    """What some rows read of each transform of a series, at each lag."""

    def __init__(self, feature: Feature, rows: Rows, lags: Sequence[int]) -> None:
        self._feature, self._rows, self._lags = feature, rows, lags

    def each(self) -> Iterator[Floats]:
        by_lag = [list(legs) for legs in zip(*self._feature.entries_at_lags(self._rows, self._lags), strict=True)]
        for transform in range(len(self._feature.definition.transforms)):
            for entries in by_lag:
                yield self._feature.values_at(self._rows, entries, transform)

    def correlate_pooled(self, into: Correlations, block: Integers) -> None:
        rows, timeline = self._rows, self._feature.timeline
        legs, found = rows.legs[timeline.keyed_by], (into.n, into.rho, into.squares, into.block_sums)
        if len(legs) == 1 and legs[0].sign > 0:
            # Each row reads one value as it stands, so the series' own codes serve every target, horizon and lag.
            join = timeline.as_of_join(legs[0].names, legs[0].which, rows.start, self._lags)
            _join_and_correlate(self._feature.codes(rows.ranking), join, rows.outcome_codes, block, found)
        else:
            codes, each_row = with_missing_column(np.array(list(self.each()))), np.arange(len(rows), dtype=np.int32)
            correlate_pooled(codes, each_row[None], rows.outcome_codes, block, *found)


@compiled
def _join_and_correlate(codes: Codes, join: AsOfJoin, outcome: Codes, block: Integers, found: tuple[Any, ...]) -> None:
    """In one call, since on a short series the threads would otherwise spend their time waiting for each other."""
    correlate_pooled(codes, last_before(*join), outcome, block, *found)
