"""Does each public source answer as its adapter expects? Asks for a few recent weeks, and stores nothing."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sources.errors import SourceError
from sources.games.registry import PUBLISHERS
from sources.games.source import Publisher
from sources.net.http import Http
from sources.public.adapter import Adapter
from sources.registry import source_named, source_names
from sources.source import Request
from sources.waiting import wait_for

_RECENT = timedelta(days=25)
"""Long enough to hold a weekly report, and short enough for one request to every service."""


@dataclass(frozen=True)
class Checked:
    source: str
    result: Literal["ok", "failed", "skipped"]
    detail: str


def public_adapters() -> dict[str, type[Adapter]]:
    sources = {name: source_named(name) for name in source_names()}
    return {name: source for name, source in sources.items() if issubclass(source, Adapter)}


def checkable_sources() -> dict[str, type[Adapter] | type[Publisher]]:
    return public_adapters() | PUBLISHERS


def check_sources(names: Sequence[str], now: datetime) -> Iterator[Checked]:
    adapters, http = checkable_sources(), Http()
    request = Request.first(now, lambda: http)
    with ThreadPoolExecutor(len(names)) as pool:
        try:
            jobs = [pool.submit(_check, name, adapters[name], request) for name in names]
            for job in jobs:
                yield wait_for(job).result()
        finally:
            http.close()


def _check(name: str, adapter: type[Adapter] | type[Publisher], request: Request) -> Checked:
    key = adapter.service.key
    if key and not key.read():
        return Checked(name, "skipped", f"optional; {key.variable} is not set")
    source = adapter.model_validate({**adapter.example, "since": (request.now - _RECENT).date()})
    try:
        rows = next(batch.rows for batch in source.fetch(request) if batch.rows.height)
    except SourceError as error:
        return Checked(name, "failed", str(error))
    return Checked(name, "ok", f"{source.host} sent {rows.height} values, to {rows['observed_at'][-1]:%Y-%m-%d}")
