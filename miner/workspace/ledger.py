"""The ledger: append-only Parquet files, each holding the hash of the one before.

A file is called `<number>-<kind>-<start of its own hash>.parquet`. `HEAD` names the newest, and so does
`workspace.json`, so that losing the end of the chain, or all of it, shows too.
"""

import io
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import polars as pl

from miner.workspace.marker import FORMAT, Marker
from miner.workspace.version import code_version
from sources.errors import WorkspaceError
from sources.store.parquet import content_hash, to_bytes, write_atomically
from sources.store.schema import COUNT, TEXT, TIME, Column, Schema

LEDGER_CURE = (
    "Restore it from a backup, as `miner restore FILE` does. Nothing else holds the trials and reads that were spent."
)
NAME = re.compile(r"(\d{8})-([a-z_]+)-([0-9a-f]{32})\.parquet")
CLOCK_TIMES = ("recorded_at", "as_of", "stored_by")
"""The columns, of any kind of entry, that come from the machine's clock."""
FILES_BEFORE_CACHING = 8


def entry_kind(name: str, columns: dict[str, Column]) -> Schema:
    return Schema(name, columns | {"entry": COUNT, "recorded_at": TIME, "code": TEXT})


CLOCK_RESETS = entry_kind("clock", {"latest_time": TIME})
"""The clock was ahead: no earlier entry can be from later than this one."""


@dataclass(frozen=True)
class Entry:
    name: str
    number: int
    kind: str
    hash: str

    @classmethod
    def named(cls, name: str) -> Self | None:
        match = NAME.fullmatch(name)
        return cls(name, int(match[1]), match[2], match[3]) if match else None


def entries_in(folder: Path) -> list[Entry]:
    names = sorted(os.listdir(folder)) if folder.is_dir() else []  # noqa: PTH208
    return [entry for name in names if (entry := Entry.named(name))]


def _link_of(content: bytes) -> dict[str, str]:
    try:
        return pl.read_parquet_metadata(io.BytesIO(content))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        return {}


