"""How alike records are, on the periods that they share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from miner.stats.arrays import Integers
from miner.stats.best_of_many import RECORDS_AT_ONCE, Records


def cosines(some: Records, others: Records) -> tuple[Records, Records]:
    """For each pair: the cosine on the periods in which neither is NaN (0 if one is all zero), and their number."""
    mine = _Side.of(some)
    found, shared = np.zeros((2, len(some), len(others)), np.float32)
    for first in range(0, len(others), RECORDS_AT_ONCE):
        part = slice(first, first + RECORDS_AT_ONCE)
        theirs = _Side.of(others[part])
        lengths = np.sqrt(theirs.sums_where_present(mine.squares)) * np.sqrt(mine.sums_where_present(theirs.squares)).T
        np.divide(mine.values @ theirs.values.T, lengths, out=found[:, part], where=lengths > 0)
        shared[:, part] = theirs.sums_where_present(mine.is_present)
    return found, shared


@dataclass(frozen=True)
class _Side:
    values: Records
    squares: Records
    is_present: Records
    lifetimes: Records
    """The distinct rows of `is_present`. The variants of one sweep have few, which makes most products small."""
    lifetime_of: Integers

    @classmethod
    def of(cls, records: Records) -> Self:
        is_present = ~np.isnan(records)
        values = np.where(is_present, records, np.float32(0))
        first_with: dict[bytes, int] = {}
        alike = [
            first_with.setdefault(row.tobytes(), place) for place, row in enumerate(np.packbits(is_present, axis=1))
        ]
        distinct, lifetime_of = np.unique(np.array(alike, np.int64), return_inverse=True)
        weights = is_present.astype(np.float32)
        return cls(values, values * values, weights, weights[distinct], lifetime_of)

    def sums_where_present(self, terms: Records) -> Records:
        """Each row of `terms`, added up over the periods of each of these records."""
        return (terms @ self.lifetimes.T).take(self.lifetime_of, axis=1)
