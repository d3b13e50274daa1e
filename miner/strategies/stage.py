"""Judging a study's strategies: the ledger first, then the screen, the checklist, the holdout and the watch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from miner.grades import Graded, Grades
from miner.holdout.cuts import spend_until
from miner.holdout.reads import Reads
from miner.holdout.watch import Watched
from miner.run import Run
from miner.strategies.book import Book
from miner.strategies.family import TARGET_ID, Family, enter, enter_calls
from miner.strategies.findings import find
from miner.strategies.holdout import Holdout, frozen_strategies
from miner.strategies.screening import screen
from miner.workspace.recorded_store import CATALOGS
from miner.workspace.trials import count_trials


@dataclass(frozen=True)
class Judged:
    """One set of strategies. Keys are rows of its book."""

    holdout: Holdout
    findings: dict[int, Watched]
    lead_of: dict[int, int]


def enter_all(run: Run, books: Sequence[Book]) -> list[tuple[Book, Family]]:
    if books and not run.ledger.entries_of(CATALOGS):
        # They need no ingest, and a workspace that has run without a catalog would look damaged.
        run.workspace.store.commit(run.workspace.store.catalog(), {})
    enter_calls(run)
    entered = [(book, enter(run, book)) for book in books]
    for book, family in entered:
        if target := book.definition.target:
            spend_until(run, target, min(family.cut, int(book.end[-1])))
    return entered


def judge_all(run: Run, entered: Sequence[tuple[Book, Family]], former_leads: Collection[str]) -> list[Judged]:
    judged = []
    for book, family in entered:
        screened = screen(run, book, family)
        standing_leads = {*former_leads, *frozen_strategies(Reads.of(run))}
        found = find(screened, family, count_trials(run.ledger).for_luck_bar, standing_leads)
        holdout = Holdout(run, book, family, screened)
        judged.append(Judged(holdout, holdout.settle(found.findings), found.lead_of))
    return judged


def findings_of(judged: Sequence[Judged]) -> list[Watched]:
    """A strategy that stands in two sets is one finding, that of the first."""
    by_id: dict[str, Watched] = {}
    for each in judged:
        for finding in each.findings.values():
            by_id.setdefault(finding.id, finding)
    return list(by_id.values())


def for_the_rest(run: Run, judged: Sequence[Judged]) -> Run:
    """If the holdout that the user asked to read was a strategy's, no other is read."""
    reading = run.options.reading
    if reading and any(finding.id == reading.finding_id for finding in findings_of(judged)):
        return replace(run, options=replace(run.options, reading=None, holdout=False))
    return run


def apart(grades: Grades) -> tuple[Grades, list[Graded]]:
    """The grades of the grid's findings, and those of the strategies."""
    of_strategies = [finding for finding in grades.findings if finding.target_id == TARGET_ID]
    of_the_grid = [finding for finding in grades.findings if finding.target_id != TARGET_ID]
    return replace(grades, findings=of_the_grid), of_strategies
