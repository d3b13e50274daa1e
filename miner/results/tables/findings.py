"""The tables of findings: their figures, their checklists and their changes of grade."""

from collections.abc import Sequence

import polars as pl

from grid.protocol import Protocol
from grid.specs import specs_in
from grid.timeline import to_datetime
from miner.checklist.baselines import baselines_in_words
from miner.checklist.findings import Finding
from miner.checklist.leads import Lead
from miner.checklist.questions import QUESTIONS
from miner.grades import Graded, grade_changes
from miner.holdout.frozen import Frozen
from miner.holdout.reads import Reads
from miner.holdout.verdicts import Verdict
from miner.holdout.watch import strictest
from miner.results import schemas
from miner.results.query import IS_TRADABLE
from miner.results.tables.mined import Mined, Row
from miner.results.tables.rules import rule_columns
from miner.results.tables.staleness import Stopped
from miner.run import Run
from miner.search.bars import IS_HYPOTHESIS
from miner.search.hypotheses import FEWEST_ROWS
from miner.search.splits import split_of
from miner.stats import luck
from miner.vocabulary import AS_GIVEN, GRADES

IS_EDGE = (pl.col("grade") == "robust") & IS_TRADABLE
_NOT_MEASURED: Row = {"tags": [], "failed_questions": [], "survivors": 0, "forward_periods": 0}


def findings_table(mined: Mined, stopped: Stopped) -> pl.DataFrame:
    rows = [_finding(mined, finding, stopped) for finding in mined.graded.findings]
    unmeasured = [_gone(mined.reads, change) for change in mined.graded.gone]
    unmeasured += _untested_hypotheses(mined, listed={row["finding_id"] for row in rows + unmeasured})
    for row in unmeasured:
        if target := mined.run.grid.targets.get(row["target"]):
            row["tags"] = list(target.tags)
    return in_order(schemas.FINDINGS.frame(rows + unmeasured))


def in_order(findings: pl.DataFrame) -> pl.DataFrame:
    best_first = pl.col("grade").cast(pl.Enum(GRADES))
    return findings.sort(best_first, -pl.col("dev_t"), "finding_id", nulls_last=True)


def _finding(mined: Mined, finding: Graded, stopped: Stopped) -> Row:
    grid, spec = mined.run.grid, finding.lead.spec
    series = grid.features[spec.series]
    states = {stopped[feed] for feed in series.inputs + grid.targets[spec.target].inputs if feed in stopped}
    cut, data_through = mined.subjects[spec.target].cut, mined.market.targets[spec.target].data_through
    row = finding_row(finding, series.family, cut, data_through, has_ended=bool(states), is_stale="stale" in states)
    row |= rule_columns(mined.subjects[spec.target], finding.lead, finding.frozen)
    return row | bar_columns(finding.lead, grid.targets[spec.target].protocol, finding.frozen)


def finding_row(finding: Graded, family: str, cut: int, data_through: int, *, has_ended: bool, is_stale: bool) -> Row:
    lead, frozen = finding.lead, finding.frozen
    tags = list(finding.tags)
    if is_stale:
        tags.append("stale")
    row = lead_columns(lead)
    row |= {
        "finding_id": finding.id,
        "feature_family": family,
        "survivors": finding.survivors,
        "grade": finding.grade,
        "reason": finding.reason,
        "tags": tags,
        "failed_questions": [answer.question for answer in lead.answers if answer.verdict == "fail"],
        "holdout_start": frozen.cut if frozen else to_datetime(cut),
        "holdout_end": frozen.window_end if frozen else None,
        "has_ended": has_ended,
        "data_through": to_datetime(data_through),
    }
    return row | _holdout_columns(finding.verdict) | _forward_columns(finding)


def lead_columns(lead: Lead) -> Row:
    row = vars(lead.spec) | vars(lead.standing) | vars(lead.figures) | _luck_columns(lead)
    return row | vars(lead.as_hypothesis) if lead.as_hypothesis else row


