"""What is known of a series' revisions: what the study declares, and what the store holds."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from grid.layout import FeatureSeries
from grid.specs import Grid
from grid.timeline import DAY, microseconds
from miner.run import Run
from miner.vocabulary import TOLERATED_CHANGES
from sources.store.catalog import Holding
from sources.store.vintages import KEY, is_first_of

STRETCH = 2 * 365 * DAY
"""Vintages are looked for in stretches of about this length. A series that is revised at all is revised in each."""
FEWEST_STRETCHES = 3


@dataclass(frozen=True)
class Revisions:
    feed: str
    declared: bool | None
    share_revised: float
    """Of its dates, those that have changed since they were ingested."""
    sighted: bool
    """It is dated by our first sighting, and so holds only what we saw at the time."""
    vintage_coverage: float | None
    """The share of the tested span in which the publisher's revisions are on file; None if none are."""


def revisions_of(run: Run, series: FeatureSeries, tested_from: int) -> list[Revisions]:
    """One for each of its inputs."""
    found = []
    for holding in run.grid.holdings_of(series):
        feed, coverage = holding.name, None
        if holding.has_vintages:
            vintages = run.workspace.store.vintages(holding, next(iter(holding.files)), as_of=run.as_of)
            coverage = vintage_coverage(vintages, tested_from)
        declared, sighted = series.input_is_revised(feed), is_sighted(run.grid, feed)
        found.append(Revisions(feed, declared, share_revised(holding), sighted, coverage))
    return found


def share_revised(holding: Holding) -> float:
    return holding.revised_dates / max(holding.dates, 1)


def is_sighted(grid: Grid, feed: str) -> bool:
    return any(each.timing.first_seen for each in grid.layout.feeds if each.name == feed)


def open_to_revision(grid: Grid) -> set[str]:
    """The series that fail `revisions` whatever is found in them, for an input with nothing to vouch for its past."""
    sighted = {feed.name for feed in grid.layout.feeds if feed.timing.first_seen}
    return {
        name
        for name, series in grid.features.items()
        for holding in grid.holdings_of(series)
        if not (series.input_is_revised(holding.name) is False or holding.has_vintages or holding.name in sighted)
    }


def vintage_coverage(vintages: pl.DataFrame, tested_from: int) -> float:
    """Revisions count by when they came out: one late snapshot that revises every date covers only its own time."""
    known_at = microseconds(vintages["known_at"])
    is_revision = vintages.select(~is_first_of(*KEY)).to_series().to_numpy()
    last = int(known_at[~is_revision].max(initial=tested_from))
    if last <= tested_from:
        return 0.0
    edges = np.linspace(tested_from + 1, last, max((last - tested_from) // STRETCH, FEWEST_STRETCHES) + 1)
    new_dates, revised = (np.histogram(known_at[which], edges)[0] for which in (~is_revision, is_revision))
    return float(np.mean((revised > TOLERATED_CHANGES * new_dates) | (new_dates == 0)))
