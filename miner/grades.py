"""Grades, each with its reason, and the record of how they changed."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from grid.protocol import Protocol
from miner.findings import Finding
from miner.records import GRADE_CHANGES
from miner.run import Run

ONCE_HELD = ("robust", "promising", "failed")
NO_EDGE = {
    "untradable": "there is no price one can deal at, so it is no edge",
    "baseline_only": "it predicts the result and not the result against the line, so it is no edge",
}


@dataclass(frozen=True)
class Graded:
    findings: list[Finding]
    gone: list[dict[str, Any]]
    """Findings that were promising or robust and can no longer be tested, as the ledger last had them."""


def grade_changes(run: Run) -> pl.DataFrame:
    return run.ledger.table(GRADE_CHANGES).filter(pl.col("as_of") <= run.as_of if run.replay else True)


def last_grades(run: Run) -> pl.DataFrame:
    return grade_changes(run).filter(study=run.grid.study).unique("finding_id", keep="last", maintain_order=True)


def former_leads(run: Run) -> list[str]:
    """The specs of findings that must stay visible whatever tonight's screen says."""
    return last_grades(run).filter(pl.col("grade").is_in(ONCE_HELD))["spec_id"].to_list()


def grade(run: Run, findings: list[Finding]) -> Graded:
    grid, last = run.grid, {row["finding_id"]: row for row in last_grades(run).iter_rows(named=True)}
    seen = {
        (grid.clan_of(series_id), grid.clan_of(target_id)): given
        for series_id, target_id, given in grade_changes(run).select("series_id", "target_id", "grade").rows()
    }
    graded, changes = [], []
    for finding in findings:
        spec, previous = finding.lead.spec, last.pop(finding.id, {}).get("grade")
        given, reason = on_its_merits(finding, grid.targets[spec.target].protocol)
        provenance, before = (
            finding.provenance,
            seen.get((grid.clan_of(finding.series_id), grid.clan_of(finding.target_id))),
        )
        if (
            given == "promising"
            and (provenance.loosened or provenance.selected)
            and before not in ("robust", "promising")
        ):
            given, reason = "weak", f"{reason[:-1]}, and a looser study never raises a grade."
        if given == "weak" and previous in ONCE_HELD:
            given = "failed"
        graded.append(replace(finding, grade=given, reason=reason))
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
        run.ledger.append(
            GRADE_CHANGES, GRADE_CHANGES.frame(row | {"study": grid.study, "as_of": run.as_of} for row in changes)
        )
    return Graded(graded, gone)


def on_its_merits(finding: Finding, protocol: Protocol) -> tuple[str, str]:
    """The grade and one plain sentence, leaving aside what the finding was graded before."""
    given, words = _merits(finding, protocol)
    if given in ("robust", "promising"):
        words += "".join(f"; {NO_EDGE[tag]}" for tag in finding.tags if tag in NO_EDGE)
    return given, f"{words}."


def _merits(finding: Finding, protocol: Protocol) -> tuple[str, str]:
    failures, verdict = finding.lead.failures, finding.verdict
    if finding.retired_at:
        return (
            "failed",
            f"The forward watch retired it on {finding.retired_at:%Y-%m-%d}: it stopped working on new data",
        )
    if failures:
        # A leak explains every other figure, and a wrong cost model the payoff, so these are named first.
        first = next((f for f in failures if f.question in ("look_ahead", "cost_collinearity")), failures[0])
        others = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
        if first.fatal:
            return "weak", f"It fails {first.question}{others}: {first.detail}"
    if verdict and verdict.holdout == "contradicts":
        how = (
            "the sign flipped"
            if verdict.rho * finding.lead.evidence.direction <= 0
            else "the rule did not beat its average"
        )
        return "weak", f"It passed every question, but the holdout contradicts it: {how} (t {verdict.t:.2f})"
    if finding.twin_contradicted:
        return "weak", "The holdout contradicted another spec of the same series and target"
    if failures:
        return "promising", f"It is held back by {first.question}{others}: {first.detail}"
    if verdict and verdict.holdout == "confirms":
        return "robust", f"It passed every question and the holdout confirms it (t {verdict.t:.2f}, q {verdict.q:.2g})"
    if verdict and protocol.undecided_fails:
        return (
            "failed",
            f"It passed every question, but the holdout does not confirm it (t {verdict.t:.2f}, q {verdict.q:.2g})",
        )
    if finding.lifted_at:
        return "robust", f"It passed every question, and new data bore it out by {finding.lifted_at:%Y-%m-%d}"
    if verdict:
        loses = ", and a loss after costs" if verdict.net is not None and verdict.net <= 0 else ""
        return (
            "promising",
            f"It passed every question, but the holdout is undecided (t {verdict.t:.2f}, q {verdict.q:.2g}{loses})",
        )
    return "promising", f"It passed every question, and its holdout is unread: {finding.unread_because}"
