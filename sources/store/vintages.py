"""The vintage store: every version of every value, and what was known when.

Rows are only ever added. Files are named by their content and the catalog is swapped last, so an ingest happens
whole or not at all.
"""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import polars as pl

from sources.errors import WorkspaceError
from sources.progress import Progress, counted_off
from sources.store.catalog import CATALOG, Catalog, Holding
from sources.store.parquet import STAGING_SUFFIX, content_hash, parse, write_atomically
from sources.store.schema import FLAG, NUMBER, OPTIONAL_TIME, TEXT, TIME, Column, Schema

STORE_CURE = "`miner restore FILE` puts it back from a backup; without one, `miner repair` reads its source again."
FILE_NAME = re.compile(r"[0-9a-f]{24}\.parquet")

KEY = ["entity", "observed_at"]
BASIS = pl.Enum(["publisher", "rule", "first_seen"])

VINTAGES = Schema(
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


IS_LIVE = pl.col("withdrawn_at").is_null()


def is_first_of(*columns: str) -> pl.Expr:
    """Of the neighbouring rows that agree in these columns."""
    return pl.any_horizontal(pl.col(columns).ne_missing(pl.col(columns).shift(1)))


def is_last_of(*columns: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(columns).ne_missing(pl.col(columns).shift(-1)))


def latest(vintages: pl.DataFrame) -> pl.DataFrame:
    """The last version of each date, from rows in the store's order."""
    return vintages.filter(is_last_of(*KEY))


def file_name(content: bytes) -> str:
    return f"{content_hash(content)[:24]}.parquet"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.catalog_path = folder / "catalog.parquet"
        self.values = folder / "values"

    def catalog(self) -> Catalog:
        if not self.catalog_path.exists():
            return Catalog()
        if (table := parse(self.catalog_path.read_bytes())) is None:
            raise WorkspaceError(f"{self.catalog_path} is damaged. Put it back from a backup.")
        return Catalog.from_table(table)

    def _content(self, name: str) -> bytes | None:
        """None unless it is what its name says."""
        path = self.values / name
        if path.is_file() and file_name(content := path.read_bytes()) == name:
            return content
        return None

    def fault_of(self, name: str) -> str | None:
        if self._content(name) is not None:
            return None
        return f"{self.values / name} is {'damaged' if (self.values / name).exists() else 'missing'}"

    def history(self, holding: Holding, field: str = "value", columns: list[str] | None = None) -> pl.DataFrame:
        """Every row ever stored, withdrawn ones too."""
        if field not in holding.files:
            return pl.DataFrame(schema={name: VINTAGES.dtypes[name] for name in columns or VINTAGES.dtypes})
        if (content := self._content(holding.files[field])) is None:
            raise WorkspaceError(f"{self.fault_of(holding.files[field])} ({holding.in_words()}). {STORE_CURE}")
        return pl.read_parquet(content, columns=columns)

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
        filtered_by = ["withdrawn_at", "stored_at"] if stored_by else ["withdrawn_at"]
        rows = self.history(holding, field, columns + filtered_by)
        wanted = IS_LIVE
        if stored_by:
            stored_by = max(stored_by, holding.rebuilt_at or stored_by)  # how it stood before a repair is gone
            wanted = (wanted | (pl.col("withdrawn_at") > stored_by)) & (pl.col("stored_at") <= stored_by)
        if as_of:
            wanted &= pl.col("known_at") <= as_of
        return rows.filter(wanted).select(columns)

    def commit(self, catalog: Catalog, contents: Mapping[str, bytes], progress: Progress = lambda _: None) -> None:
        # The files of the outgoing catalog stay until the next commit, for readers that hold it now.
        in_use = {name for c in (catalog, self.catalog()) for holding in c.holdings for name in holding.files.values()}
        for name, content in counted_off(contents.items(), progress, "Wrote {} files"):
            if name in in_use and self.fault_of(name):
                write_atomically(self.values / name, content)
        self._write_catalog(catalog)
        for path in self.values.glob("*"):
            is_ours = FILE_NAME.fullmatch(path.name) or path.name.endswith(STAGING_SUFFIX)
            if is_ours and path.name not in in_use and path.is_file():
                path.unlink()

    def _write_catalog(self, catalog: Catalog) -> None:
        write_atomically(self.catalog_path, CATALOG.serialise(catalog.to_table()))
