"""Asking every source of a study for its data: local ones first, then remote ones, a thread for each host."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Self

import polars as pl

from sources.errors import SourceError
from sources.progress import Progress, counted_off
from sources.release import Timing
from sources.source import Batch, Request, Shared, Source, no_network
from sources.store.catalog import Holding
from sources.store.vintages import KEY, Store, latest
from sources.waiting import WAIT_SECONDS, as_they_finish

if TYPE_CHECKING:
    from sources.net.http import Http

_HOSTS_NAMED = 2
SECONDS_BETWEEN_NEWS = 5.0


@dataclass(frozen=True)
class Feed:
    """A named source of a study, and its timing."""

    name: str
    source: Source
    timing: Timing = field(default_factory=Timing)
    one_a_day: bool = False
    """It is a target's price, whose calendar is its dates."""
    is_revised: bool = False
    """The study says that its past values change."""
    is_only_a_target: bool = False
    """No feature reads it, so it need not say when its values came out."""

    @property
    def origin(self) -> str:
        return f"{type(self.source).__name__} {self.source.model_dump_json(exclude_defaults=True)}"

    def is_source_of(self, holding: Holding) -> bool:
        """Whether it asks for the same series, if perhaps from another date."""
        return _without_since(self.origin) == _without_since(holding.origin)

    @property
    def stand_in(self) -> "Feed | None":
        return replace(self, source=source) if (source := self.source.stand_in) else None

    def is_stood_in_for(self, holding: Holding) -> bool:
        return bool(self.stand_in and holding.files and self.stand_in.is_source_of(holding))


def _without_since(origin: str) -> tuple[str, dict[str, object]]:
    kind, _, keys = origin.partition(" ")
    return kind, json.loads(keys or "{}") | {"since": None}


@dataclass
class Fetched:
    batches: list[Batch] = field(default_factory=list)
    fingerprint: str | None = None
    error: str | None = None

    @property
    def failed_outright(self) -> bool:
        return bool(self.error) and not any(batch.rows.height for batch in self.batches)

    @property
    def reached(self) -> str | None:
        if not self.batches:
            return None
        last = self.batches[-1]
        return last.reached or (f"to {last.rows['observed_at'][-1]:%Y-%m-%d}" if last.rows.height else None)


class Fetcher:
    """One ingest's fetches. They share a client, so that a host that is down is waited for once."""

    def __init__(self, store: Store, now: datetime, progress: Progress) -> None:
        self._store = store
        self._now = now
        self._progress = progress
        self._shared = Shared()
        self._http: Http | None = None
        self._lanes: dict[str | None, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(1))
        self.was_interrupted = False
        """By Ctrl-C during the downloads. `fetch_all` has then given what had come."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Closed first, so that an error does not wait for the slowest host.
        if self._http:
            self._http.close()
        for lane in self._lanes.values():
            lane.shutdown(cancel_futures=True)
        self._http, self._shared = None, Shared()  # both hold all that was read

    def fetch_all(self, feeds: Sequence[Feed], resumable: Mapping[str, Holding]) -> dict[str, Fetched]:
        """Bad local input raises before any request is sent. A remote fault is recorded, and the rest go on."""
        fetched = {feed.name: Fetched() for feed in feeds}

        def fetch(feed: Feed, http: Callable[[], "Http"]) -> None:
            self._fetch_into(fetched[feed.name], feed, resumable.get(feed.name), http)

        for feed in counted_off([feed for feed in feeds if not feed.source.host], self._progress, "Read {} series"):
            fetch(feed, no_network)
        if not (remote := [feed for feed in feeds if feed.source.host]):
            return fetched

        from sources.net.http import Http

        http = self._http = self._http or Http()
        jobs = {self._lanes[feed.source.host].submit(fetch, feed, lambda: http): feed for feed in remote}
        try:
            _follow(jobs, fetched, self._progress)
        except KeyboardInterrupt:
            self.was_interrupted = True
            # No further request goes out. A series that shares its replies with another still gets those that came.
            http.close()
            self._progress("Keeping what has come; the next ingest goes on from there")
            for job in as_they_finish(jobs):
                job.result()
        return fetched

    def _fetch_into(self, fetched: Fetched, feed: Feed, holding: Holding | None, http: Callable[[], "Http"]) -> None:
        whole = feed.source.whole
        fetched.fingerprint = self._shared.once(("fingerprint", whole.fingerprinted), whole.fingerprint)
        if holding and fetched.fingerprint and fetched.fingerprint == holding.fingerprint:
            return

        @cache
        def stored(field: str) -> pl.DataFrame:
            return latest(self._store.vintages(holding or Holding("", "", ""), field)).select(*KEY, "value")

        zone = feed.timing.clock.zone if feed.timing.clock else "UTC"
        request = Request(self._now, stored, http, holding.cursor if holding else None, zone, self._shared)
        try:
            for batch in feed.source.fetch(request):
                fetched.batches.append(batch)
        except SourceError as error:
            fetched.error = str(error)
        except KeyboardInterrupt:
            if not feed.source.host:
                raise
            # Polars raises it in any thread that is at work. The main thread hears it too, and ends the rest.
            fetched.error = "the fetch was interrupted"


def _follow(jobs: Mapping[Future[None], Feed], fetched: Mapping[str, Fetched], progress: Progress) -> None:
    """Until all have ended, tell of each that ends, and now and then how far the others have come."""
    pending, told, told_at = dict(jobs), "", time.monotonic()

    def tell(detail: str) -> None:
        progress(f"Fetched {len(fetched) - len(pending)} of {len(fetched)} series ({detail})")

    while pending:
        for job in wait(pending, WAIT_SECONDS, FIRST_COMPLETED).done:
            job.result()
            name = pending.pop(job).name
            awaited = sorted({str(feed.source.host) for feed in pending.values()})
            tell(f"waiting for {', '.join(awaited)}" if 0 < len(awaited) <= _HOSTS_NAMED else name)
        if time.monotonic() - told_at >= SECONDS_BETWEEN_NEWS:
            reached = {feed.name: fetched[feed.name].reached for feed in pending.values()}
            news = "; ".join(f"{name}: {how_far}" for name, how_far in reached.items() if how_far)
            if news and news != told:
                tell(news)
            told, told_at = news, time.monotonic()
