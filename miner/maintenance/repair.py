"""`miner repair`: the store again from its sources, under the same ids, and the results again from the store.

It only ever adds to the ledger, and does not begin unless that is whole.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

from grid.study import Study
from miner.known_studies import recorded_study
from miner.pipeline import mine
from miner.run import Options
from miner.workspace.clock import present, reset_clock
from miner.workspace.entries import BATCHES_OPENED, REGISTRATIONS
from miner.workspace.home import Workspace
from miner.workspace.recorded_store import RecordedStore
from miner.workspace.run_files import set_aside_damage
from sources.errors import InputError
from sources.fetching import Feed
from sources.ingest import Ingest
from sources.progress import Progress
from sources.store.catalog import Catalog, Holding
from sources.store.vintages import VINTAGES, file_name

Key = tuple[str, str, str]


def repair(workspace: Workspace, say: Progress = lambda _: None, *, clock: bool = False) -> None:
    """`clock` vouches that the clock is right now, and was ahead before."""
    workspace.require_existing()
    with workspace.writing("a repair", say, repairing=True):
        if not clock:
            present(workspace.ledger)
        _write_off_lost_files(workspace.store, say)
        if clock:
            was = reset_clock(workspace)
            say(f"Times up to {was:%Y-%m-%d %H:%M} UTC now count as the present." if was else "No time lies ahead.")
        for study in sorted({holding.study for holding in workspace.store.catalog().holdings if holding.lost}):
            _refill(workspace, study, say)
        for study in workspace.published.studies():
            _rebuild_results(workspace, study, say)


def _write_off_lost_files(store: RecordedStore, say: Progress) -> None:
    """Put an earlier file, or an empty one, in each lost file's place. Ids, kin and counts of revisions all stay."""
    empty, holdings, losses = VINTAGES.serialise(VINTAGES.frame()), [], []
    past = cache(lambda: [{_key(each): each for each in catalog.holdings} for catalog in store.catalogs()])
    for holding in store.catalog().holdings:
        if lost := [field for field, name in holding.files.items() if store.fault_of(name)]:
            earlier = {field: _earlier_file(store, past(), holding, field) for field in lost}
            losses.append(_loss_in_words(holding, [when for _, when in earlier.values()]))
            holding = replace(
                holding,
                files=holding.files | {field: name or file_name(empty) for field, (name, _) in earlier.items()},
                lost=sorted({*holding.lost, *lost}),
                rebuilt_at=datetime.now(UTC),
                cursor=None,
                fetched_at=None,
                error=None,
            )
        holdings.append(holding)
    if losses:
        store.commit(Catalog(holdings), {file_name(empty): empty})
    for loss in losses:
        say(loss)


def _earlier_file(
    store: RecordedStore, past: list[dict[Key, Holding]], holding: Holding, field: str
) -> tuple[str | None, datetime | None]:
    """The newest whole file of the same history, and when it was fetched. One from before a correction will not do."""
    for catalog in past:
        then = catalog.get(_key(holding))
        if not then or (then.timing, then.restated_dates) != (holding.timing, holding.restated_dates):
            break
        if field in then.files and field not in then.lost and not store.fault_of(then.files[field]):
            return then.files[field], then.fetched_at
    return None, None


def _key(holding: Holding) -> Key:
    return holding.study, holding.name, holding.id


def _loss_in_words(holding: Holding, kept_until: list[datetime | None]) -> str:
    times = [time for time in kept_until if time]
    if len(times) == len(kept_until):
        return (
            f"Gone from {holding.in_words()}: the vintages that arrived after {min(times):%Y-%m-%d %H:%M} UTC. "
            "Older ones are kept."
        )
    span = f", {holding.first:%Y-%m-%d} to {holding.last:%Y-%m-%d}" if holding.first else ""
    return (
        f"Gone from {holding.in_words()}: when each of its {holding.dates:,} values was first seen{span}, and "
        f"{holding.versions - holding.dates:,} earlier vintage(s), unless the source still gives them."
    )


def _registered(workspace: Workspace, name: str) -> Study | None:
    """None if it never ran, or needs code or frames that only the user's own program has."""
    registrations = workspace.ledger.table(REGISTRATIONS).filter(study=name)
    if registrations.is_empty():
        return None
    try:
        return recorded_study(workspace, name)
    except InputError:
        return None


def _as_they_were_read(study: Study, lost: dict[str, Holding]) -> Iterator[Feed]:
    """The ledger has a study's paths as they were written, and the catalog has where they led."""
    for feed in study.layout.feeds:
        if (holding := lost.get(feed.name)) and holding.timing == str(feed.timing):
            with suppress(ValueError):
                source = type(feed.source).model_validate(json.loads(holding.origin.partition(" ")[2]))
                if (as_read := replace(feed, source=source)).origin == holding.origin:
                    yield as_read


def _refill(workspace: Workspace, name: str, say: Progress) -> None:
    lost = {key: holding for key, holding in workspace.store.catalog().of_study(name).items() if holding.lost}
    study = _registered(workspace, name)
    if not study or not (feeds := list(_as_they_were_read(study, lost))):
        return
    try:
        pending = Ingest(workspace.store, name, feeds)
    except InputError as error:
        say(f"The files of study {name!r} could not be read again: {error}")
        return
    pending.commit()
    for arrival in pending.arrivals:
        outcome = f"was not fetched: {arrival.error}" if arrival.error else "was read again from its source"
        say("; ".join([f"The {lost[arrival.name].in_words()} {outcome}", *arrival.notes]) + ".")


def _rebuild_results(workspace: Workspace, name: str, say: Progress) -> None:
    published = workspace.published
    latest = published.latest(name)
    for old in published.runs(name):
        if old != latest and (aside := set_aside_damage(old)):
            say(f"What was damaged of an earlier run is now in {aside}.")
    if not latest or not latest.faults() or not (study := _registered(workspace, name)):
        return
    as_of = workspace.ledger.table(BATCHES_OPENED).filter(study=name)["as_of"].top_k(1).item()
    try:
        results = mine(study, workspace, as_of, options=Options(holdout=False, keep_runs=len(published.runs(name)) + 1))
    except InputError as error:
        say(f"Study {name!r} could not be run again: {error}")
    else:
        say(f"Study {name!r} was run again, reading no holdout: {results.folder}")
