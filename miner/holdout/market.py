"""The store as a run sees it: features and sealed targets, read as the inspection says, as far as they were known."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Self

import polars as pl

from grid.specs import Grid
from miner.holdout.sealed import Sealed
from miner.inspection.reading import inspected
from miner.inspection.remarks import Remark
from miner.inspection.stand_ins import remarks_on_a_stand_in
from miner.method import current_method
from miner.runner import in_threads
from miner.search.features import Feature, known_by
from miner.search.subject import Subject
from miner.targets.kinds import build_target
from sources.store.vintages import Store

MOST_ROWS_KEPT = 1_000_000
"""A larger field is read again when it is wanted again, since keeping several would set the run's peak memory."""


@dataclass(frozen=True)
class Market:
    grid: Grid
    features: dict[str, Feature]
    targets: dict[str, Sealed]
    remarks: Sequence[Remark] = ()

    @classmethod
    def load(
        cls,
        grid: Grid,
        store: Store,
        as_of: datetime,
        *,
        stored_by: datetime | None = None,
        only: tuple[Collection[str], Collection[str]] | None = None,
    ) -> Self:
        """`only` narrows it to some feature series and targets."""
        loaded: dict[tuple[str, str], pl.DataFrame] = {}
        feeds = {feed.name: feed for feed in grid.layout.feeds}
        remarks: dict[str, list[Remark]] = {}

        def read(feed: str, field: str) -> pl.DataFrame:
            if (rows := loaded.get((feed, field))) is None:
                rows = store.vintages(grid.holdings[feed], field, as_of=as_of, stored_by=stored_by)
                if field == "value":
                    stored = rows
                    rows, remarks[feed] = inspected(feeds[feed], grid.holdings[feed], stored)
                    remarks[feed] += remarks_on_a_stand_in(feeds[feed], grid.holdings[feed])
                    if rows is not stored:  # the inspection may have held some back
                        rows = rows.filter(pl.col("known_at") <= as_of)
                if rows.height <= MOST_ROWS_KEPT:
                    loaded[feed, field] = rows
            return rows

        until = cache(partial(known_by, read))
        features, targets = only or (grid.features, grid.targets)
        built = in_threads(Feature.build, {name: (grid.features[name], read, until) for name in features})
        definitions = {target.name: target for target in grid.layout.targets}
        sealed = {name: Sealed(build_target(definitions[name], read)) for name in targets}
        return cls(grid, built, sealed, [remark for feed in feeds for remark in remarks.get(feed, [])])

    def subject(self, target: str, cut: int) -> Subject:
        grid, definition = self.grid, self.grid.targets[target]
        features = {f.name: self.features[f.name] for f in grid.layout.pairs[target] if f.name in self.features}
        of_own_data = frozenset(name for name in features if grid.is_of_own_data(grid.features[name], definition))
        development = self.targets[target].development(cut)
        method = current_method(development.cadence)
        return Subject(definition, development, cut, features, of_own_data, method, self.remarks)


def inspect(market: Market, subjects: Mapping[str, Subject]) -> list[Remark]:
    """One remark for each series and check. A target's outcomes are inspected only as far as its cut."""
    of_targets = [remark for subject in subjects.values() for remark in subject.target_remarks]
    # A league's markets share one feed, and may each say the same of it.
    return list(dict.fromkeys([*market.remarks, *of_targets]))
