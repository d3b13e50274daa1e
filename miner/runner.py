"""Who carries out a run's stages: this process's threads, or something that stands in for them."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, ParamSpec, Protocol, TypeVar

from miner.interruption import Crew
from sources.errors import InputError
from sources.waiting import wait_for

P = ParamSpec("P")
T = TypeVar("T")


class Runner(Protocol):
    """`call` runs a stage in the coordinator. `map` may run each target's share anywhere, so those only compute."""

    def call(self, stage: str, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T: ...

    def map(self, stage: str, function: Callable[..., T], shares: Mapping[str, tuple[Any, ...]]) -> dict[str, T]: ...

    def say(self, message: str) -> None: ...


def thread_count() -> int:
    setting = os.environ.get("MINER_THREADS") or str(min(os.cpu_count() or 1, 8))
    if not setting.isdecimal() or not int(setting):
        raise InputError(f"MINER_THREADS is {setting!r}; it must be a whole number, 1 or more")
    return int(setting)


def in_threads(function: Callable[..., T], shares: Mapping[str, tuple[Any, ...]]) -> dict[str, T]:
    with ThreadPoolExecutor(thread_count()) as pool, Crew() as crew:
        futures = {name: pool.submit(crew.run, function, *arguments) for name, arguments in shares.items()}
        return {name: wait_for(future).result() for name, future in futures.items()}


@dataclass(frozen=True)
class DirectRunner:
    progress: Callable[[str], None] = lambda _: None

    def call(self, stage: str, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        self.progress(stage)
        return function(*args, **kwargs)

    def map(self, stage: str, function: Callable[..., T], shares: Mapping[str, tuple[Any, ...]]) -> dict[str, T]:
        self.progress(stage)
        return in_threads(function, shares)

    def say(self, message: str) -> None:
        self.progress(message)