class Ledger:
    def __init__(self, folder: Path, cache: Path, marker: Path, *, writable: bool) -> None:
        self.folder, self._cache, self._marker_path, self._writable = folder, cache, marker, writable
        # These two are read first: a writer moves them only after the file that they name is there.
        self._marker = Marker.read(marker)
        head = folder / "HEAD"
        self._head = head.read_text("ascii", "replace").strip() if head.exists() else None
        self.entries = entries_in(folder)
        if self.entries and self.entries[-1].number != len(self.entries):
            self.entries = entries_in(folder)  # a listing may skip a file that is added while it is made
        self._tables: dict[str, pl.DataFrame] = {}

    def append(self, kind: Schema, rows: pl.DataFrame) -> int:
        """Write one entry and return its number. Only the coordinator, holding the workspace's lock, may."""
        assert self._writable
        self.announce_newest()  # a crash may have left HEAD one entry behind; it must never be two
        number, previous = len(self.entries) + 1, self.entries[-1].hash if self.entries else ""
        rows = rows.with_columns(
            entry=pl.lit(number, pl.Int64),
            recorded_at=pl.lit(datetime.now(UTC), TIME.dtype),
            code=pl.lit(code_version()),
        ).select(*kind.columns)
        link = {"entry": str(number), "kind": kind.name, "previous": previous, "format": str(FORMAT)}
        content = kind.serialise(rows, link)
        own_hash = content_hash(content)
        entry = Entry(f"{number:08d}-{kind.name}-{own_hash}.parquet", number, kind.name, own_hash)
        write_atomically(self.folder / entry.name, content)
        self.entries.append(entry)
        if kind is CLOCK_RESETS:
            self._tables.clear()
        elif kind.name in self._tables:
            self._tables[kind.name] = pl.concat([self._tables[kind.name], rows])
        self.announce_newest()
        return number

    def announce_newest(self) -> None:
        """Bring `HEAD` and `workspace.json` up to date."""
        newest = self.entries[-1].name if self.entries else None
        if newest and self._head != newest:
            write_atomically(self.folder / "HEAD", f"{newest}\n".encode())
            self._head = newest
        if (newest or self._marker) and self._marker != (marker := Marker(FORMAT, newest)):
            write_atomically(self._marker_path, marker.to_bytes())
            self._marker = marker

    def entries_of(self, kind: Schema) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == kind.name]

    def read(self, number: int) -> pl.DataFrame:
        if entry := next((entry for entry in self.entries if entry.number == number), None):
            return self._read(entry)
        raise WorkspaceError(f"{self.folder}: entry {number} was removed. {LEDGER_CURE}")

    def content(self, entry: Entry) -> bytes:
        content = (self.folder / entry.name).read_bytes()
        if content_hash(content) != entry.hash:
            raise WorkspaceError(f"{self.folder / entry.name} was edited. {LEDGER_CURE}")
        return content

    def _read(self, entry: Entry) -> pl.DataFrame:
        return pl.read_parquet(self.content(entry))

    def table(self, kind: Schema) -> pl.DataFrame:
        """Every row of one kind, oldest first."""
        if kind.name not in self._tables:
            self._tables[kind.name] = self._with_times_mended(self._gather(kind))
        return self._tables[kind.name]

    def _with_times_mended(self, table: pl.DataFrame) -> pl.DataFrame:
        for reset in self.entries_of(CLOCK_RESETS):
            times = pl.col(name for name in CLOCK_TIMES if name in table.schema)
            capped = times.clip(upper_bound=self._read(reset)["recorded_at"].item())
            table = table.with_columns(pl.when(pl.col("entry") < reset.number).then(capped).otherwise(times))
        return table

    def _gather(self, kind: Schema) -> pl.DataFrame:
        """Years of nightly entries are read from one joined copy, named after its last entry and its own hash."""
        entries = self.entries_of(kind)
        copies = list(self._cache.glob(f"*-{kind.name}-*.parquet"))
        held, parts = self._from_a_copy(entries, copies)
        parts += map(self._read, entries[held:])
        table = pl.concat([kind.frame(), *map(kind.conformed, parts)], rechunk=True)
        if self._writable and len(entries) - held >= FILES_BEFORE_CACHING:
            for copy in copies:
                copy.unlink()
            content = to_bytes(table)
            write_atomically(self._cache / f"{content_hash(content)}-{entries[-1].name}", content)
        return table

    @staticmethod
    def _from_a_copy(entries: list[Entry], copies: list[Path]) -> tuple[int, list[pl.DataFrame]]:
        """How many of the entries a whole copy holds, and their rows."""
        places = {entry.name: place for place, entry in enumerate(entries, 1)}
        for copy in copies:
            own_hash, _, last = copy.name.partition("-")
            with suppress(FileNotFoundError):  # a writer has just replaced it
                if last in places and content_hash(content := copy.read_bytes()) == own_hash:
                    return places[last], [pl.read_parquet(content)]
        return 0, []

    def holds(self, content: bytes) -> bool:
        own_hash = content_hash(content)
        return any(entry.hash == own_hash for entry in self.entries)

    def is_stranger(self, content: bytes) -> bool:
        """Whether it is an entry of another ledger, or from after this one's end. A damaged copy of ours is not."""
        link = _link_of(content)
        if not link.get("entry", "").isdecimal() or self.holds(content):
            return False
        numbers = {entry.hash: entry.number for entry in self.entries} | {"": 0}
        follows = numbers.get(link.get("previous", ""))
        return follows is None or follows == len(self.entries)

    def head_is_damaged(self) -> bool:
        if self._head is None:
            return len(self.entries) > 1
        return all(entry.name != self._head for entry in self.entries)

    def require_whole(self) -> None:
        """The quick check, by names alone. A ledger with a hole could hand out a holdout twice."""
        if problems := self._gaps():
            raise WorkspaceError(f"{self.folder}: {problems[0]}. {LEDGER_CURE}")

    def _gaps(self) -> list[str]:
        problems, expected, after = [], 1, "the start"
        for entry in self.entries:
            if entry.number > expected:
                problems.append(f"entry {expected:08d} was removed, between {after} and {entry.name}")
            elif entry.number < expected:
                problems.append(f"{entry.name} has the same number as {after}")
            expected, after = entry.number + 1, entry.name
        if problem := self._missing_end():
            problems.append(problem)
        return problems

    def _missing_end(self) -> str | None:
        marked = self._marker and Entry.named(self._marker.newest_entry or "")
        if marked and marked not in self.entries:
            if any(entry.number == marked.number for entry in self.entries):
                return (
                    f"it lacks {marked.name}, which {self._marker_path} names. If that file is another workspace's, "
                    "delete it; otherwise the ledger is another workspace's"
                )
            present = self.entries[-1].number if self.entries else 0
            return f"{marked.name}, the newest entry, was removed, and the ledger ends at entry {present}"
        if not self.head_is_damaged():
            return None
        head = Entry.named(self._head or "")
        if head and head.number > len(self.entries) and all(entry.hash != head.hash for entry in self.entries):
            return f"{head.name}, which HEAD names as the newest entry, was removed"
        return None if marked else "HEAD was removed or damaged, and nothing else says where the ledger ends"

    def verify(self) -> list[str]:
        """What is wrong with the chain, naming each file; empty if nothing is."""
        problems, before = self._gaps(), None
        place_of = {entry.hash: entry.name for entry in self.entries}
        for entry in self.entries:
            content = (self.folder / entry.name).read_bytes()
            if (actual := content_hash(content)) != entry.hash:
                fault = (
                    f"was reordered: it holds what {place_of[actual]} should" if actual in place_of else "was edited"
                )
                problems.append(f"{entry.name} {fault}")
            elif problem := self._broken_link(before, entry, content):
                problems.append(problem)
            before = entry
        return problems

    def _broken_link(self, before: Entry | None, entry: Entry, content: bytes) -> str | None:
        link = _link_of(content)
        if int(link.get("format", 0)) > FORMAT:
            raise WorkspaceError(f"{self.folder / entry.name} has format {link['format']}; upgrade hostile-miner")
        if (link.get("entry"), link.get("kind")) != (str(entry.number), entry.kind):
            return f"{entry.name} was reordered: it was written as entry {link.get('entry')}"
        if before and before.number + 1 == entry.number and link["previous"] != before.hash:
            return f"{before.name} was edited or replaced: the next entry follows another file"
        return None
