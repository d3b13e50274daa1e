"""The screen: Spearman on rows that do not overlap, and Benjamini-Hochberg within each target × horizon family."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from miner.search.features import FeatureReadings
from miner.search.subject import Subject
from miner.stats import placebo
from miner.stats.arrays import Integers, Mask, run_bounds
from miner.stats.false_discovery import q_values
from miner.stats.spearman import Correlations
from miner.targets.interface import Rows
from miner.vocabulary import STATUSES

TOO_SHORT, CONSTANT, SCREENED_OUT, SURVIVOR = range(len(STATUSES))


@dataclass(frozen=True)
class FamilyPast:
    tested: Mask
    """Which of the family's present specs were ever tested."""
    withdrawn: int
    """How many were tested and are not in this study. They count with p = 1."""


@dataclass(frozen=True)
class Screened:
    specs: pl.DataFrame
    """In the grid's order: `status`, `n`, `rho`, `p`, `q`, `family_size` and `dropped_windows`."""
    placebo: Integers
    """Survivors in each draw of flipped outcomes."""


def screen(subject: Subject, families: Mapping[int, FamilyPast], with_placebo: bool = True) -> Screened:
    each = [_screen_family(subject, horizon, past, with_placebo) for horizon, past in families.items()]
    return Screened(pl.concat(family.specs for family in each), np.sum([family.placebo for family in each], axis=0))


def _screen_family(subject: Subject, horizon: int, past: FamilyPast, with_placebo: bool) -> Screened:
    protocol = subject.definition.protocol
    every_row = subject.explored.rows(horizon)
    rows = every_row[every_row.screened()]
    bounds = run_bounds(rows.period)
    period_starts = rows.start[bounds[:-1]]
    blocks, block = np.unique(period_starts // subject.target.cadence.placebo_block, return_inverse=True)
    found = correlate(subject, rows, np.repeat(block, np.diff(bounds)), len(blocks) if with_placebo else 0)

    long_enough = found.n >= protocol.min_rows
    tested = long_enough & ~np.isnan(found.rho)
    family_size = int((tested | past.tested).sum()) + past.withdrawn
    kept = found[tested]
    variance = rows.ranking.variance(kept)
    rho, p, q = np.full((3, len(tested)), np.nan)
    rho[tested], p[tested] = kept.rho, variance.p_values(kept.rho)
    q[tested] = q_values(p[tested], family_size)

    counts = np.zeros(placebo.DRAWS if with_placebo else 0, np.int64)
    if with_placebo and tested.any():
        block_sums = placebo.without_effects(kept, variance, survives=q[tested] < protocol.q)
        counts = placebo.survivors_per_draw(placebo.flips_for(blocks), block_sums, variance, family_size, protocol.q)

    finished = every_row.period <= every_row.period.max(initial=0) - every_row.overlap + 1
    status = np.select([q < protocol.q, tested, long_enough], [SURVIVOR, SCREENED_OUT, CONSTANT], TOO_SHORT)
    table = pl.DataFrame(
        {
            "status": pl.Series(STATUSES).gather(status),
            "n": found.n,
            "rho": rho,
            "p": p,
            "q": q,
            "family_size": np.full(len(tested), family_size),
            "dropped_windows": np.full(len(tested), np.isnan(every_row.outcome[finished]).sum()),
        },
        nan_to_null=True,
    )
    return Screened(table, counts)


def correlate(subject: Subject, rows: Rows, block: Integers, blocks: int) -> Correlations:
    """Every spec of one family, by series, then transform, then lag."""
    lags, features = subject.definition.lags, subject.features.values()
    sizes = [len(feature.definition.transforms) * len(lags) for feature in features]
    found = Correlations.empty(sum(sizes), blocks)
    series = (
        (FeatureReadings(feature, rows, lags), found[end - size : end])
        for feature, end, size in zip(features, np.cumsum(sizes), sizes, strict=True)
    )
    rows.ranking.correlate(rows, block, series)
    return found
