"""Ingesting a study into a workspace, with its corrections logged."""

from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime

from threadpoolctl import threadpool_limits

from grid.layout import LaidOut
from miner.formula_kin import store_formulas
from miner.workspace.clock import present
from miner.workspace.entries import CORRECTIONS
from miner.workspace.home import Workspace
from sources.errors import InputError
from sources.fetching import Feed
from sources.ingest import Arrival, Ingest
from sources.model import suggestion
from sources.own.calendar import Calendar
from sources.words import some_of

NAMES_SHOWN = 5


def ingest(
    study: LaidOut,
    workspace: Workspace,
    *,
    restate: Collection[str] = (),
    now: datetime | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> list[Arrival]:
    feeds = _feeds(study, restate)
    # The search for kin makes many small products, between which the threads of BLAS would only spin.
    with workspace.writing(f"an ingest of {study.name}", progress), threadpool_limits(1, "blas"):
        present(workspace.ledger)
        pending = Ingest(workspace.store, study.name, list(feeds.values()), now, restate, progress)
        if not pending.was_interrupted:
            _require_a_target(study, pending)
        store_formulas(study, pending)
        corrections = [
            {"study": study.name, "series": arrival.name, "what": what, "detail": detail}
            for arrival in pending.arrivals
            for what, detail in _corrections(arrival, feeds[arrival.name])
        ]
        workspace.create()
        # Logged first: a crash may then log a correction twice, but never hide one.
        if corrections:
            workspace.ledger.append(CORRECTIONS, CORRECTIONS.frame(corrections))
        pending.commit()
        _note_unmatched(study, workspace, pending)
    return pending.arrivals


def _corrections(arrival: Arrival, feed: Feed) -> Iterator[tuple[str, str]]:
    if arrival.restated:
        yield "restated", f"{arrival.restated} dates"
    if arrival.withdrawn:
        yield "withdrawn", "; ".join(arrival.withdrawn)
    if arrival.retimed_from:
        yield "retimed", f"{arrival.retimed_from} → {feed.timing}"


def _note_unmatched(study: LaidOut, workspace: Workspace, pending: Ingest) -> None:
    held = pending.catalog.of_study(study.name)
    grown = {arrival.name: arrival for arrival in pending.arrivals if arrival.added}
    for feature in study.layout.features:
        arrivals = [grown[feed] for feed in feature.inputs if feed in grown]
        if arrivals and (names := feature.unmatched(lambda feed, field: workspace.store.vintages(held[feed], field))):
            arrivals[0].notes.append(
                f"{len(names):,} of its keys match no team, game or name that is tested, so their rows are not read: "
                f"{some_of([repr(name) for name in names], NAMES_SHOWN)}"
            )


def check_local_files(study: LaidOut, workspace: Workspace, restate: Collection[str] = ()) -> None:
    """Raise what an ingest would raise about the user's own files, with no request sent and nothing written."""
    local = [feed for feed in _feeds(study, restate).values() if not feed.source.host]
    Ingest(workspace.store, study.name, local, datetime.now(UTC), restate)


def _feeds(study: LaidOut, restate: Collection[str]) -> dict[str, Feed]:
    feeds = {feed.name: feed for feed in study.layout.feeds}
    if unknown := set(restate) - feeds.keys():
        name = min(unknown)
        raise InputError(f"--restate: study {study.name!r} has no series {name!r}; {suggestion(name, feeds)}")
    return feeds


def _require_a_target(study: LaidOut, pending: Ingest) -> None:
    held = pending.catalog.of_study(study.name)
    errors = [arrival.error for arrival in pending.arrivals if arrival.error]
    of_data = [feed for feed in study.layout.feeds if not isinstance(feed.source, Calendar)]
    if errors and not any(held[feed.name].files for feed in of_data):
        raise InputError(
            f"no source of study {study.name!r} answered, and nothing is stored yet ({errors[0]}). Check the network "
            "with `miner sources check`, or try `miner demo`, which needs none."
        )
