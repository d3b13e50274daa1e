"""Which published edges are one idea, and which venues one instrument. Each is settled once, when it first appears."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from grid.specs import Grid
from miner.holdout.frozen import Frozen
from miner.holdout.ideas import are_one_idea
from miner.live.journal import VENUES
from miner.stats.arrays import Floats, Integers
from miner.targets.dealing import Venue

MOVES_KEPT = 60
FEWEST_SHARED_MOVES = 30
SAME_MOVES = 0.01
"""The usual difference of two series' moves, over their usual size. Rounding and the odd dividend stay under it."""


def idea_of(
    grid: Grid, frozen: Frozen, variant_correlation: float, ideas: Mapping[str, str], reads: Mapping[str, Frozen]
) -> str:
    """`ideas` has that of each read which has been published."""
    if frozen.read_id in ideas:
        return ideas[frozen.read_id]
    for read_id, idea in ideas.items():
        other = reads[read_id]
        if grid.are_kin(frozen.target_id, other.target_id) and (
            are_one_idea(grid, frozen.pairs, other.pairs)
            or frozen.payoffs.correlation(other.payoffs) > variant_correlation
        ):
            return idea
    return frozen.read_id


def new_venues(grid: Grid, venues: Iterable[Venue], on_record: pl.DataFrame) -> pl.DataFrame:
    """Kin are not enough for a price: its inverse is kin, and a long position in one is short the other."""
    known = {row["venue"]: row for row in on_record.iter_rows(named=True)}
    for venue in venues:
        if (key := grid.id_of(venue.definition)) in known:
            continue
        days, moves = venue.moves()
        if len(days):
            alike = (other for other in known.values() if _moves_alike(days, moves, other))
        else:
            alike = (other for other in known.values() if not other["days"] and grid.are_kin(key, other["venue"]))
        same_as = next((other["same_as"] for other in alike), key)
        recent = {"days": days[-MOVES_KEPT:].tolist(), "moves": moves[-MOVES_KEPT:].tolist()}
        known[key] = {"venue": key, "same_as": same_as} | recent
    return VENUES.frame(list(known.values())[on_record.height :])


def _moves_alike(days: Integers, moves: Floats, other: Mapping[str, Any]) -> bool:
    _, mine, theirs = np.intersect1d(days, other["days"], return_indices=True)
    if len(mine) < FEWEST_SHARED_MOVES:
        return False
    difference = moves[mine] - np.array(other["moves"])[theirs]
    return bool(np.median(np.abs(difference)) < SAME_MOVES * np.median(np.abs(moves[mine])))
