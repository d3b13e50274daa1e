"""Grades, each with its reason, and the record of how they changed."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from grid.protocol import Protocol
from miner.checklist.leads import Answer
from miner.holdout.verdicts import Verdict
from miner.holdout.watch import Watched
from miner.run import Run
from miner.vocabulary import HELD
from miner.workspace.entries import GRADE_CHANGES

ONCE_HELD = (*HELD, "failed")
CAUSES = ("inputs", "attainable", "foresight", "look_ahead", "cost_collinearity")
"""Failures that explain the others, and so are named first."""
FALL_WORTH_A_WORD = 1 / 5
NO_EDGE = {
    "untradable": "there is no price one can deal at, so it is no edge",
    "baseline_only": "it predicts the result and not the result against the line, so it is no edge",
}


@dataclass(frozen=True, kw_only=True)
class Graded(Watched):
    grade: str
    reason: str


@dataclass(frozen=True)
class Grades:
    findings: list[Graded]
    gone: list[dict[str, Any]]
    """Findings that were promising or robust and can no longer be tested, as the ledger last had them."""


def grade_changes(run: Run) -> pl.DataFrame:
    return run.ledger.table(GRADE_CHANGES).filter(pl.col("as_of") <= run.as_of if run.replay else True)


def last_grades(run: Run) -> pl.DataFrame:
    return grade_changes(run).filter(study=run.grid.study).unique("finding_id", keep="last", maintain_order=True)


def former_leads(run: Run) -> list[str]:
    """The specs of findings that must stay visible whatever tonight's screen says."""
    return last_grades(run).filter(pl.col("grade").is_in(ONCE_HELD))["spec_id"].to_list()


def grade(run: Run, findings: list[Watched]) -> Grades:
    grid, last = run.grid, {row["finding_id"]: row for row in last_grades(run).iter_rows(named=True)}
    last_of_clans = {
        (grid.clan_of(series_id), grid.clan_of(target_id)): given
        for series_id, target_id, given in grade_changes(run).select("series_id", "target_id", "grade").rows()
    }
    graded, changes = [], []
    for finding in findings:
        spec, previous = finding.lead.spec, last.pop(finding.id, {}).get("grade")
        given, reason = on_its_merits(finding, grid.protocol_of(spec.target))
        was_held = last_of_clans.get((grid.clan_of(finding.series_id), grid.clan_of(finding.target_id))) in HELD
        if given == "promising" and finding.provenance.is_eased and not was_held:
            given, reason = "weak", f"{reason[:-1]}, and a looser study never raises a grade."
        if given == "weak" and previous in ONCE_HELD:
            given = "failed"
        graded.append(Graded(**vars(finding), grade=given, reason=reason))
        if given != previous:
            ids = {"finding_id": finding.id, "series_id": finding.series_id, "target_id": finding.target_id}
            changes.append(vars(spec) | ids | {"previous": previous, "grade": given, "cause": reason})

    cause = "Its spec was taken out of the study, or no longer has enough data to be tested."
    gone = [
        row | {"previous": row["grade"], "grade": "failed", "cause": cause}
        for row in last.values()
        if row["grade"] in ONCE_HELD
    ]
    changes += [row for row in gone if row["previous"] != "failed"]
    if changes and not run.replay:
        rows = [row | {"study": grid.study, "as_of": run.as_of} for row in changes]
        run.ledger.append(GRADE_CHANGES, GRADE_CHANGES.frame(rows))
    return Grades(graded, gone)


def on_its_merits(finding: Watched, protocol: Protocol) -> tuple[str, str]:
    """The grade and one plain sentence, leaving aside what the finding was graded before."""
    given, words = _merits(finding, protocol)
    if given in HELD:
        words += "".join(f"; {NO_EDGE[tag]}" for tag in finding.tags if tag in NO_EDGE)
        if finding.forward and (course := finding.forward.course).fall < FALL_WORTH_A_WORD:
            words += (
                f"; but on new data its likelihood ratio has fallen to 1/{1 / course.fall:.0f} of its peak, "
                f"and at 1/{1 / course.fall_that_retires:.0f} it is retired"
            )
    return given, f"{words}."