def bar_columns(lead: Lead, protocol: Protocol, frozen: Frozen | None) -> Row:
    """The bars that are applied. A frozen finding keeps its own if the protocol has been eased since."""
    answered = (answer.threshold or 0 for answer in lead.answers if answer.question == "luck")
    return {
        "t_needed": max([split_of(protocol).t_needed(lead.standing.search), *answered]),
        "scored_on": "validate" if protocol.validate_share else "development",
        "holdout_t_needed": protocol.holdout_t,
        "forward_needed": strictest(protocol, frozen).lift_at if frozen else None,
    }


def _gone(reads: Reads, change: Row) -> Row:
    """A finding that can no longer be tested keeps what its holdout said."""
    read = next((frozen for frozen in reads.spent if frozen.finding_id == change["finding_id"]), None)
    row = change | _NOT_MEASURED | {"reason": change["cause"], "holdout_start": read.cut if read else None}
    row["direction"] = read.direction if read and change["transform"] != AS_GIVEN else None
    return row | _holdout_columns(reads.verdicts.get(read.read_id) if read else None)


def _untested_hypotheses(mined: Mined, listed: set[str]) -> list[Row]:
    """A hypothesis is a finding even when there is nothing to measure."""
    untested, rows = mined.evaluated.specs.filter(IS_HYPOTHESIS, pl.col("rho").is_null()), []
    for spec, row in zip(specs_in(untested), untested.iter_rows(named=True), strict=True):
        if (finding_id := mined.run.grid.finding_id(spec)) in listed:
            continue
        because = "its feature or its outcome never changes"
        if row["status"] == "too_short":
            because = f"it has {row['n']} rows that do not overlap before the holdout, and {FEWEST_ROWS} are needed"
        outcome = {"finding_id": finding_id, "grade": "weak", "reason": f"It could not be tested: {because}."}
        rows.append(row | _NOT_MEASURED | outcome | {"direction": spec.sign} | _holdout_columns(None))
    return rows


def _luck_columns(lead: Lead) -> Row:
    standing, figures = lead.standing, lead.figures
    return {
        "bonferroni_p": min(standing.p * standing.trials, 1.0),
        "luck_bar": standing.luck_bar,
        "noise_sharpe": luck.noise_sharpe(standing.trials, figures.years),
        "deflated_sharpe": luck.deflated_sharpe(
            figures.excess_sharpe / figures.per_year**0.5,
            figures.periods,
            figures.skew,
            figures.kurtosis,
            trials=standing.trials,
            # That of worthless rules. The spread of this run's own specs would count true effects as luck.
            trial_variance=1 / max(figures.periods, 1),
        ),
    }


def _holdout_columns(verdict: Verdict | None) -> Row:
    if not verdict:
        return {"holdout": "unread"}
    return {
        "holdout": verdict.holdout,
        "holdout_t": verdict.t,
        "holdout_q": verdict.q,
        "holdout_read_at": verdict.recorded_at,
    }


def _forward_columns(finding: Graded) -> Row:
    if not (forward := finding.forward):
        return {"forward_periods": 0}
    return {
        "forward_periods": len(forward.opened.payoffs.gross),
        "forward_ratio": forward.course.ratio,
        "forward_fall": forward.course.fall,
    }


def checklist_table(findings: Sequence[Finding]) -> pl.DataFrame:
    rows = []
    for finding in findings:
        for number, answer in enumerate(finding.lead.answers, 1):
            remedy = None
            if answer.verdict == "fail":
                remedy = answer.remedy or QUESTIONS[answer.question].remedy
            row = vars(answer) | {"finding_id": finding.id, "number": number, "remedy": remedy}
            if answer.question == "baselines" and answer.verdict == "pass":
                # One that release 0.1 froze says "it beats holding the target", of what is an alpha.
                row["detail"] = baselines_in_words(finding.lead.breakdown.baselines)
            rows.append(row)
    return schemas.CHECKLIST.frame(rows).sort("finding_id", "number")


def history_table(run: Run) -> pl.DataFrame:
    study = run.grid.study
    is_new = pl.col("entry") > run.workspace.published.entries_at_latest(study)
    return grade_changes(run).filter(study=study).with_columns(is_new=is_new)
