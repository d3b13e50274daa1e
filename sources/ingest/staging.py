"""The histories that an ingest will write, held in memory until it commits."""

import polars as pl

from sources.store.catalog import Holding
from sources.store.identity import Outline
from sources.store.kin.holdings import Shape, shape_of, stored_shape
from sources.store.parquet import to_bytes
from sources.store.vintages import IS_LIVE, VINTAGES, Store, file_name, latest

ROWS_CHECKED_AT_ONCE = 1_000_000


class Staging:
    """Its reads see the store as it will be."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.contents: dict[str, bytes] = {}
        self._unchecked: list[pl.DataFrame] = []
        self._outlines: dict[str, Outline] = {}
        self._shapes: dict[str, Shape] = {}

    def add(self, history: pl.DataFrame) -> str:
        """Returns the name of its file."""
        # Small series are checked against the schema together, since each call costs as much as many rows.
        self._unchecked.append(history)
        if sum(table.height for table in self._unchecked) > ROWS_CHECKED_AT_ONCE:
            self.check()
        content = to_bytes(history)
        stored_as = file_name(content)
        self.contents[stored_as] = content
        return stored_as

    def note_shape(self, stored_as: str, newest: pl.DataFrame) -> None:
        self._shapes[stored_as] = shape_of(newest)

    def check(self) -> None:
        if self._unchecked:
            VINTAGES.checked(pl.concat(self._unchecked))
            self._unchecked.clear()

    def live(self, holding: Holding, name: str) -> pl.DataFrame:
        """Every version that is not withdrawn."""
        content = self.contents.get(holding.files.get(name, ""))
        history = pl.read_parquet(content) if content else self.store.history(holding, name)
        return history.filter(IS_LIVE)

    def newest_of(self, holding: Holding, name: str) -> pl.DataFrame:
        return latest(self.live(holding, name))

    def outline(self, holding: Holding) -> Outline:
        name, stored_as = next(iter(holding.files.items()))
        if isinstance(shape := self._shapes.get(stored_as), Outline):
            return shape
        if stored_as not in self._outlines:
            self._outlines[stored_as] = Outline.of(latest(self.store.vintages(holding, name)))
        return self._outlines[stored_as]

    def shape(self, holding: Holding) -> Shape:
        stored_as = next(iter(holding.files.values()))
        return self._shapes.get(stored_as) or stored_shape(self.store, holding)
