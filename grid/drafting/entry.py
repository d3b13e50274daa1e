"""One table of a drafted study, and the file that it comes from."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import polars as pl

from sources.errors import InputError
from sources.model import Model
from sources.source import Batch, Request, Source
from sources.tables import Table
from sources.tables.table import listed


@dataclass
class Entry:
    section: Literal["series", "games", "panels"]
    name: str
    keys: dict[str, Any]
    summary: str = "cannot be read yet"
    remarks: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    unsaid: list[str] = field(default_factory=list)
    """Lines for the user to fill in and uncomment."""


@dataclass(frozen=True)
class File:
    """A file or a pattern, as read."""

    path: Path
    stem: str
    keys: dict[str, Any]
    """Its `source`, its `path` from the study, and the keys that the user gave."""
    table: Table

    def keys_for(self, kind: type[Model]) -> dict[str, Any]:
        return {key: value for key, value in self.keys.items() if key == "source" or key in kind.allowed_keys()}

    def left_out(self, used: Collection[str], why: str) -> list[str]:
        others = [column for column in self.table.columns if column not in used]
        return [f"{self.table.name}: left out {listed(others, len(others))}; {why}"] if others else []

    def first_rows(self, kind: type[Source], entry: Entry) -> pl.DataFrame | None:
        """The main field as the ingest would read it. Its notes go to `entry`, and so does a refusal."""
        keys = {key: value for key, value in entry.keys.items() if key in kind.allowed_keys()}
        source = kind.model_validate(keys | {"path": self.path.absolute()})
        try:
            batches: list[Batch] = list(source.fetch(Request.first(datetime.now(UTC))))
        except InputError as error:
            entry.questions.append(str(error))
            return None
        entry.remarks += [note for batch in batches for note in batch.notes]
        return next((batch.rows for batch in batches if batch.rows.height), None)


def span_of(rows: pl.DataFrame) -> str:
    first, last = rows["observed_at"].sort().gather([0, -1])
    return f"from {first:%Y-%m-%d} to {last:%Y-%m-%d}"
