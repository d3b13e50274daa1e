"""The book of all studies and its live record, with what is left out of each and why."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

import polars as pl

from miner.live.earnings import earnings, late, unsettled
from miner.live.journal import EDGE, Journal
from miner.live.positions import due, due_again, held, positions
from miner.live.scores import live_payoffs, record_by_edge, record_in_all
from miner.live.weights import BOOK_RISK
from miner.results.query import IS_TRADABLE
from miner.results.runs import Results, studies_in
from miner.results.wording import counted
from miner.vocabulary import AS_GIVEN
from miner.workspace.home import Workspace

MICROSECONDS = 1_000_000
UNUSUAL_T, CLEAR_T = 2.0, 3.0
"""The record is looked at every night, and by chance alone will pass the first of these now and then."""


@dataclass(frozen=True)
class Book:
    """`miner columns book live_record live_payoffs` explains its tables."""

    positions: pl.DataFrame
    record: pl.DataFrame
    """A row for each edge."""
    payoffs: pl.DataFrame
    """A row for each signal that has been settled."""
    total: dict[str, Any] | None
    """The record's figures for the whole book. None until a signal has been settled."""
    headline: str
    notes: list[str]
    """Sentences on `positions`: which robust edges have no part in it, and why."""
    verdict: list[str]
    """The record in words."""
    uncounted: list[str]
    """Sentences on the signals whose result is not in the record."""

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        workspace.require_existing()
        ledger, now = workspace.ledger, round(datetime.now(UTC).timestamp() * MICROSECONDS)
        journal = Journal.of(ledger)
        book, earned, coming = positions(journal, now), earnings(journal), due(journal, now)
        total = record_in_all(earned)
        runs = [Results.latest(workspace, study) for study in studies_in(workspace)]
        of_edges = [sentence for results in runs for sentence in _of_its_edges(results, coming, now)]
        return cls(
            positions=book,
            record=record_by_edge(earned, ledger),
            payoffs=live_payoffs(earned),
            total=total,
            headline=_headline(book, coming, has_results=bool(runs), has_edges=bool(of_edges)),
            notes=[*of_edges, *_ending(held(journal, now)), *_later_changes(journal, now)],
            verdict=_verdict(total),
            uncounted=[*_unsettled(unsettled(journal, now)), *_late(late(journal))],
        )


def _when(time: int) -> str:
    return f"{datetime.fromtimestamp(time // MICROSECONDS, UTC):%Y-%m-%d %H:%M} UTC"


def _headline(book: pl.DataFrame, coming: pl.DataFrame, *, has_results: bool, has_edges: bool) -> str:
    if book.is_empty():
        if has_edges:
            return "Nothing to trade: no robust edge has a signal to act on."
        return f"Nothing to trade: no study has {'a robust edge' if has_results else 'results; run one first'}."
    ideas = coming["idea"].n_unique()
    edges = counted(ideas, "robust edge") + (" at equal risk" if ideas > 1 else "")
    if not (taken := book.filter(pl.col("position") != 0).height):
        return f"Nothing to hold: the book of {edges} is flat."
    proviso = " if they are independent" if ideas > 1 else ""
    return f"{counted(taken, 'position')} from {edges}, sized for a volatility of {BOOK_RISK:.0%} a year{proviso}."


def _of_its_edges(results: Results, coming: pl.DataFrame, now: int) -> list[str]:
    study, sentences = results.summary["study"], []
    in_the_book = set(coming.filter(study=study)["finding_id"])
    for edge in results.findings.filter(IS_TRADABLE, grade="robust").iter_rows(named=True):
        name = f"{edge['series']} → {edge['target']} ({study})"
        if edge["finding_id"] not in in_the_book:
            sentences.append(f"{name} is left out: {_why_left_out(edge, results, now)}.")
        elif edge["tilt"]:
            sentences.append(f"{name} is a tilt against holding the target, and the book has the tilt alone.")
    return sentences


def _why_left_out(edge: dict[str, Any], results: Results, now: int) -> str:
    if edge["transform"] == AS_GIVEN:
        return "it was made elsewhere, and gives no signal. Its returns are in payoffs.parquet"
    if edge["has_ended"] or "stale" in edge["tags"]:  # release 0.1 has only the tag
        return "its data has ended, or an input has stopped arriving"
    act_by = results.table("signals").filter(finding_id=edge["finding_id"])["act_by"].dt.epoch("us").to_list()
    if not act_by:
        return "it has nothing to act on now"
    if max(act_by) <= now:
        return f"its time to act passed at {_when(max(act_by))}. Run the study again"
    return "its signal is not on record, or another study has since retired it. Run the study again"


def _later_changes(journal: Journal, now: int) -> list[str]:
    if not (names := due_again(journal, now)):
        return []
    return [f"Another edge acts later on {', '.join(names)}. Look again once the time shown has passed."]


def _ending(standing: pl.DataFrame) -> list[str]:
    """What the record still holds, and the book has no line for."""
    ending = standing.filter(pl.col("renewed_at").is_null(), pl.col("size") > 0)
    edges = ending.group_by(*EDGE, "series", "target", maintain_order=True).agg(pl.len(), pl.col("until").min())
    return [
        f"{series} → {target} ({study}) has no new signal for {counted(count, 'position')} that it holds. Without one, "
        f"the record closes at {_when(until)}."
        for study, _, series, target, count, until in edges.rows()
    ]


def _verdict(total: dict[str, Any] | None) -> list[str]:
    if not total:
        return ["No live record yet.", "It begins once a run has seen the result of a signal that came out in time."]
    gap_t, side = total["gap_t"], "ahead of" if total["gap_t"] > 0 else "behind"
    if abs(gap_t) >= CLEAR_T:
        gap = f"It is {side} the forecast by more than chance"
    elif abs(gap_t) >= UNUSUAL_T:
        gap = f"It is {side} the forecast by more than chance usually gives, but not yet clearly"
    else:
        gap = "The gap is within chance"
    sentences = [
        f"Live record: {total['net']:+.2%} of capital after costs, where {total['forecast']:+.2%} was forecast.",
        f"That is from {counted(total['signals'], 'signal')} published in time, {total['first']:%Y-%m-%d} to "
        f"{total['last']:%Y-%m-%d}. Chance alone has a deviation of {total['chance']:.2%} over so many.",
        f"{gap} (t {gap_t:.1f}).",
    ]
    if abs(total["t"]) < UNUSUAL_T:
        sentences[-1] += f" The result cannot yet be told from zero (t {total['t']:.1f})."
    return sentences


def _unsettled(signals: pl.DataFrame) -> list[str]:
    targets = signals.group_by("study", "target", maintain_order=True).agg(pl.len(), pl.col("until").min())
    return [
        f"Not counted: {counted(count, 'signal')} on {target} ({study}), over since {_when(until)}. A run of that "
        "study settles each once its result is in."
        for study, target, count, until in targets.rows()
    ]


def _late(signals: pl.DataFrame) -> list[str]:
    targets = signals.group_by("study", "target", maintain_order=True).len()
    return [
        f"Not counted: {counted(count, 'signal')} on {target} ({study}) that came out when the price had already gone. "
        "If that keeps happening, the target's `clock` or dates are later than the truth."
        for study, target, count in targets.rows()
    ]
