"""The schemas of a run's results."""

from typing import get_args

import polars as pl

from miner.inspection.remarks import Outcome, Role
from miner.results.strategy_schemas import JUDGEMENTS, STRATEGIES
from miner.vocabulary import GRADE, HOLDOUT_STATES, PREVIOUS_GRADE, SIGN, STATUSES
from sources.store.schema import (
    CORRELATION,
    COUNT,
    FLAG,
    NUMBER,
    OPTIONAL_COUNT,
    OPTIONAL_NUMBER,
    OPTIONAL_TEXT,
    OPTIONAL_TIME,
    PROBABILITY,
    TEXT,
    TEXTS,
    TIME,
    Column,
    Schema,
)

_IS_TESTED = pl.col("status").is_in(["screened_out", "survivor"])
_ID = Column(pl.String, unique=True)
_SPEC = {
    **dict.fromkeys(["series", "feature_family", "transform", "target"], TEXT),
    "horizon": COUNT,
    "lag": COUNT,
    "span": OPTIONAL_TEXT,
}
_SCREEN = {"n": OPTIONAL_COUNT, "rho": CORRELATION, "p": PROBABILITY, "q": PROBABILITY, "family_size": OPTIONAL_COUNT}
_HYPOTHESIS = {"hypothesis": OPTIONAL_TEXT, "sign": SIGN}
GAUNTLET_FIGURES = {
    "hac_t": OPTIONAL_NUMBER,
    "controlled_t": OPTIONAL_NUMBER,
    "oos_excess": OPTIONAL_NUMBER,
    "stability": PROBABILITY,
    "leave_one_out_p": PROBABILITY,
    "dev_t": OPTIONAL_NUMBER,
    "gross_sharpe": OPTIONAL_NUMBER,
    "net_sharpe": OPTIONAL_NUMBER,
    "net_sharpe_late": OPTIONAL_NUMBER,
}

