"""Every table that a run publishes."""

import numpy as np
import polars as pl

from miner.results import schemas
from miner.results.portraits import curves_table, payoffs_table
from miner.results.tables.findings import checklist_table, findings_table, history_table
from miner.results.tables.inputs import inspection_table, sources_table
from miner.results.tables.mined import Mined
from miner.results.tables.rules import with_spans
from miner.results.tables.signals import signals_table
from miner.results.tables.specs import specs_table
from miner.results.tables.staleness import stopped_feeds
from miner.results.tables.strategies import with_strategies
from miner.results.tables.summary import run_table


def tabulate(mined: Mined) -> dict[str, pl.DataFrame]:
    stopped = stopped_feeds(mined)
    specs, findings = with_spans(specs_table(mined), mined), with_spans(findings_table(mined, stopped), mined)
    draws = mined.evaluated.placebo
    tables = {
        "specs": specs,
        "findings": findings,
        "checklist": checklist_table([*mined.graded.findings, *mined.graded_strategies]),
        "details": schemas.DETAILS.frame(row for each in mined.portraits for row in each.details),
        "curves": curves_table(mined.portraits),
        "payoffs": payoffs_table(mined.portraits),
        "history": with_spans(history_table(mined.run), mined),
        "signals": signals_table(mined, findings),
        "sources": sources_table(mined.run.grid.holdings, stopped),
        "inspection": inspection_table(mined),
        "placebo": pl.DataFrame({"draw": np.arange(len(draws)), "survivors": draws}),
    }
    tables = with_strategies(tables, mined)
    return tables | {"run": run_table(mined, tables["specs"], tables["findings"], tables["judgements"])}
