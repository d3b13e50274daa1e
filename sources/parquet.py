"""Atomic, durable writes: a reader sees the old file or the new one, and a power cut keeps one of them."""

import io
import os
from pathlib import Path

import polars as pl

STAGING_SUFFIX = ".staged"


def to_bytes(table: pl.DataFrame, metadata: dict[str, str] | None = None) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, metadata=metadata)
    return buffer.getvalue()


def read_table(path: Path, columns: list[str] | None = None) -> pl.DataFrame:
    # A workspace may lie in a folder such as "runs [old]" or "a=1", which is neither a pattern nor a partition.
    return pl.read_parquet(path, columns=columns, glob=False, hive_partitioning=False)


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}{STAGING_SUFFIX}")
    try:
        with staged.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """A rename is durable only once its folder is."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
