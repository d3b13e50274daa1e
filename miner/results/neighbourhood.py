"""A finding's rank correlation at each lag and horizon, on the rows that its own figures rest on.

The cut rolls forward with new data, and a frozen finding keeps its old one. The newest screen then takes in rows of
that finding's holdout, read or not, so its neighbours are measured again at its own cut and kept in `details`.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from grid.specs import Spec
    from miner.search.subject import Subject

SECTION = "neighbour"
_LINE_OF_SPECS = ["series", "transform", "target"]


def neighbour_details(subject: "Subject", spec: "Spec") -> Iterator[dict[str, Any]]:
    feature = subject.features[spec.series]
    for horizon in subject.definition.horizons:
        rows = subject.explored.rows(horizon)
        for lag in subject.definition.lags:
            sample = rows.ranking.sample(rows, feature.values(rows, lag, spec.transform))
            screened = sample.rows.screened()
            rho = sample.correlation(screened)
            yield {"section": SECTION, "label": f"{horizon}/{lag}", "value": rho, "rows": int(screened.sum())}


def neighbourhoods(findings: pl.DataFrame, specs: pl.DataFrame, details: pl.DataFrame) -> pl.DataFrame:
    """`finding_id`, `horizon`, `span`, `lag` and `rho`. A hypothesis has none."""
    findings = findings.filter(pl.col("hypothesis").is_null(), pl.col("rho").is_not_null())
    near = (
        specs.select(*_LINE_OF_SPECS, "hypothesis", "horizon", "span", "lag", "rho", "holdout_start")
        .filter(pl.col("hypothesis").is_null(), pl.col("series").is_in(findings["series"].unique().to_list()))
        .join(findings.select("finding_id", *_LINE_OF_SPECS, own_cut="holdout_start"), on=_LINE_OF_SPECS)
    )
    at_own_cut = details.filter(section=SECTION).select("finding_id", "label", "value")
    both = near.with_columns(label=pl.format("{}/{}", "horizon", "lag")).join(
        at_own_cut, on=["finding_id", "label"], how="left"
    )
    has_moved = pl.col("holdout_start") != pl.col("own_cut")
    rho = pl.when(has_moved & pl.col("rho").is_not_null()).then("value").otherwise("rho")
    return (
        both.select("finding_id", "horizon", "span", "lag", rho=rho)
        .filter(pl.col("rho").is_not_null().any().over("finding_id"))
        .sort("finding_id", "horizon", "lag")
    )
