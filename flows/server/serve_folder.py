"""What `miner serve` keeps in a workspace's private `serve` folder. Other commands read it without Prefect."""

import json
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from flows.server.environment import Access, new_login, private_folder
from miner.workspace.home import Workspace
from sources.errors import WorkspaceError
from sources.store.parquet import write_atomically

A_NIGHT = timedelta(days=1)
LOOKING_SECONDS = 0.2
"""A command that only looks whether the lock is free has let go of it within this time."""


@dataclass(frozen=True)
class Serving:
    """How to reach a `miner serve` that is up."""

    access: Access
    deployments: dict[str, str]
    """The id of each study's nightly deployment."""


class ServeFolder:
    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.path / "serve"
        self.login_file = self.path / "login"

    def _lock(self) -> FileLock:
        return FileLock(self.path / "serving.lock", timeout=LOOKING_SECONDS)

    def _read(self, name: str) -> Any:
        path = self.path / f"{name}.json"
        return json.loads(path.read_bytes()) if path.exists() else None

    def _write(self, name: str, value: object) -> None:
        write_atomically(private_folder(self.path) / f"{name}.json", json.dumps(value).encode())

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Only one `miner serve` may run in a workspace. The system drops the claim when the process dies."""
        private_folder(self.path)
        with ExitStack() as stack:
            try:
                stack.enter_context(self._lock())
            except Timeout:
                raise WorkspaceError(
                    f"{self.path.parent} is already being served; stop that `miner serve` first"
                ) from None
            (self.path / "server.json").unlink(missing_ok=True)
            yield

    def prefect_folder(self) -> Path:
        """Where a server of our own keeps the workspace's runs."""
        return private_folder(private_folder(self.path) / "prefect")

    def login(self) -> str:
        if not self.login_file.exists():
            write_atomically(self.login_file, f"{new_login()}\n".encode())
        self.login_file.chmod(0o600)
        login = self.login_file.read_text("ascii", "replace").strip()
        user, _, password = login.partition(":")
        if not (user and password and login.isascii()):
            raise WorkspaceError(f"{self.login_file} must hold user:password in ASCII; delete it to get a new one")
        return login

    def announce(self, access: Access, deployments: dict[str, str]) -> None:
        self._write("server", {"api_url": access.api_url, "own": access.login is not None, "nightly": deployments})

    def serving(self) -> Serving | None:
        """None unless this user's `miner serve` is up."""
        try:
            record = self._read("server") if (self.path / "server.json").exists() and self._is_claimed() else None
        except (FileNotFoundError, PermissionError):
            return None
        if not record:
            return None
        login = self.login() if record["own"] else None
        return Serving(Access(record["api_url"], login), record["nightly"])

    def _is_claimed(self) -> bool:
        try:
            with self._lock():
                return False
        except Timeout:
            return True

    def tag(self) -> str:
        """Tells this workspace's deployments from others on a shared server."""
        if not self._read("tag"):
            self._write("tag", f"workspace-{secrets.token_hex(3)}")
        return self._read("tag")

    def settled(self, study: str) -> datetime | None:
        """No night up to this time is still owed. None if no night is owed at all."""
        if not (written := self._read(f"settled/{study}")):
            return None
        through, now = datetime.fromisoformat(written), datetime.now(UTC)
        # A clock that was far ahead may have settled nights that are still to come. They must run, and report it.
        return now - A_NIGHT if through > now + A_NIGHT else through

    def settle(self, study: str, through: datetime) -> None:
        self._write(f"settled/{study}", through.isoformat())

    def waive_nights(self, study: str) -> None:
        """Nights that pass while a study is paused are never made up for."""
        if self.settled(study):
            self._write(f"settled/{study}", None)

    def changes_told(self, study: str) -> int:
        """How many rows of the study's history have gone out as events."""
        return self._read(f"told/{study}") or 0

    def record_changes_told(self, study: str, count: int) -> None:
        if count != self.changes_told(study):
            self._write(f"told/{study}", count)
