"""The vintage store: every version of every value, and what was known when.

Rows are only ever added. Files are named by their content and the catalog is swapped last, so an ingest happens
whole or not at all.
"""

import hashlib
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import polars as pl

from sources.catalog import CATALOG, Catalog, Holding
from sources.parquet import read_table, write_atomically
from sources.schema import FLAG, NUMBER, OPTIONAL_TIME, TEXT, TIME, Column, Table

KEY = ["entity", "observed_at"]
BASIS = pl.Enum(["publisher", "rule", "first_seen"])

VINTAGES = Table(
    "vintages",
    {
        "entity": TEXT,
        "observed_at": TIME,
        "known_at": TIME,
        "value": NUMBER,
        "basis": Column(BASIS),
        # What `known_at` is derived from, so that it can be derived again when a clock or delay is corrected.
        "stamp": OPTIONAL_TIME,
        "from_publisher": FLAG,
        "seen_at": TIME,
        "late": FLAG,
        # When the row entered the store, and when a restatement took it out of use.
        "stored_at": TIME,
        "withdrawn_at": OPTIONAL_TIME,
    },
    {
        "nothing is known before its stamp": pl.col("known_at") >= pl.col("stamp"),
        "a late value is not known before it was seen": ~pl.col("late") | (pl.col("known_at") >= pl.col("seen_at")),
    },
)


def latest(vintages: pl.DataFrame) -> pl.DataFrame:
    """The last version of each date, from rows in the store's order."""
    return vintages.filter(pl.any_horizontal(pl.col(KEY).ne_missing(pl.col(KEY).shift(-1))))


def file_name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:24]}.parquet"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._catalog_path = folder / "catalog.parquet"
        self._values = folder / "values"

    def catalog(self) -> Catalog:
        return Catalog.from_table(read_table(self._catalog_path)) if self._catalog_path.exists() else Catalog()

    def history(self, holding: Holding, field: str = "value", columns: list[str] | None = None) -> pl.DataFrame:
        """Every row ever stored, withdrawn ones too."""
        if field not in holding.files:
            return VINTAGES.frame().select(columns or pl.all())
        return read_table(self._values / holding.files[field], columns)

    def vintages(
        self,
        holding: Holding,
        field: str = "value",
        *,
        as_of: datetime | None = None,
        stored_by: datetime | None = None,
    ) -> pl.DataFrame:
        """All versions known by `as_of`, ordered by entity, date and `known_at`.

        `stored_by` reads the store as it stood then, before later back-fills and restatements.
        """
        columns = [*KEY, "known_at", "value", "basis"]
        rows = self.history(holding, field, [*columns, "withdrawn_at", *(["stored_at"] if stored_by else [])])
        wanted = pl.col("withdrawn_at").is_null()
        if stored_by:
            wanted = (wanted | (pl.col("withdrawn_at") > stored_by)) & (pl.col("stored_at") <= stored_by)
        if as_of:
            wanted &= pl.col("known_at") <= as_of
        return rows.filter(wanted).select(columns)

    def commit(self, catalog: Catalog, contents: Mapping[str, bytes]) -> None:
        # The files of the outgoing catalog stay until the next commit, for readers that hold it now.
        in_use = {name for c in (catalog, self.catalog()) for holding in c.holdings for name in holding.files.values()}
        for name, content in contents.items():
            if name in in_use and not (self._values / name).exists():
                write_atomically(self._values / name, content)
        write_atomically(self._catalog_path, CATALOG.serialise(catalog.to_table()))
        for path in self._values.glob("*"):
            if path.name not in in_use:
                path.unlink()
