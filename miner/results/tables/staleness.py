"""Which feeds have stopped, as the features and targets that read them show; and whether that is a fault."""

from collections import defaultdict
from datetime import timedelta
from typing import Literal

import numpy as np

from grid.layout import Member
from grid.timeline import DAY, STALE_AFTER_DAYS, STALE_AFTER_GAPS, to_microseconds
from miner.holdout.sealed import Sealed
from miner.results.tables.mined import Mined

RECENT = 800 * DAY
"""Long enough to hold two breaks between seasons."""
Stopped = dict[str, Literal["stale", "history"]]
"""By feed. Nothing more was ever expected of one that is history."""


def stopped_feeds(mined: Mined) -> Stopped:
    layout, stopped = mined.run.grid.layout, _stopped(mined)
    closed = {feed for target in layout.targets if target.end for feed in target.inputs}
    read_as_features = {feed for feature in layout.features for feed in feature.inputs}
    states: Stopped = {}
    for feed in layout.feeds:
        if feed.name in stopped:
            ends_by_design = feed.name in closed - read_as_features
            is_an_old_file = not feed.source.host and not _was_expected_to_go_on(mined, feed.name)
            states[feed.name] = "history" if ends_by_design or is_an_old_file else "stale"
    return states


def _was_expected_to_go_on(mined: Mined, feed: str) -> bool:
    """Whether an ingest ever found a value while it was new, or found more than the one before."""
    holding = mined.run.grid.holdings[feed]
    if not holding.files:
        return False
    times = mined.run.workspace.store.history(holding, next(iter(holding.files)), ["known_at", "seen_at"])
    patience = timedelta(days=max(STALE_AFTER_DAYS, STALE_AFTER_GAPS * holding.usual_gap))
    was_current = (times["seen_at"] - times["known_at"] <= patience).any()
    return was_current or times["seen_at"].min() != times["seen_at"].max()


def _stopped(mined: Mined) -> set[str]:
    """A feed has stopped if all its closest readers have.

    A reader of fewer inputs is closer, since one of several may have stopped for want of another. Among equals a
    feature is closer than a target, since it knows the feed's own pace.
    """
    market, as_of = mined.market, to_microseconds(mined.run.as_of)
    readers: list[tuple[Member, bool, bool]] = []
    for feature in market.features.values():
        readers.append((feature.definition, False, feature.is_stale(as_of)))
    for name, sealed in market.targets.items():
        readers.append((market.grid.targets[name], True, _has_stopped(sealed, as_of)))

    by_distance: dict[str, dict[tuple[int, bool], list[bool]]] = defaultdict(lambda: defaultdict(list))
    for member, is_target, has_stopped in readers:
        for feed in member.inputs:
            by_distance[feed][len(member.inputs), is_target].append(has_stopped)
    return {feed for feed, stopped in by_distance.items() if all(stopped[min(stopped)])}


def _has_stopped(target: Sealed, as_of: int) -> bool:
    """A target's own longest recent pause (a summer break, for games) is no sign that its data has stopped."""
    recent = target.periods[target.periods > target.data_through - RECENT]
    wait = np.diff(recent).max(initial=0) + target.cadence.stale_after
    return bool(as_of - target.data_through > wait)
