"""The one row that sums a run up."""

import numpy as np
import polars as pl

from miner.results import schemas
from miner.results.query import IS_TRADABLE
from miner.results.tables.findings import IS_EDGE
from miner.results.tables.mined import Mined, Row
from miner.results.tables.missing import missing_feeds
from miner.results.tables.reach import reach_columns
from miner.search.bars import IS_HYPOTHESIS
from miner.search.untestable import why_untestable
from miner.stats import luck
from miner.vocabulary import AS_GIVEN, GRADES
from miner.workspace.published import run_id
from miner.workspace.trials import count_trials
from miner.workspace.version import code_version

LEAK_QUESTIONS = ("look_ahead", "foresight")


def run_table(mined: Mined, specs: pl.DataFrame, findings: pl.DataFrame, judgements: pl.DataFrame) -> pl.DataFrame:
    run, draws, trials = mined.run, mined.evaluated.placebo, count_trials(mined.run.ledger)
    survivors = specs.filter(status="survivor").height
    row: Row = {
        "study": run.grid.study,
        "run_id": run_id(mined.evaluated.batch, run.as_of),
        "registration": mined.registered.registration.hash,
        "amendment": mined.registered.amendment,
        "as_of": run.as_of,
        "started_at": run.started_at,
        "replay": run.replay,
        "code": code_version(),
        "ledger_entries": len(run.ledger.entries),
        "registered": specs.height,
        "no_data": specs.filter(status="no_data").height,
        "missing_series": missing_feeds(run.grid),
        "too_short": specs.filter(status="too_short").height,
        "constant": specs.filter(status="constant").height,
        "tested": specs["q"].count(),
        "untested_because": None
        if specs["q"].count() or not mined.subjects
        else why_untestable(run.grid, mined.subjects),
        "survivors": survivors,
        "findings": findings.height,
        "trials": trials.for_luck_bar,
        "raw_trials": trials.raw,
        "reads": trials.reads,
        "luck_bar": luck.expected_best(trials.for_luck_bar),
    }
    row |= _for_the_headline(mined, specs, findings) | reach_columns(mined, findings, trials.for_luck_bar)
    for grade in GRADES:
        row[grade] = findings.filter(grade=grade).height
    if len(draws):
        row["placebo_median"] = np.median(draws)
        row["placebo_share"] = np.mean(draws >= specs.filter(~IS_HYPOTHESIS, status="survivor").height)
    if judgements.height:
        # Of several sets, the one with the most to show.
        row |= judgements.sort("spa_p", nulls_last=True).select("verdict", "spa_p", "pbo").row(0, named=True)
        row["judged"] = specs.filter(transform=AS_GIVEN).height
    return schemas.RUN.frame([row])


def _for_the_headline(mined: Mined, specs: pl.DataFrame, findings: pl.DataFrame) -> Row:
    edges, tested = findings.filter(IS_EDGE), specs.select("target", "sign", "q").drop_nulls("q")
    name = pl.when(transform=AS_GIVEN).then("series").otherwise(pl.format("{} → {}", "series", "target"))
    is_a_leak = pl.any_horizontal(pl.col("failed_questions").list.contains(question) for question in LEAK_QUESTIONS)
    # One that is frozen unread, as a variant is, will never be read.
    awaits_its_read = (pl.col("failed_questions").list.len() == 0) & pl.col("holdout_end").is_null()
    untradable = [name for name, target in mined.run.grid.targets.items() if target.tags]
    return {
        "robust_edges": edges.height,
        "edges": edges.select(pl.coalesce("hypothesis", name)).to_series().to_list(),
        "ended_edges": edges.filter("has_ended").height,
        "promising_edges": findings.filter(IS_TRADABLE, grade="promising").height,
        "unread_edges": findings.filter(IS_TRADABLE, awaits_its_read, grade="promising").height,
        "leaks": findings.filter(is_a_leak).height,
        "tradable_specs": tested.filter(~pl.col("target").is_in(untradable)).height,
        "hypotheses": tested.filter(IS_HYPOTHESIS).height,
    }
