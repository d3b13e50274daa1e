"""One archive of a workspace, and opening it again. A restore only adds and mends, so it forgets nothing newer."""

import errno
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from miner.workspace.calls import CallLog
from miner.workspace.home import Workspace
from miner.workspace.integrity import Fault, Harm, find_faults, refuse
from miner.workspace.ledger import Entry, entries_in
from sources.errors import InputError, WorkspaceError
from sources.progress import Progress
from sources.store.parquet import STAGING_SUFFIX, make_folder, needing_space, sync_folder, write_atomically

_DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


def back_up(workspace: Workspace, file: Path, say: Progress = lambda _: None) -> int:
    """Gives the number of ledger entries. It holds the lock, so it waits for a run that is under way."""
    workspace.require_existing()
    with workspace.writing("a backup", say):
        _require_replaceable(file, workspace)
        refuse(_harmful_faults(workspace))
        staged = file.with_name(f".{file.name}{STAGING_SUFFIX}")
        with needing_space(file):
            make_folder(file.parent)
            try:
                _write_archive(workspace, staged)
                with _opened(staged, workspace):
                    staged.replace(file)
            finally:
                staged.unlink(missing_ok=True)
            sync_folder(file.parent)
        return len(workspace.ledger.entries)


def _harmful_faults(workspace: Workspace) -> list[Fault]:
    return [fault for fault in find_faults(workspace) if fault.harm is not Harm.NONE]


def _files_to_keep(workspace: Workspace) -> Iterator[Path]:
    """The ledger, the store, counted calls and the results. Links, caches and the server's password stay behind."""
    ledger, store = workspace.ledger, workspace.store
    yield from (ledger.folder / entry.name for entry in ledger.entries)
    yield from sorted({store.values / name for holding in store.catalog().holdings for name in holding.files.values()})
    yield from (path for log in CallLog.all_in(workspace) for path in log.files())
    published = workspace.published
    for study in published.studies():
        for results in published.runs(study):
            yield from (path for name in results.hashes if (path := results.folder / name).exists())


def _write_archive(workspace: Workspace, file: Path) -> None:
    derived = (workspace.marker_path, workspace.ledger_folder / "HEAD", workspace.store.catalog_path)
    with file.open("wb") as stream:
        with zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
            for path in (*filter(Path.exists, derived), *_files_to_keep(workspace)):
                packing = zipfile.ZIP_STORED if path.suffix == ".parquet" else zipfile.ZIP_DEFLATED
                archive.write(path, path.relative_to(workspace.path), packing, compresslevel=1)
        stream.flush()
        os.fsync(stream.fileno())


def _require_replaceable(file: Path, workspace: Workspace) -> None:
    if not file.exists():
        return
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
        entries = {Entry.named(name.removeprefix("ledger/")) for name in names if name.startswith("ledger/0")}
        if workspace.marker_path.name in names and entries <= set(workspace.ledger.entries):
            return
    raise InputError(f"{file} is there already, and is no earlier backup of this workspace; name a new file")


@contextmanager
def _opened(file: Path, beside: Workspace) -> Iterator[Workspace]:
    """The archive, unpacked into the cache of `beside` and checked. The caller holds the lock of `beside`."""
    folder = beside.cache / "archive"
    shutil.rmtree(folder, ignore_errors=True)
    try:
        _unpack(file, folder, beside.marker_path.name)
        unpacked = Workspace(folder)
        if faults := _harmful_faults(unpacked):
            raise InputError(f"{faults[0].problem.replace(str(folder), str(file))}; take another backup")
        yield unpacked
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if beside.cache.is_dir() and not any(beside.cache.iterdir()):
            beside.cache.rmdir()


def _unpack(file: Path, folder: Path, marker: str) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            if marker not in archive.namelist():
                raise InputError(f"{file} is no backup of a workspace; `miner backup FILE` makes one")
            archive.extractall(folder)
    except (*_DAMAGED_ARCHIVE, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # which a damaged offset gives
            raise
        raise InputError(f"{file} is damaged, or is no backup ({error}); take another") from None


def restore(workspace: Workspace, file: Path, say: Progress = lambda _: None) -> int:
    """Put back what the workspace lacks, which for a new folder is everything. Gives the number of files."""
    if not file.is_file():
        raise InputError(f"{file} is no file; name an archive that `miner backup` made")
    with workspace.locked("a restore", say):
        with _opened(file, workspace) as backup:
            _require_same_history(workspace, backup, file)
            # The marker goes first: a restore that is broken off then leaves a workspace that says what it lacks.
            paths = (
                list(_files_to_keep(backup)) if workspace.marker() else [backup.marker_path, *_files_to_keep(backup)]
            )
            restored = sum(_put_back(path, workspace.path / path.relative_to(backup.path)) for path in paths)
            if not (head := workspace.ledger_folder / "HEAD").exists() and backup.ledger.entries:
                _put_back(backup.ledger_folder / "HEAD", head)
            last = len(backup.ledger.entries)
        if problems := workspace.unchecked_ledger().verify():
            raise WorkspaceError(
                f"{workspace.ledger_folder}: {problems[0]}, and {file} ends at entry {last}. Find a newer backup. Or "
                "restore this one into a new folder, with --home, knowing that it has forgotten the later trials and "
                "holdout reads."
            )
        with workspace.writing("a restore", repairing=True):
            return restored


def _require_same_history(workspace: Workspace, backup: Workspace, file: Path) -> None:
    theirs, marker = {entry.number: entry for entry in backup.ledger.entries}, workspace.marker()
    newest = Entry.named(marker.newest_entry or "") if marker else None
    for entry in filter(None, [*entries_in(workspace.ledger_folder), newest]):
        if theirs.get(entry.number, entry) != entry:
            raise InputError(
                f"{file} is a backup of another workspace: its entry {entry.number} is not that of {workspace.path}. "
                "Restore it into a new folder, with --home. If the ledger here is the stranger, move that away first."
            )


def _put_back(source: Path, target: Path) -> bool:
    content = source.read_bytes()
    if target.is_file() and target.read_bytes() == content:
        return False
    write_atomically(target, content)
    return True