def _merits(finding: Watched, protocol: Protocol) -> tuple[str, str]:
    failures, verdict = finding.lead.failures, finding.verdict
    if finding.retired_at:
        words = f"The forward watch retired it on {finding.retired_at:%Y-%m-%d}: it stopped working on new data"
        return "failed", words
    if failures and failures[0].fatal:
        return "weak", f"It fails {_first_cause(failures)}"
    if verdict and verdict.holdout == "contradicts":
        return "weak", f"It passed every question, but the holdout contradicts it: {_contradiction(finding, verdict)}"
    if finding.frozen and verdict and verdict.holdout == "faded":
        figures = f"the holdout's t is {verdict.t:.2f}, where {finding.frozen.expected_t:.1f} was forecast"
        words = f"It was there and has gone: {figures}"
        return "failed" if protocol.undecided_fails else "weak", words
    if finding.twin_verdict == "contradicts":
        return "weak", "The holdout contradicted another spec of the same series and target"
    if finding.twin_verdict == "faded":
        return "weak", "Another spec of the same series and target was there, and has gone in the holdout"
    if failures:
        on_watch = finding.lead.is_only_doubted and finding.forward is not None
        way_out = "; it is frozen, and data witnessed from now on can lift it" if on_watch else ""
        return "promising", f"It is held back by {_first_cause(failures)}{way_out}"
    lifted_at = finding.forward.lifted_at if finding.forward else None
    lifted = f"It passed every question, and new data bore it out by {lifted_at:%Y-%m-%d}" if lifted_at else None
    if not verdict:
        unread = f"It passed every question, and its holdout is unread: {finding.unread_because}"
        return ("robust", lifted) if lifted else ("promising", unread)
    figures = f"t {verdict.t:.2f}, q {verdict.q:.2g}"
    if verdict.holdout == "confirms":
        return "robust", f"It passed every question and the holdout confirms it ({figures})"
    figures += f"; {_what_fell_short(verdict, protocol)}"
    if protocol.undecided_fails:
        return "failed", f"It passed every question, but the holdout does not confirm it ({figures})"
    if lifted:
        return "robust", lifted
    return "promising", f"It passed every question, but the holdout is undecided ({figures})"


def _contradiction(finding: Watched, verdict: Verdict) -> str:
    if verdict.t > 0:  # the rule weighs the size of outcomes, and the correlation only their ranks
        was = finding.lead.standing.rho
        return f"the rank correlation was {was:+.3f} and is {verdict.rho:+.3f} there, whatever the rule earned"
    flipped = verdict.rho * finding.lead.figures.direction <= 0
    return f"{'the sign flipped' if flipped else 'the rule did not beat its average'} (t {verdict.t:.2f})"


def _what_fell_short(verdict: Verdict, protocol: Protocol) -> str:
    needs = []
    if verdict.t < protocol.holdout_t:
        needs.append(f"a t of {protocol.holdout_t:g}")
    if verdict.q >= protocol.holdout_q:
        needs.append(f"a q under {protocol.holdout_q:g}")
    if verdict.net is not None and verdict.net <= 0:
        needs.append("no loss after costs")
    return f"it needed {' and '.join(needs)}" if needs else "the bars were stricter when it was read"


def _first_cause(failures: list[Answer]) -> str:
    first = min(failures, key=lambda failure: (*CAUSES, failure.question).index(failure.question))
    if first.is_doubt:
        # A payoff that could not be had stays so, however the doubt is settled.
        first = next((failure for failure in failures if failure.question == "attainable"), first)
    others = [failure.question for failure in failures if failure is not first]
    if not others:
        return f"{first.question}: {first.detail}"
    named = others[0] if len(others) == 1 else f"{len(others)} more questions"
    words = f"{first.question} (and {named}): {first.detail}"
    if failures[0].fatal and not first.fatal:  # or it would read as a real effect that merely cannot be had
        words += f". What makes it weak is {failures[0].question}: {failures[0].detail}"
    return words
