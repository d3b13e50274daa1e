"""The columns that say what a rule does, and how far its outcome reaches."""

import numpy as np
import polars as pl

from miner.checklist.leads import Lead
from miner.holdout.frozen import Frozen
from miner.results.rules import rule_in_words, span_in_words
from miner.results.tables.mined import Mined, Row
from miner.search.rule import Rule
from miner.search.subject import Subject


def rule_columns(subject: Subject, lead: Lead, frozen: Frozen | None) -> Row:
    """Of the frozen rule if there is one, since that is what is traded."""
    spec, feature = lead.spec, subject.features[lead.spec.series]
    phrases, rows = subject.target.presentation.phrases(spec.horizon), subject.explored.rows(spec.horizon)
    if frozen and frozen.spec_id == spec.spec_id:
        rule = frozen.rule
    else:
        training = np.empty(0)
        if not phrases.ends:
            training = rows.ranking.sample(rows, feature.values(rows, spec.lag, spec.transform)).feature
        rule = Rule.fit(training, rows, lead.figures.direction, subject.method)
    outcome = subject.target.presentation.units.outcome
    unit = f"{outcome.words} (0.01 is 1%)" if outcome.is_share else outcome.words
    return vars(rule_in_words(rule, spec, feature, rows, phrases)) | {"outcome": unit}


def with_spans(table: pl.DataFrame, mined: Mined) -> pl.DataFrame:
    """Its `span` stays null where the target has left the study."""
    spans = [
        (target, horizon, span_in_words(mined.subjects[target].target.presentation.phrases(horizon)))
        for target, horizon in table.select("target", "horizon").unique().rows()
        if target in mined.subjects
    ]
    known = pl.DataFrame(spans, {"target": pl.String, "horizon": pl.Int64, "span": pl.String}, orient="row")
    return table.drop("span", strict=False).join(known, on=["target", "horizon"], how="left", maintain_order="left")
