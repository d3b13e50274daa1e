"""Merging what was fetched for one series into its stored history."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from sources.fetching import Feed, Fetched
from sources.ingest.arrival import Arrival
from sources.ingest.checks import check_calendar, check_sizes
from sources.ingest.misreads import misread_dates
from sources.ingest.staging import Staging
from sources.source import Batch
from sources.store import recovery
from sources.store.catalog import Holding
from sources.store.identity import Outline
from sources.store.versions import Occasion, in_store_order, merge, with_known_at
from sources.store.vintages import IS_LIVE, latest
from sources.store.withdrawal import absent_dates, dates_in_words, withdrawn


@dataclass(frozen=True)
class Update:
    """Each step returns the holding as it then stands, and adds what it did to `arrival`."""

    staging: Staging
    feed: Feed
    occasion: Occasion
    arrival: Arrival

    def merged(self, holding: Holding, name: str, batches: list[Batch]) -> Holding:
        """With these batches in the field `name`, and its history under the feed's timing."""
        feed, occasion, arrival = self.feed, self.occasion, self.arrival
        history = self.staging.store.history(holding, name)
        touched = name in holding.files and holding.timing != str(feed.timing)
        if touched:
            history = in_store_order(with_known_at(history, feed.timing))
        is_main_field = name == next(iter(holding.files), name)
        for batch in batches:
            merged = merge(history, batch, feed.timing, occasion)
            touched |= bool(merged.added or merged.changed or merged.restated)
            history = merged.history
            arrival.added += merged.added
            arrival.changed += merged.changed
            arrival.restated += merged.restated
            holding = replace(
                holding,
                revised_dates=holding.revised_dates + merged.revised,
                restated_dates=holding.restated_dates + merged.restated,
                uncompared_dates=holding.uncompared_dates + merged.added + merged.changed + merged.restated,
            )
        if batches and not arrival.remote and not arrival.error:
            misread = misread_dates(history, batches, occasion.now if occasion.is_reread else None)
            if misread.height:
                history = withdrawn(history, misread, occasion.now)
                touched = True
                holding = replace(holding, restated_dates=holding.restated_dates + misread.height)
                arrival.restated += misread.height
                if is_main_field:
                    arrival.notes.append(f"rows that were misread ({dates_in_words(misread)}) are replaced")
            gone = absent_dates(history, batches, thorough=occasion.restate)
            if gone.height and occasion.restate:
                history = withdrawn(history, gone, occasion.now)
                touched = True
                holding = replace(holding, restated_dates=holding.restated_dates + gone.height)
                arrival.restated += gone.height
                arrival.withdrawn.append(dates_in_words(gone))
            if gone.height and is_main_field:
                fate = "withdrawn" if occasion.restate else f"still stored; `--restate {feed.name}` withdraws them"
                arrival.notes.append(f"dates that its source no longer has ({dates_in_words(gone)}) are {fate}")
        live = history.filter(IS_LIVE)
        newest = latest(live)
        stamped = all("stamp" in batch.rows for batch in batches) and live["stamp"].count() > 0
        check_calendar(feed, newest, is_dated=stamped or any(batch.is_daily for batch in batches))
        if not arrival.remote:
            check_sizes(feed, live)
        if not touched:
            return holding
        stored_as = self.staging.add(history)
        marks = holding.marks | {name: recovery.year_marks(newest)}
        holding = replace(holding, files=holding.files | {name: stored_as}, marks=marks)
        if not is_main_field:
            return holding
        self.staging.note_shape(stored_as, newest)
        return replace(holding, **summary_of(live, newest))

    def refilled(self, lost: Holding, holding: Holding, fetched: Fetched) -> Holding:
        """A remote series is what its publisher says it is. Of one's own data, the values must show it."""
        arrival = self.arrival
        if arrival.remote:
            missing = [name for name in lost.lost if arrival.error or self.staging.newest_of(holding, name).is_empty()]
            return replace(holding, lost=missing, rebuilt_at=self.occasion.now)
        if arrival.error:
            return lost
        doubted = max(
            recovery.dates_in_doubt(lost, name, self.staging.newest_of(holding, name), fetched.fingerprint)
            for name in lost.lost
        )
        if doubted:
            arrival.notes.append(
                f"{doubted:,} of its dates cannot be shown to have the values that were lost, and count as restated"
            )
        return replace(holding, lost=[], restated_dates=holding.restated_dates + doubted, rebuilt_at=self.occasion.now)


def summary_of(live: pl.DataFrame, newest: pl.DataFrame) -> dict[str, Any]:
    published = live.filter(pl.col("from_publisher") & ~pl.col("late"))
    return {
        "first": newest["observed_at"].min(),
        "last": newest["observed_at"].max(),
        "last_known_at": live["known_at"].max(),
        "dates": newest.height,
        "usual_gap": Outline.of(newest).usual_gap,
        "course": recovery.course_of(newest),
        "versions": live.height,
        "has_vintages": published.height > latest(published).height,
    }
