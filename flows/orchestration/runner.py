"""The runner that makes each stage, and each target's share of one, a Prefect task."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, ParamSpec, TypeVar

from prefect import Task, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectConcurrentFuture
from threadpoolctl import threadpool_limits

from flows.orchestration.workers import code_digest, require_same_code
from flows.terminal.printing import printable
from miner.interruption import Crew
from sources.errors import MinerError
from sources.waiting import wait_for

P = ParamSpec("P")
T = TypeVar("T")
USERS_FAULTS = (MinerError, OSError)
"""What the user can put right, and is told in one message."""


class Parcel(Generic[T]):
    """Prefect walks every container and dataclass that passes through a task, item by item. It leaves this alone."""

    def __init__(self, content: T) -> None:
        self.content = content


def log(message: str, level: int = logging.INFO) -> None:
    get_run_logger().log(level, printable(message))


def literal(name: str) -> str:
    """A run's name is a template, in which a user's braces must stay braces."""
    return printable(name).replace("{", "{{").replace("}", "}}")


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], USERS_FAULTS):
        record.msg, record.args, record.exc_info = printable(str(record.exc_info[1])), (), None
    return True


logging.getLogger("prefect.task_runs").addFilter(_without_traceback)


def _work(call: Parcel[Callable[[], T]], coordinators_code: str | None = None) -> Parcel[T]:
    if coordinators_code:
        require_same_code(coordinators_code)
        threadpool_limits(1, "blas")  # as in the coordinator, or sums would depend on the worker's cores
    began = time.perf_counter()
    result = call.content()
    log(f"Took {time.perf_counter() - began:.2f} s")
    return Parcel(result)


def _task(stage: str, label: str) -> "Task[..., Parcel[Any]]":
    return Task(_work, name=stage, task_run_name=literal(label), cache_policy=NO_CACHE, persist_result=False)


@dataclass(frozen=True)
class PrefectRunner:
    progress: Callable[[str], None]
    remote: bool = False

    def call(self, stage: str, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        self.progress(stage)
        result: T = _task(stage, stage)(Parcel(partial(function, *args, **kwargs))).content
        return result

    def map(self, stage: str, function: Callable[..., T], shares: Mapping[str, tuple[Any, ...]]) -> dict[str, T]:
        self.progress(stage)
        with Crew() as crew:
            # A worker in another process is stopped by its cluster.
            work = function if self.remote else partial(crew.run, function)
            code = code_digest() if self.remote else None
            futures = {
                name: _task(stage, f"{stage} {name}").submit(Parcel(partial(work, *arguments)), code)
                for name, arguments in shares.items()
            }
            for future in futures.values():
                if isinstance(future, PrefectConcurrentFuture):
                    wait_for(future.wrapped_future)
                future.result()  # a failure need not wait for the rest
            return {name: future.result().content for name, future in futures.items()}

    def say(self, message: str) -> None:
        log(message)
        self.progress(message)
