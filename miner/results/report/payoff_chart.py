"""A finding's cumulative payoffs. No line crosses a time in which nothing was measured."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import cycle

import numpy as np
import polars as pl

from miner.results.report.axes import SECONDS_A_DAY, days_of, number_axis, time_axis
from miner.results.report.charts import Chart, Floats, Line, band, stretch
from miner.targets.units import Unit

OWN_LINES = ("net", "gross")
BASELINE_STYLES = ("first", "second", "third")
SHADED = {"validate": "validation", "holdout": "holdout, read once", "forward": "forward watch"}

Stretches = list[tuple[Floats, Floats]]


@dataclass
class Curves:
    """One finding's rows of `curves`, with times in days."""

    lines: dict[str, Stretches] = field(default_factory=dict)
    blocks: dict[str, tuple[float, float]] = field(default_factory=dict)


def curves_by_finding(curves: pl.DataFrame) -> Mapping[str, Curves]:
    curves = curves.with_columns(day=pl.col("time").dt.epoch("s") / SECONDS_A_DAY).with_row_index("row")
    days, sums = curves["day"].to_numpy(), curves["cumulative"].to_numpy()
    found: dict[str, Curves] = {}
    # Release 0.1 counted no stretches.
    is_past_unread = (pl.col("block") == "forward") & (pl.col("block") != "holdout").all().over("finding_id")
    stretches = curves.group_by("finding_id", "line", "stretch", is_past_unread, maintain_order=True).agg("row")
    for (finding_id, line), rows in zip(stretches.select("finding_id", "line").rows(), stretches["row"], strict=True):
        own = rows.to_numpy()
        found.setdefault(finding_id, Curves()).lines.setdefault(line, []).append((days[own], sums[own]))
    blocks = curves.group_by("finding_id", "block", maintain_order=True).agg(
        first=pl.col("day").min(), last=pl.col("day").max()
    )
    for finding_id, block, first, last in blocks.rows():
        found[finding_id].blocks[block] = first, last
    return found


def payoff_chart(curves: Curves, unit: Unit, unread: tuple[datetime, datetime] | None) -> Chart:
    spans = dict(curves.blocks)
    if unread:
        spans["unread"] = days_of(unread[0]), days_of(unread[1])
    x = time_axis("date", min(first for first, _ in spans.values()), max(last for _, last in spans.values()))
    sums = np.concatenate([each for stretches in curves.lines.values() for _, each in stretches])
    low, high = float(sums.min(initial=0)), float(sums.max(initial=0))
    y = number_axis(f"Summed {unit.words}", low, high, is_share=unit.is_share)

    styles = {name: name for name in OWN_LINES if name in curves.lines}
    styles |= zip((name for name in curves.lines if name not in OWN_LINES), cycle(BASELINE_STYLES))
    lines = [
        Line(name, style, [stretch(x, y, *points) for points in curves.lines[name]]) for name, style in styles.items()
    ]
    names = SHADED | {"unread": "holdout, unread"}
    in_order = sorted(spans.keys() & names.keys(), key=spans.__getitem__)
    return Chart(x, y, lines=lines, bands=[band(x, names[block], block, *spans[block]) for block in in_order])
