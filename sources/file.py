"""A series from the user's own file."""

import hashlib
from collections.abc import Iterator

import polars as pl

from sources.errors import InputError
from sources.source import UTC_TIME, Batch, Request, Source, StudyPath


class FileSource(Source):
    path: StudyPath
    column: str | None = None
    known_at: str | None = None

    def fingerprint(self) -> str:
        if not self.path.is_file():
            raise InputError(f"{self.path}: no such file")
        return hashlib.sha256(self.path.read_bytes()).hexdigest()

    def fetch(self, request: Request) -> Iterator[Batch]:
        content = self.path.read_bytes()
        table = (
            pl.read_parquet(content)
            if content[:4] == b"PAR1"
            else pl.read_csv(content, try_parse_dates=True, infer_schema_length=None)
        )
        known_at = self.known_at or ("known_at" if "known_at" in table.columns else None)
        date, *others = (name for name in table.columns if name != known_at)
        if self.column is None and len(others) != 1:
            raise InputError(f"{self.path}: set `column` to one of {others}")
        columns = [
            pl.col(date).cast(UTC_TIME).alias("observed_at"),
            pl.col(self.column or others[0]).cast(pl.Float64).alias("value"),
        ]
        if known_at:
            day = pl.duration(seconds=86399 if table.schema[known_at] == pl.Date else 0)
            columns.append((pl.col(known_at).cast(UTC_TIME) + day).alias("stamp"))
        rows = table.select(columns).fill_nan(None).drop_nulls("value")
        yield Batch(rows.sort(pl.exclude("value")), stamped_by="publisher" if known_at else "rule")
