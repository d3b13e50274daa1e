"""Where the per-target tasks run: on threads, or on a Dask cluster."""

import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from miner.runner import thread_count
from sources.errors import InputError

if TYPE_CHECKING:
    from prefect.task_runners import TaskRunner

LOCAL = "local"
WORKER_WAIT_SECONDS = 60


def require_dask() -> None:
    if not find_spec("prefect_dask"):
        raise InputError('--dask needs the extra; in a clone of the project, run: pip install ".[dask]"')


def task_runner(dask: str | None) -> "TaskRunner[Any]":
    if not dask:
        from prefect.task_runners import ThreadPoolTaskRunner

        return ThreadPoolTaskRunner(thread_count())
    from prefect_dask.task_runners import DaskTaskRunner

    if dask != LOCAL:
        return DaskTaskRunner(address=dask)
    # A scheduler runs what it is sent. Throw-away TLS keys keep other local users out.
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    quiet = {"scheduler_kwargs": {"dashboard": False}, "silence_logs": "ERROR"}
    return DaskTaskRunner(
        cluster_kwargs={"n_workers": thread_count(), "threads_per_worker": 1, "security": True, **loopback, **quiet}
    )


def require_workers(dask: str | None) -> None:
    """Called in the flow before any trial is logged, since one that is logged counts."""
    if dask:
        from prefect.context import FlowRunContext

        runner: Any = FlowRunContext.get().task_runner  # type: ignore[union-attr]
        try:
            runner.client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"--dask {dask}: found no scheduler with a worker there ({error})") from None


@cache
def code_digest() -> str:
    """Of the source itself, since a checkout and a wheel of the same code give their versions differently."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for package in ("grid", "miner", "sources"):
        for path in sorted((root / package).rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()


def require_same_code(coordinators: str) -> None:
    """Asked in each task, since a worker may join at any time."""
    if code_digest() != coordinators:
        raise InputError("--dask: a worker has another version of hostile-miner; install this one, and restart it")
