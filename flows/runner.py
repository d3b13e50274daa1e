"""The runner that makes each stage, and each target's share of one, a Prefect task."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, ParamSpec, TypeVar

from prefect import Task, get_run_logger
from prefect.cache_policies import NO_CACHE

P = ParamSpec("P")
T = TypeVar("T")


class Parcel(Generic[T]):
    """Prefect walks every container and dataclass that passes through a task, item by item. It leaves this alone."""

    def __init__(self, content: T) -> None:
        self.content = content


def _work(job: Parcel[Callable[[], T]]) -> Parcel[T]:
    return Parcel(job.content())


def _task(stage: str, label: str) -> "Task[..., Parcel[Any]]":
    # A run's name is a template, in which a user's braces must stay braces.
    run_name = label.replace("{", "{{").replace("}", "}}")
    return Task(_work, name=stage, task_run_name=run_name, cache_policy=NO_CACHE, persist_result=False)


@dataclass(frozen=True)
class PrefectRunner:
    progress: Callable[[str], None]

    def call(self, stage: str, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        self.progress(stage)
        result: T = _task(stage, stage)(Parcel(partial(function, *args, **kwargs))).content
        return result

    def map(self, stage: str, function: Callable[..., T], jobs: Mapping[str, tuple[Any, ...]]) -> dict[str, T]:
        self.progress(stage)
        futures = {
            name: _task(stage, f"{stage} {name}").submit(Parcel(partial(function, *job))) for name, job in jobs.items()
        }
        return {name: future.result().content for name, future in futures.items()}

    def say(self, message: str) -> None:
        get_run_logger().info(message)
        self.progress(message)
