"""What the report shows of one finding."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from miner.checklist.baselines import Comparison, comparison
from miner.results.neighbourhood import neighbourhoods
from miner.results.remarks import by_finding
from miner.results.report.axes import time_of
from miner.results.report.bar_charts import Panel, panels
from miner.results.report.charts import Chart
from miner.results.report.overview import Row
from miner.results.report.payoff_chart import Curves, curves_by_finding, payoff_chart
from miner.results.report.printing import in_unit, shown
from miner.results.units import units_in
from miner.results.wording import unread_holdout, way_forward
from miner.targets.units import Units
from miner.vocabulary import AS_GIVEN

BLOCKS = ("development", "explore", "validate", "holdout", "forward")
MOST_NEIGHBOURS = 9
"""Along each axis of the neighbourhood."""


@dataclass(frozen=True)
class Neighbourhood:
    spans: dict[int, str]
    """By horizon."""
    lags: list[int]
    rhos: dict[tuple[int, int], float | None]
    strongest: float


@dataclass(frozen=True)
class Card:
    """The evidence that stands under a finding's grade and figures."""

    checklist: list[Row]
    remarks: list[Row]
    way_forward: list[str]
    units: Units
    unread: tuple[datetime, datetime] | None
    payoff: Chart | None
    panels: list[Panel]
    baselines: list[Comparison]
    members: list[Row]
    blocks: list[str]
    by_block: dict[str, dict[str, str]]
    """By label, then by block: a figure or a fact, as it is printed."""
    neighbourhood: Neighbourhood | None


def cards(findings: pl.DataFrame, tables: Mapping[str, pl.DataFrame]) -> dict[str, Card]:
    """By finding id. Each table is gone through once, however many cards there are."""
    is_wanted = pl.col("finding_id").is_in(findings["finding_id"].to_list())
    checklist, details, curves = (tables[name].filter(is_wanted) for name in ("checklist", "details", "curves"))
    answers, parts, lines = _grouped(checklist), _grouped(details), curves_by_finding(curves)
    neighbours = _grouped(neighbourhoods(findings, tables["specs"], details))
    remarks = by_finding(tables["inspection"])
    return {
        key: _card(finding, answers[key], remarks.get(key, []), parts[key], lines.get(key), neighbours[key])
        for key, finding in zip(findings["finding_id"], findings.to_dicts(), strict=True)
    }


def _grouped(table: pl.DataFrame) -> defaultdict[str, list[Row]]:
    return defaultdict(list, table.rows_by_key("finding_id", named=True))


def _card(
    finding: Row,
    checklist: list[Row],
    remarks: list[Row],
    details: list[Row],
    curves: Curves | None,
    neighbours: list[Row],
) -> Card:
    sections = defaultdict(list)
    for row in details:
        sections[row["section"]].append(row)
    blocks = {block: sections[block] for block in BLOCKS if sections[block]}
    units, unread = units_in(details), unread_holdout(finding)
    if unread and curves and "forward" in curves.blocks:  # release 0.1 gave no `holdout_end`
        unread = unread[0], min(unread[1], time_of(curves.blocks["forward"][0]))
    failures = [row for row in checklist if row["verdict"] == "fail"]
    return Card(
        checklist=checklist,
        remarks=remarks,
        way_forward=way_forward(finding, failures) if checklist else [],
        units=units,
        unread=unread,
        payoff=payoff_chart(curves, units.payoff, unread) if curves else None,
        panels=panels(sections, units.outcome, finding["span"], has_feature=finding["transform"] != AS_GIVEN),
        baselines=[_compared(row) for row in sections["baseline"]],
        members=sections["member"],
        blocks=list(blocks),
        by_block=_by_block(blocks, units),
        neighbourhood=_neighbourhood(finding, neighbours) if len(neighbours) > 1 else None,
    )


def _compared(baseline: Row) -> Comparison:
    """Its `text` ends in its bar."""
    return comparison(baseline["label"], baseline["value"], float(baseline["text"].split()[-1]))


def _by_block(blocks: Mapping[str, list[Row]], units: Units) -> dict[str, dict[str, str]]:
    printed: dict[str, dict[str, str]] = defaultdict(dict)
    for block, rows in blocks.items():
        for row in rows:
            if row["value"] is None:
                printed[row["label"]][block] = shown(row["text"])
                continue
            printed[units.periods.words][block] = shown(row["rows"])
            is_share = units.payoff.is_share and row["label"].endswith("a year")
            printed[row["label"]][block] = in_unit(row["value"], is_share)
    return dict(printed)


def _neighbourhood(finding: Row, specs: list[Row]) -> Neighbourhood:
    def nearest(axis: str) -> list[int]:
        by_distance = sorted({spec[axis] for spec in specs}, key=lambda value: (abs(value - finding[axis]), value))
        return sorted(by_distance[:MOST_NEIGHBOURS])

    spans = {spec["horizon"]: spec["span"] or f"horizon {spec['horizon']}" for spec in specs}
    return Neighbourhood(
        spans={horizon: spans[horizon] for horizon in nearest("horizon")},
        lags=nearest("lag"),
        rhos={(spec["horizon"], spec["lag"]): spec["rho"] for spec in specs},
        strongest=max(abs(spec["rho"] or 0) for spec in specs) or 1,
    )
