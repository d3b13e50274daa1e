"""Which stored history a fetch continues. A series is known by its values, whatever its name."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from sources.fetching import Feed
from sources.ingest.batches import newest_rows
from sources.ingest.staging import Staging
from sources.ingest.stand_ins import as_kin_of
from sources.source import Batch
from sources.store import identity, recovery
from sources.store.catalog import Catalog, Holding
from sources.store.identity import Lineup, Outline


class Recognition:
    def __init__(
        self, catalog: Catalog, staging: Staging, study: str, ids_in_use: set[str], restate: Collection[str]
    ) -> None:
        self._stored = list(catalog.holdings)
        self._ids_taken = {holding.id for holding in catalog.holdings}
        self._lineups: dict[frozenset[str], tuple[list[Holding], Lineup]] = {}
        self._staging = staging
        self._study = study
        self._ids_in_use = ids_in_use
        self._restate = restate

    def holding_for(self, feed: Feed, before: Holding | None, batches: dict[str, list[Batch]]) -> Holding:
        """The history that these batches continue: the name's own, a stored twin's, or none."""
        if before and before.origin == feed.origin and (before.files or not batches):
            return before
        if before and not batches and feed.is_source_of(before):
            return before
        if before and feed.is_stood_in_for(before):
            return as_kin_of(before, self.holding_for(feed, None, batches))
        if batches and (found := self._by_values(feed, before, batches)):
            return found
        if before and not before.files:
            return before
        series_id = identity.new_id(feed.name, self._ids_taken)
        self._ids_taken.add(series_id)
        self._ids_in_use.add(series_id)
        return Holding(self._study, feed.name, series_id, feed.origin)

    def _by_values(self, feed: Feed, before: Holding | None, batches: dict[str, list[Batch]]) -> Holding | None:
        newest = newest_rows(next(iter(batches.values())))
        outline = Outline.of(newest)
        may_be_reworked = self._may_be_reworked(feed, batches, newest)

        def is_reworked(stored: Holding) -> bool:
            return may_be_reworked and identity.is_reworked(outline, self._staging.outline(stored))

        def is_twin(stored: Holding) -> bool:
            if stored.lost:
                return recovery.is_lost_series(stored, newest)
            return identity.is_same(outline, self._staging.outline(stored)) and not is_reworked(stored)

        if before and before.files and not is_reworked(before):
            agree = identity.mostly_agree(outline, self._staging.outline(before))
            if agree or (agree is None and not feed.source.host):
                return before
        for other in self._likely_twins(outline, frozenset(batches)):
            if other.id not in self._ids_in_use and is_twin(other):
                self._ids_in_use.add(other.id)
                return replace(other, study=self._study, name=feed.name, replaced=False, cursor=None)
        return None

    def _likely_twins(self, outline: Outline, fields: frozenset[str]) -> list[Holding]:
        """In the catalog's order. A lost series has no values by which to rule it out."""
        if fields not in self._lineups:
            free = [each for each in self._stored if each.id not in self._ids_in_use and each.files.keys() == fields]
            self._lineups[fields] = free, Lineup([None if each.lost else self._staging.outline(each) for each in free])
        free, lineup = self._lineups[fields]
        return [free[place] for place in lineup.may_be_same(outline)]

    def _may_be_reworked(self, feed: Feed, batches: dict[str, list[Batch]], newest: pl.DataFrame) -> bool:
        """Whether other values mean another series. They do not where versions are expected, or a mend is announced."""
        is_stamped = any(batch.stamped_by == "publisher" for each in batches.values() for batch in each)
        expects_versions = feed.is_revised or feed.timing.first_seen or is_stamped or bool(feed.source.host)
        return not expects_versions and feed.name not in self._restate and "entity" not in newest
