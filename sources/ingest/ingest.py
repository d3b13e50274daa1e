"""An ingest: fetch, recognise, version and check everything in memory, and only then write."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from sources.errors import InputError
from sources.fetching import Feed, Fetched, Fetcher
from sources.fingerprints import have_same_bytes
from sources.ingest.arrival import Arrival
from sources.ingest.batches import by_field
from sources.ingest.recognition import Recognition
from sources.ingest.staging import Staging
from sources.ingest.stand_ins import stand_ins_needed
from sources.ingest.update import Update
from sources.progress import Progress, counted_off
from sources.store import recovery
from sources.store.catalog import Holding
from sources.store.kin.holdings import with_kin
from sources.store.versions import Occasion
from sources.store.vintages import Store


class Ingest:
    """Making one validates and changes nothing; `commit` writes it."""

    def __init__(
        self,
        store: Store,
        study: str,
        feeds: Sequence[Feed],
        now: datetime | None = None,
        restate: Collection[str] = (),
        progress: Progress = lambda _: None,
    ) -> None:
        for feed in feeds:
            if feed.name in restate and feed.source.host:
                raise InputError(
                    f"series {feed.name!r} comes from {feed.source.host}, whose changes are revisions; only your own "
                    "files can be restated"
                )
        self._store = store
        self._restate = restate
        self._progress = progress
        self._started = now or datetime.now(UTC)
        self.staging = Staging(store)
        self.catalog = store.catalog()
        held = self.catalog.of_study(study)
        ids_in_use = {held[feed.name].id for feed in feeds if feed.name in held}
        self._recognition = Recognition(self.catalog, self.staging, study, ids_in_use, restate)
        self._timings = {holding.id: holding.timing for holding in held.values() if holding.files}
        self._held = held
        self._places = {
            holding.name: place
            for place, holding in enumerate(self.catalog.holdings)
            if holding is held.get(holding.name)
        }
        in_use = {feed.name: feed for feed in feeds}
        with Fetcher(store, self._started, progress) as fetcher:
            fetched = fetcher.fetch_all(feeds, self._resumable(feeds))
            stood_in_because = {} if fetcher.was_interrupted else self._stand_in(fetcher, in_use, fetched)
        self.was_interrupted = fetcher.was_interrupted
        if self.was_interrupted:
            in_use = {name: feed for name, feed in in_use.items() if not fetched[name].failed_outright}
            if not in_use:
                raise KeyboardInterrupt
        # A fetch takes minutes. What it lacked was missing at its start, and what it brought was seen only by its end.
        self._now = now or datetime.now(UTC)
        self.arrivals = [
            self._take(in_use[name], held.get(name), fetched.pop(name))
            for name in counted_off(in_use, progress, "Checked {} series against the store")
        ]
        for arrival in self.arrivals:
            arrival.stands_in_because = stood_in_because.get(arrival.name)
        self.find_kin()

    def find_kin(self) -> None:
        """Check what is staged, and compare what is due with all the store."""
        self.staging.check()
        self.catalog.holdings = recovery.with_kin_of_the_lost(with_kin(self.catalog.holdings, self.staging.shape))

    def commit(self) -> None:
        """A Ctrl-C during the downloads takes effect here, once what had come is safe."""
        self._store.commit(self.catalog, self.staging.contents, self._progress)
        if self.was_interrupted:
            raise KeyboardInterrupt

    def _resumable(self, feeds: Sequence[Feed]) -> dict[str, Holding]:
        return {
            feed.name: replace(holding, fingerprint=None) if _needs_checking_again(feed, holding) else holding
            for feed in feeds
            if (holding := self._held.get(feed.name))
            and feed.name not in self._restate
            and _reads_as_before(feed, holding)
        }

    def _stand_in(self, fetcher: Fetcher, in_use: dict[str, Feed], fetched: dict[str, Fetched]) -> dict[str, str]:
        """Put stand-ins in the place of the feeds that need one, and say why for each."""
        stand_ins = stand_ins_needed(list(in_use.values()), fetched, self._held)
        theirs, reasons = fetcher.fetch_all(stand_ins, self._resumable(stand_ins)), {}
        for stand_in in stand_ins:
            name, own = stand_in.name, fetched[stand_in.name]
            is_stored = name in self._held and in_use[name].is_stood_in_for(self._held[name])
            if theirs[name].failed_outright and not is_stored:
                own.error = f"{own.error}; and {theirs[name].error}"
            else:
                reasons[name] = f"{stand_in.source.host} stands in, since {own.error}"
                in_use[name], fetched[name] = stand_in, theirs[name]
        return reasons

    def _take(self, feed: Feed, before: Holding | None, fetched: Fetched) -> Arrival:
        batches = by_field(fetched.batches)
        holding = self._recognition.holding_for(feed, before, batches)
        notes = [note for batch in fetched.batches for note in batch.notes]
        arrival = Arrival(feed.name, bool(feed.source.host), error=fetched.error, notes=notes)
        # A twin from another study takes this one's timing too, but that changes nothing that was graded.
        own_timing = before.timing if holding is before else self._timings.get(holding.id)
        if holding.files and own_timing and own_timing != str(feed.timing):
            arrival.retimed_from = own_timing
        is_reread = _reads_as_before(feed, holding) and have_same_bytes(fetched.fingerprint, holding.fingerprint)
        restate = feed.name in self._restate
        occasion = Occasion(feed.name, self._now, arrival.remote, holding.fetched_at, restate, is_reread)
        update = Update(self.staging, feed, occasion, arrival)
        found = holding
        for name in dict.fromkeys([*holding.files, *batches]):
            if name in batches or holding.timing != str(feed.timing):
                holding = update.merged(holding, name, batches.get(name, []))
        if found.lost:
            holding = update.refilled(found, holding, fetched)
        cursors = [batch.cursor for batch in fetched.batches if batch.cursor]
        whole_until = min([self._started, *(batch.whole_until for batch in fetched.batches if batch.whole_until)])
        holding = replace(
            holding,
            origin=feed.origin if batches or not holding.files else holding.origin,
            timing=str(feed.timing),
            terms=feed.source.terms,
            fingerprint=fetched.fingerprint,
            cursor=cursors[-1] if cursors else holding.cursor,
            fetched_at=holding.fetched_at if fetched.error else whole_until,
            error=fetched.error,
        )
        self._put(before, holding)
        arrival.is_empty = not holding.files
        return arrival

    def _put(self, before: Holding | None, holding: Holding) -> None:
        holdings = self.catalog.holdings
        if before and before.id == holding.id:
            holdings[self._places[before.name]] = holding
            return
        if before:
            holdings[self._places[before.name]] = replace(before, replaced=True)
        holdings.append(holding)


def _needs_checking_again(feed: Feed, holding: Holding) -> bool:
    """It may have been let in as a target alone, and a sparse feature must say when it came out."""
    is_untimed = feed.timing.delay_days is None and not feed.is_only_a_target and not holding.has_vintages
    is_one_series = len(holding.files) == 1  # games and panels check their own calendars
    return is_untimed and is_one_series and holding.usual_gap > 1 and not feed.source.host


def _reads_as_before(feed: Feed, holding: Holding) -> bool:
    """A file is read again under a new timing, since times that name no zone are read in the clock's."""
    if holding.lost and not (holding.error and feed.source.host):  # only a download that broke off is resumed
        return False
    return holding.origin == feed.origin and (bool(feed.source.host) or holding.timing == str(feed.timing))
