"""A Prefect server of our own: on loopback, behind a password, and gone when its parent is."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from filelock import FileLock

from flows.server.database import FILE_NAME, Database
from flows.server.environment import NO_REPORTING, Access
from flows.server.process import LOOPBACK
from sources.errors import InputError, MinerError

START_SECONDS = 300
STOP_SECONDS = 15
ONLY_RECORDING = {
    "PREFECT__SERVER_EPHEMERAL": "1",
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",  # which would import Dask
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",  # what is left is written as the server stops
}
"""A temporary server has no UI, schedule or automations."""


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    port: int
    login: str
    folder: Path
    starting: FileLock

    @property
    def access(self) -> Access:
        return Access(f"http://{LOOPBACK}:{self.port}/api", self.login)

    def wait_until_ready(self) -> None:
        """The port listens from the start, so one request waits for the server, or is reset when it dies."""
        connection = HTTPConnection(LOOPBACK, self.port, timeout=START_SECONDS)
        try:
            connection.request("GET", "/api/health")
            connection.getresponse().read()
        except (OSError, HTTPException):
            raise _did_not_start(self.folder) from None
        finally:
            connection.close()
        Database(self.folder).mark_as_made()
        self.starting.release()


@contextmanager
def started_server(folder: Path, home: Path, login: str, *, port: int = 0, temporary: bool = False) -> Iterator[Server]:
    """Start one that keeps its state in `folder`, and shows the reports of the workspace `home`."""
    starting = FileLock(folder / "starting.lock")
    with starting:
        Database(folder).prepare()
        with (folder / "server.log").open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "flows.server.process", str(port)],
                env=_settings(folder, home, login, temporary=temporary),
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                # So that it outlives a Ctrl-C for long enough to record it. Each system heeds one of the two.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        with process:
            try:
                yield Server(process, _port_taken(process, port, folder), login, folder, starting)
            finally:
                if not starting.is_locked:
                    with suppress(subprocess.TimeoutExpired):
                        process.communicate(timeout=STOP_SECONDS)
                process.kill()


def _port_taken(process: subprocess.Popen[bytes], asked_for: int, folder: Path) -> int:
    """It names its port once it listens there, so no other user can take the port and be sent the password."""
    assert process.stdout
    answer = process.stdout.readline().decode(errors="replace").strip()
    if not answer:
        raise _did_not_start(folder)
    if not answer.isdecimal():
        raise InputError(f"port {asked_for} cannot be used ({answer}); pass another --port")
    return int(answer)


def _did_not_start(folder: Path) -> MinerError:
    return MinerError(f"Prefect's server did not start; see {folder / 'server.log'}")


def _settings(folder: Path, home: Path, login: str, *, temporary: bool) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_API_")}
    defaults = {
        **NO_REPORTING,
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{FILE_NAME}",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
    }
    fixed = {
        "MINER_HOME": str(home),
        "PREFECT_HOME": str(folder),
        "PREFECT_SERVER_API_AUTH_STRING": login,
        "PREFECT_SERVER_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_EVENTS_CAUSAL_ORDERING": "flows.server.application",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),
    }
    return defaults | inherited | fixed | (ONLY_RECORDING if temporary else {})
