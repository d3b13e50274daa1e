"""Atomic, durable writes: a reader sees the old file or the new one, and a power cut keeps one of them."""

import errno
import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from sources.errors import WorkspaceError

STAGING_SUFFIX = ".staged"


def to_bytes(table: pl.DataFrame, metadata: dict[str, str] | None = None) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, metadata=metadata)
    return buffer.getvalue()


def parse(content: bytes) -> pl.DataFrame | None:
    """None if it is no table. Files are read as bytes, so that what was hashed is what is parsed."""
    try:
        return pl.read_parquet(content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        return None


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def write_atomically(path: Path, content: bytes) -> None:
    staged = path.with_name(f".{path.name}{STAGING_SUFFIX}")
    with needing_space(path):
        make_folder(path.parent)
        try:
            with staged.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)
        sync_folder(path.parent)


@contextmanager
def needing_space(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise WorkspaceError(f"{path}: the disk is full. Free some space and run again; nothing is lost.") from None


def make_folder(folder: Path) -> None:
    """Durably, or a power cut could take a new folder away with all that was synced into it."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    """A rename is durable only once its folder is. Windows cannot open a folder, and leaves that to its journal."""
    if os.name == "nt":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
