"""What the report says of the run as a whole. However large the grid, each part stays small."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from miner.results.query import IS_TRADABLE, IS_UNWELL
from miner.results.report.axes import bar_axis, number_axis
from miner.results.report.charts import HISTOGRAM_WIDTH, Chart, Level, bars, from_the_top
from miner.vocabulary import GRADES

MOST_CHANGES = 8
MOST_MISSES = 5
MOST_ROWS = 300
MOST_TARGETS = 60
MOST_FAMILIES = 30
P_BINS = 20
WORST_STATE_FIRST = ("failed", "empty", "stale", "fresh", "history")

Row = dict[str, Any]


@dataclass(frozen=True)
class Changes:
    notable: list[Row]
    more: int
    new_weak: int
    new_without_edge: int


def changes(history: pl.DataFrame, findings: pl.DataFrame) -> Changes:
    """What arrives as weak, or cannot be traded, is counted and not listed: it would bury the news that matters."""
    without_edge = findings.filter(~IS_TRADABLE)["finding_id"].to_list()
    new = history.filter("is_new").with_columns(is_tradable=~pl.col("finding_id").is_in(without_edge))
    arrives, is_weak = pl.col("previous").is_null(), pl.col("grade") == "weak"
    notable = new.filter(~arrives | (~is_weak & pl.col("is_tradable")))
    lost_grades_first = pl.col("previous").ne_missing("robust"), pl.col("grade").cast(pl.Enum(GRADES))
    ordered = notable.sort(~pl.col("is_tradable"), *lost_grades_first, "finding_id")
    return Changes(
        notable=ordered.head(MOST_CHANGES).to_dicts(),
        more=max(notable.height - MOST_CHANGES, 0),
        new_weak=new.filter(arrives, is_weak).height,
        new_without_edge=new.filter(arrives, ~is_weak, ~pl.col("is_tradable")).height,
    )


def placebo_chart(placebo: pl.DataFrame, survivors: int) -> Chart | None:
    """Bins double in width, since noise mostly leaves a few survivors and now and then hundreds."""
    if placebo.is_empty():
        return None
    bins, own = np.frexp(placebo["survivors"].to_numpy())[1], survivors.bit_length()
    counts = np.bincount(bins, minlength=max(own + 1, 4))
    ranges = [(2**place // 2, 2**place - 1) for place in range(len(counts))]
    shares = (counts / placebo.height).tolist()
    spans = [f"{low:,} to {high:,}" if high > low else f"{low:,}" for low, high in ranges]
    tips = [f"{span} survivors: {share:.1%} of the draws" for span, share in zip(spans, shares, strict=True)]
    x = bar_axis("survivors; each bar spans a doubling", [f"{low:,}" for low, _ in ranges], at_edges=True)
    y = number_axis("Share of the placebo's draws", 0, max(shares), is_share=True)
    drawn = bars(y, shares, tips, width=HISTOGRAM_WIDTH, marked=own)
    return Chart(x, y, bars=drawn, marked=f"this run: {survivors:,}")


def p_value_chart(specs: pl.DataFrame) -> Chart | None:
    p = specs["p"].drop_nulls().to_numpy()
    if not len(p):
        return None
    counts, edges = np.histogram(p, P_BINS, (0, 1))
    shares = (counts / len(p)).tolist()
    tips = [
        f"p from {low:.2f} to {high:.2f}: {share:.1%} of the specs"
        for (low, high), share in zip(pairwise(edges), shares, strict=True)
    ]
    x = bar_axis("p-value of the rank correlation", [f"{edge:g}" for edge in edges[:-1]], at_edges=True)
    y = number_axis("Share of the tested specs", 0, max(shares), is_share=True)
    noise = Level("what noise would give", "first", from_the_top(y, 1 / P_BINS))
    return Chart(x, y, bars=bars(y, shares, tips, width=HISTOGRAM_WIDTH), levels=[noise])


def nearest_misses(specs: pl.DataFrame) -> list[Row]:
    """For a run with no finding: the best spec of each of the few series and targets that came closest."""
    closest = specs.drop_nulls("p").bottom_k(2000, by="p").sort("p", "spec_id")
    return closest.unique(["series", "target"], keep="first", maintain_order=True).head(MOST_MISSES).to_dicts()


@dataclass(frozen=True)
class SurvivorMap:
    families: list[str]
    targets: list[str]
    cells: dict[tuple[str, str], Row]
    is_cut: bool
    highest_share: float


def survivor_map(specs: pl.DataFrame) -> SurvivorMap:
    cells = specs.group_by("feature_family", "target").agg(
        tested=pl.col("p").count(), survivors=(pl.col("status") == "survivor").sum(), best_q=pl.col("q").min()
    )
    cells = cells.with_columns(share=pl.col("survivors") / pl.col("tested").clip(1))

    def busiest(axis: str, most: int) -> list[str]:
        totals = cells.group_by(axis).agg(pl.col("survivors").sum())
        return totals.sort("survivors", axis, descending=[True, False])[axis].head(most).to_list()

    families, targets = busiest("feature_family", MOST_FAMILIES), busiest("target", MOST_TARGETS)
    kept = cells.filter(pl.col("feature_family").is_in(families), pl.col("target").is_in(targets)).to_dicts()
    return SurvivorMap(
        families,
        targets,
        {(cell["feature_family"], cell["target"]): cell for cell in kept},
        is_cut=len(kept) < cells.height,
        highest_share=max(cell["share"] for cell in kept) or 1,
    )


@dataclass(frozen=True)
class Health:
    states: dict[str, int]
    unwell: dict[str, int]
    rows: list[Row]
    total: int


def source_health(sources: pl.DataFrame) -> Health:
    worst_first = sources.sort(pl.col("state").cast(pl.Enum(WORST_STATE_FIRST)), "series")
    states = worst_first.group_by("state", maintain_order=True).len()
    return Health(
        dict(states.rows()),
        dict(states.filter(IS_UNWELL).rows()),
        worst_first.head(MOST_ROWS).to_dicts(),
        sources.height,
    )
