"""The SQLite file of a server of our own.

Prefect takes seconds to make one, so a blank is kept in the user's folder, and later workspaces start from a copy.
"""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from flows.server.environment import users_prefect_folder
from sources.store.parquet import write_atomically

FILE_NAME = "miner.db"


@dataclass(frozen=True)
class Database:
    folder: Path

    @property
    def _made(self) -> Path:
        return self.folder / "database-made"

    def prepare(self) -> None:
        """Before the server starts."""
        if self._made.exists():
            return
        # A first start that was cut short leaves half a schema, which Prefect cannot finish, and no runs.
        for part in self.folder.glob(f"{FILE_NAME}*"):
            part.unlink()
        if (blank := _blank()).exists():
            write_atomically(self.folder / FILE_NAME, blank.read_bytes())

    def mark_as_made(self) -> None:
        """Once the server answers, and before it is given any run."""
        if self._made.exists():
            return
        file, blank = self.folder / FILE_NAME, _blank()
        with FileLock(blank.with_suffix(".lock")):
            if file.exists() and not blank.exists():  # there is no file if the user has named another database
                with closing(sqlite3.connect(file)) as database:
                    write_atomically(blank, database.serialize())
        self._made.touch()


def _blank() -> Path:
    return users_prefect_folder() / f"miner-blank-{version('prefect')}.db"
