"""A study with made-up data, put through the real pipeline in a workspace that is thrown away."""

import tempfile
import typing
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
import polars as pl
from pydantic import PrivateAttr

from grid.layout import Layout, Read
from miner.ingestion import ingest
from miner.pipeline import mine
from miner.results.runs import Results
from miner.run import Options
from miner.workspace.home import Workspace
from sources.source import Batch, Request, Source
from sources.store.vintages import VINTAGES

Data = dict[str, dict[str, pl.DataFrame]]
"""By feed and field: `entity`, `observed_at`, `known_at` and `value`, in the store's order."""
Planted = tuple[str, str]
"""A feature series that truly predicts a target."""


def reader(data: Data) -> Read:
    """A field that a feed lacks, such as a market that a league does not offer, is empty."""
    nothing = VINTAGES.frame().select("entity", "observed_at", "known_at", "value", "basis")
    return lambda feed, name: data[feed].get(name, nothing)


class Recording(Source):
    """Plays back values that already have their `known_at`."""

    _fields: Mapping[str, pl.DataFrame] = PrivateAttr()

    @classmethod
    def of(cls, fields: Mapping[str, pl.DataFrame]) -> "Recording":
        recording = cls()
        recording._fields = fields
        return recording

    def fetch(self, request: Request) -> Iterator[Batch]:
        for name, rows in self._fields.items():
            yield Batch(rows.select("entity", "observed_at", "value", stamp="known_at"), name, "publisher")


@dataclass(frozen=True)
class World:
    name: str
    layout: Layout
    planted: Sequence[Planted] = ()
    written: str = "{}"
    data: Data = field(default_factory=dict)
    without_edges: Data = field(default_factory=dict)
    """The data of the same draw with nothing planted, if that was asked for."""

    @classmethod
    def of(cls, layout: Layout, data: Data, planted: Sequence[Planted] = ()) -> "World":
        feeds = [
            replace(feed, source=Recording.of(data[feed.name]), timing=replace(feed.timing, first_seen=False))
            for feed in layout.feeds
        ]
        # A target that waits for a read by hand could never be graded here, nor a panel that `survivorship` blocks.
        unblocked = {"holdout": "auto", "min_attrition": 0.0}
        # A world ends at the real cut, and needs a holdout of its own before that.
        targets = [
            replace(target, protocol=target.protocol.model_copy(update=unblocked), holdout_from=None)
            for target in layout.targets
        ]
        return cls("calibration", replace(layout, feeds=feeds, targets=targets), planted, data=data)

    @contextmanager
    def ingested(self) -> Iterator[Workspace]:
        with tempfile.TemporaryDirectory(prefix="miner-calibration-") as folder:
            workspace = Workspace(folder)
            ingest(self, workspace)
            yield workspace

    def mine(self, workspace: Workspace, as_of: datetime | None = None) -> Results:
        return mine(self, workspace, as_of, options=Options(presentation=False))


class Worlds(typing.Protocol):
    @property
    def edge_sizes(self) -> Sequence[float]: ...

    @property
    def edge_unit(self) -> str: ...

    def draw(self, random: np.random.Generator, edge: float) -> World: ...