SPECS = Schema(
    "specs",
    {
        "spec_id": _ID,
        **_SPEC,
        "status": Column(pl.String, among=(*STATUSES, "no_data")),
        **_SCREEN,
        "dropped_windows": COUNT,
        "holdout_start": OPTIONAL_TIME,
        "finding_id": OPTIONAL_TEXT,
        **GAUNTLET_FIGURES,
        **_HYPOTHESIS,
    },
    {"just the tested specs have a q": pl.col("q").is_not_null() == _IS_TESTED},
)
FINDINGS = Schema(
    "findings",
    {
        "finding_id": _ID,
        "spec_id": TEXT,
        **_SPEC,
        "feature_family": OPTIONAL_TEXT,
        "grade": GRADE,
        "tags": TEXTS,
        "failed_questions": TEXTS,
        "reason": TEXT,
        "direction": SIGN,
        "rule": OPTIONAL_TEXT,
        "outcome": OPTIONAL_TEXT,
        "tilt": Column(pl.Boolean, nullable=True),
        "survivors": COUNT,
        **_SCREEN,
        "bonferroni_p": PROBABILITY,
        **GAUNTLET_FIGURES,
        "trials": OPTIONAL_COUNT,
        "luck_bar": OPTIONAL_NUMBER,
        "t_needed": OPTIONAL_NUMBER,
        "scored_on": Column(pl.String, nullable=True, among=["development", "validate"]),
        "noise_sharpe": OPTIONAL_NUMBER,
        "deflated_sharpe": PROBABILITY,
        "holdout": Column(pl.String, among=HOLDOUT_STATES),
        "holdout_t": OPTIONAL_NUMBER,
        "holdout_t_needed": OPTIONAL_NUMBER,
        "holdout_q": PROBABILITY,
        "holdout_start": OPTIONAL_TIME,
        "holdout_end": OPTIONAL_TIME,
        "holdout_read_at": OPTIONAL_TIME,
        "data_through": OPTIONAL_TIME,
        "has_ended": Column(pl.Boolean, nullable=True),
        "forward_periods": COUNT,
        "forward_ratio": OPTIONAL_NUMBER,
        "forward_needed": OPTIONAL_NUMBER,
        "forward_fall": PROBABILITY,
        **_HYPOTHESIS,
        "seen_by_grid": Column(pl.Boolean, nullable=True),
        "effect": OPTIONAL_NUMBER,
        "effect_low": OPTIONAL_NUMBER,
        "effect_high": OPTIONAL_NUMBER,
        "oos_r2": OPTIONAL_NUMBER,
    },
    {
        "a robust finding fails no question": (pl.col("grade") != "robust")
        | (pl.col("failed_questions").list.len() == 0)
    },
)
CHECKLIST = Schema(
    "checklist",
    {
        "finding_id": TEXT,
        "number": COUNT,
        "question": TEXT,
        "verdict": Column(pl.String, among=["pass", "fail", "does_not_apply"]),
        "value": OPTIONAL_NUMBER,
        "threshold": OPTIONAL_NUMBER,
        "fatal": FLAG,
        "detail": TEXT,
        "remedy": OPTIONAL_TEXT,
    },
)
DETAILS = Schema(
    "details",
    {
        "finding_id": TEXT,
        "section": TEXT,
        "label": TEXT,
        "value": OPTIONAL_NUMBER,
        "rows": OPTIONAL_COUNT,
        "text": OPTIONAL_TEXT,
    },
)
CURVES = Schema(
    "curves",
    {
        "finding_id": TEXT,
        "block": TEXT,
        "line": TEXT,
        "time": TIME,
        "cumulative": NUMBER,
        "stretch": Column(pl.Int64, between=COUNT.between, default=0),
    },
)
PAYOFFS = Schema(
    "payoffs",
    {
        "finding_id": TEXT,
        "block": TEXT,
        "time": TIME,
        "until": TIME,
        "position": OPTIONAL_NUMBER,
        "gross": NUMBER,
        "net": OPTIONAL_NUMBER,
        "excess": NUMBER,
    },
)
HISTORY = Schema(
    "history",
    {
        "finding_id": TEXT,
        "series": TEXT,
        "transform": TEXT,
        "target": TEXT,
        "horizon": COUNT,
        "lag": COUNT,
        "span": OPTIONAL_TEXT,
        "as_of": TIME,
        "previous": PREVIOUS_GRADE,
        "grade": GRADE,
        "cause": TEXT,
        # True for the changes since the study's last published run.
        "is_new": FLAG,
    },
)
SIGNALS = Schema(
    "signals",
    {
        "finding_id": TEXT,
        "series": TEXT,
        "target": TEXT,
        "instrument": TEXT,
        "side": TEXT,
        "size": NUMBER,
        "act_by": TIME,
        "input_known_at": TIME,
        "input_age_days": NUMBER,
        "worst_odds": OPTIONAL_NUMBER,
    },
)
SOURCES = Schema(
    "sources",
    {
        "series": _ID,
        "state": Column(pl.String, among=["fresh", "history", "stale", "failed", "empty"]),
        "first": OPTIONAL_TIME,
        "last": OPTIONAL_TIME,
        "last_known_at": OPTIONAL_TIME,
        "fetched_at": OPTIONAL_TIME,
        "dates": COUNT,
        "versions": COUNT,
        "error": OPTIONAL_TEXT,
        "terms": TEXT,
    },
)
INSPECTION = Schema(
    "inspection",
    {
        "series": TEXT,
        "check_name": TEXT,  # `check` is a reserved word of SQL
        "outcome": Column(pl.String, among=get_args(Outcome)),
        "detail": TEXT,
        "cure": OPTIONAL_TEXT,
        "role": Column(pl.String, nullable=True, among=get_args(Role)),
        "finding_ids": TEXTS,
    },
)
PLACEBO = Schema("placebo", {"draw": COUNT, "survivors": COUNT})
RUN = Schema(
    "run",
    {
        "study": TEXT,
        "run_id": TEXT,
        "registration": TEXT,
        "code": TEXT,
        "as_of": TIME,
        "started_at": TIME,
        "replay": FLAG,
        "amendment": OPTIONAL_TEXT,
        "ledger_entries": COUNT,
        "registered": COUNT,
        "no_data": Column(pl.Int64, between=COUNT.between, default=0),
        "missing_series": Column(pl.List(pl.String), default=[]),
        "too_short": COUNT,
        "constant": COUNT,
        "tested": COUNT,
        "untested_because": OPTIONAL_TEXT,
        "survivors": COUNT,
        "findings": COUNT,
        "robust": COUNT,
        "promising": COUNT,
        "weak": COUNT,
        "failed": COUNT,
        "robust_edges": COUNT,
        "edges": Column(pl.List(pl.String), default=[]),
        "ended_edges": OPTIONAL_COUNT,
        "promising_edges": OPTIONAL_COUNT,
        "unread_edges": OPTIONAL_COUNT,
        "leaks": OPTIONAL_COUNT,
        "tradable_specs": OPTIONAL_COUNT,
        "hypotheses": OPTIONAL_COUNT,
        "placebo_median": OPTIONAL_NUMBER,
        "placebo_share": PROBABILITY,
        "trials": COUNT,
        "raw_trials": COUNT,
        "reads": COUNT,
        "luck_bar": NUMBER,
        "t_needed": OPTIONAL_NUMBER,
        "reach": OPTIONAL_NUMBER,
        "measured_reach": OPTIONAL_NUMBER,
        "out_of_reach": Column(pl.List(pl.String), default=[]),
        "reach_in_words": OPTIONAL_TEXT,
        "judged": OPTIONAL_COUNT,
        "verdict": OPTIONAL_TEXT,
        "spa_p": PROBABILITY,
        "pbo": PROBABILITY,
    },
)

TABLES = {
    table.name: table
    for table in (SPECS, FINDINGS, CHECKLIST, DETAILS, CURVES, HISTORY, SIGNALS, SOURCES, INSPECTION, PLACEBO, RUN)
}
TABLES |= {table.name: table for table in (PAYOFFS, STRATEGIES, JUDGEMENTS)}
NOT_IN_EARLY_RUNS = {STRATEGIES.name, JUDGEMENTS.name, INSPECTION.name, PAYOFFS.name}
"""Runs of release 0.1 did not publish these. They are read as empty."""
