"""Holdouts as a budget: spending one by hand, and the account of what has been spent."""

from datetime import UTC, datetime, timedelta

import polars as pl

from grid.study import Study
from miner.records import FROZEN, VERDICTS
from miner.results import Results
from miner.run import Options, Reading, Runner
from miner.workspace import Workspace
from sources.errors import InputError


def read_holdout(
    study: Study, workspace: Workspace, finding_id: str, prediction: str, runner: Runner | None = None
) -> tuple[Results, str]:
    """Run the study again as of its last run, reading this finding's holdout and no other. Also gives its full id."""
    from miner.pipeline import mine

    if not prediction.strip():
        raise InputError("the prediction is empty; write down what you expect before you look")
    with workspace.writing(f"a holdout read of {study.name}"):
        last = Results.latest(workspace, study.name)
        finding = last.finding(finding_id)
        if finding["failed_questions"] or finding["holdout"] != "unread":
            state = (
                f"has failed {', '.join(finding['failed_questions'])}" if finding["failed_questions"] else "was read"
            )
            raise InputError(
                f"the holdout of finding {finding['finding_id']} stays shut, as it {state}. {finding['reason']}"
            )
        options = Options(reading=Reading(finding["finding_id"], prediction))
        return mine(study, workspace, last.summary["as_of"], runner, options), finding["finding_id"]


def spent_holdouts(workspace: Workspace) -> pl.DataFrame:
    """Each read with its prediction and outcome, and when as much new data will have arrived as it used."""
    ledger = workspace.ledger
    outcomes = ledger.table(VERDICTS).select("read_id", "holdout", "t", "q")
    reads = ledger.table(FROZEN).filter(purpose="read").join(outcomes, on="read_id", how="left", maintain_order="left")
    rebuilt_at = pl.col("window_end") + (pl.col("window_end") - pl.col("cut"))
    return reads.select(
        *("recorded_at", "study", "finding_id", "series", "transform", "target", "horizon", "lag", "cut", "window_end"),
        *("prediction", "expected_t", "chance", "holdout", "t", "q"),
        rebuilt_at=rebuilt_at,
        years_to_rebuild=((rebuilt_at - datetime.now(UTC)) / timedelta(days=365.2425)).clip(lower_bound=0),
    )
