"""The end of a run: put the signals that it has just published on record, and settle earlier ones."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from grid.timeline import to_microseconds
from miner.grades import Graded
from miner.holdout.market import Market
from miner.holdout.reads import Reads
from miner.live.early_prices import was_stored_already
from miner.live.identity import idea_of, new_venues
from miner.live.journal import GIVEN, JOURNAL, SETTLED, Journal, append, stood_at
from miner.run import Run
from miner.targets.dealing import SIGNS, Venue
from miner.workspace.clock import present

SMALLEST_CORRECTION = 1e-5
"""Of a signal's payoff. Adjusted prices are rounded afresh at each dividend, which corrects nothing."""


def record_signals(run: Run, market: Market, reads: Reads, findings: Sequence[Graded], signals: pl.DataFrame) -> None:
    """`signals` is the published table. A replay records nothing, and nor does a signal whose time has passed."""
    if run.replay or not (signals.height or run.ledger.entries_of(JOURNAL)):
        return
    now = present(run.ledger)
    in_time = set(signals.filter(pl.col("act_by") > now)["finding_id"])
    journal = Journal.of(run.ledger)
    given, venues = _given(run, market, reads, journal, [each for each in findings if each.id in in_time], now)
    settled = _settled(run, market, journal)
    append(run.ledger, run.grid.study, given, settled, new_venues(run.grid, venues, journal.venues))


def _given(
    run: Run, market: Market, reads: Reads, journal: Journal, edges: Collection[Graded], now: datetime
) -> tuple[pl.DataFrame, list[Venue]]:
    ideas: dict[str, str] = dict(journal.signals.select("read_id", "idea").unique(maintain_order=True).rows())
    rows: list[dict[str, Any]] = []
    venues = []
    for edge in edges:
        frozen, spec, per_year = edge.frozen, edge.lead.spec, edge.lead.figures.per_year
        assert frozen
        variant_correlation = run.grid.protocol_of(spec.target).variant_correlation
        ideas[frozen.read_id] = idea_of(run.grid, frozen, variant_correlation, ideas, reads.frozen)
        of_the_edge = vars(spec) | {
            "finding_id": edge.id,
            "read_id": frozen.read_id,
            "idea": ideas[frozen.read_id],
            "risk": frozen.deviation * per_year**0.5,
            "sharpe": _forecast_sharpe(edge),
        }
        sealed, feature = market.targets[spec.target], market.features[spec.series]
        for order, act_by, ticket in sealed.tickets(frozen, feature, spec, to_microseconds(run.as_of)):
            if act_by > to_microseconds(now):
                terms = {
                    "venue": run.grid.id_of(ticket.venue.definition),
                    "sign": SIGNS[order.side],
                    "act_by": act_by,
                    "years": ticket.periods / per_year,
                }
                rows.append(of_the_edge | vars(order) | vars(ticket) | terms)
                venues.append(ticket.venue)
    return GIVEN.frame(rows), venues


def _forecast_sharpe(edge: Graded) -> float:
    """What the forward watch expects, which is shrunk for selection, less what costs took before the holdout."""
    figures = edge.lead.figures
    assert edge.frozen
    assert figures.net_sharpe is not None
    watched = (edge.verdict and edge.verdict.watched_sharpe) or edge.frozen.terms.watched_sharpe
    return watched - (figures.gross_sharpe - figures.net_sharpe)


def _settled(run: Run, market: Market, journal: Journal) -> pl.DataFrame:
    """What is new, or has been corrected. An edge's grade plays no part, so one that has failed still pays.

    So does a study that is given up after a loss, if another has its target on the same clock.
    """
    is_ours = pl.col("study") == run.grid.study
    is_open = ~pl.col("signal").is_in(journal.settled["signal"].implode())
    by_venue = journal.signals.filter(is_ours | is_open).partition_by("venue", as_dict=True)
    found = [SETTLED.frame()]
    for venue in (venue for sealed in market.targets.values() for venue in sealed.venues):
        if (orders := by_venue.pop((run.grid.id_of(venue.definition),), None)) is not None:
            found.append(_settled_by(run, venue, orders))

    rows = pl.concat(found).join(journal.signals, on="signal", maintain_order="left")
    rows = rows.join(journal.settled, on="signal", how="left", suffix="_was", maintain_order="left")
    change = (pl.col("earned") - pl.col("earned_was")).abs() + (pl.col("funding") - pl.col("funding_was")).abs()
    is_corrected = (
        (pl.col("size") * change > SMALLEST_CORRECTION)
        | (pl.col("entered") != pl.col("entered_was"))
        | (pl.col("exited") != pl.col("exited_was"))
    )
    # One that was replaced before its time, as most of a monthly edge's are, needs no settling.
    is_due = stood_at(pl.col("entered")) | stood_at(pl.col("act_by"))
    is_on_our_clock = is_ours | (pl.col("entered") == pl.col("act_by"))
    return rows.filter(pl.when(is_open).then(is_due & is_on_our_clock).otherwise(is_corrected))


def _settled_by(run: Run, venue: Venue, orders: pl.DataFrame) -> pl.DataFrame:
    settlement = venue.settle(orders)
    orders = orders[settlement.which]
    published_at = orders["published_at"].to_numpy()
    had_gone = was_stored_already(run, venue.definition, published_at, settlement.entered)
    entered = np.where(had_gone, np.minimum(published_at, settlement.entered), settlement.entered)
    return pl.DataFrame(vars(settlement) | {"signal": orders["signal"], "entered": entered}).select(*SETTLED.columns)
