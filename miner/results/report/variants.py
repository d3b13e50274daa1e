"""What the report shows of a set of strategies. However many they are, each picture stays small."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from miner.results.report.axes import days_of, log_axis, number_axis, time_axis
from miner.results.report.cards import MOST_NEIGHBOURS
from miner.results.report.charts import Chart, Dot, Floats, Level, Line, from_the_top, stretch
from miner.results.report.overview import Row
from miner.results.report.printing import shown

MOST_POINTS = 1500
MOST_LISTED = 10
MOST_PARAMETERS = 3
SHARPE = "Sharpe ratio, annual"
_NUMBER = re.compile(r"((?:(?<==)-)?\d+(?:\.\d+)?(?:e-\d+)?)")


@dataclass(frozen=True)
class Plateau:
    """The Sharpe ratios around the best, along two parameters, with any others held at the best one's."""

    axes: tuple[str, str]
    rows: list[float]
    columns: list[float]
    cells: dict[tuple[float, float], float]
    best: tuple[float, float]

    @property
    def strongest(self) -> float:
        return max(map(abs, self.cells.values())) or 1


@dataclass(frozen=True)
class Variants:
    judgement: Row
    listed: list[Row]
    sharpes: Chart
    ranks: Chart | None
    plateau: Plateau | None
    by_parameter: list[Chart]
    equity: Chart
    drawdown: Chart


def variants(judgements: pl.DataFrame, strategies: pl.DataFrame) -> list[Variants]:
    return [
        _variants(judgement, strategies.filter(set_name=judgement["set_name"]).drop_nulls("sharpe"))
        for judgement in judgements.drop_nulls("best").to_dicts()
    ]


def _variants(judgement: Row, tested: pl.DataFrame) -> Variants:
    """The best is the first row of `tested`."""
    labels, values, alike = _parameters(tested)
    plateau = _plateau(labels, values, alike["sharpe"].to_numpy())
    by_parameter = [
        _dots(alike.with_columns(x=values[:, place], y="sharpe"), label, SHARPE)
        for place, label in enumerate([] if plateau else labels[:MOST_PARAMETERS])
    ]
    in_order = tested.with_columns(x=pl.col("sharpe").rank("ordinal", descending=True), y="sharpe")
    levels = [
        ("needed to pass", "second", judgement["needed_sharpe"]),
        ("best by luck", "first", judgement["luck_sharpe"]),
    ]
    ranks = None
    if tested.height > 2:
        ranked = tested.with_columns(x=pl.col("first_half_sharpe").rank(), y=pl.col("second_half_sharpe").rank())
        ranks = _dots(ranked, "rank in the first half; high is good", "Rank in the second half")
    days = np.array([days_of(time) for time in judgement["times"]])
    return Variants(
        judgement=judgement,
        listed=tested.head(MOST_LISTED).to_dicts(),
        sharpes=_dots(in_order, "variants, highest first", SHARPE, levels),
        ranks=ranks,
        plateau=plateau,
        by_parameter=by_parameter,
        equity=_equity(days, np.log10(judgement["equity"])),
        drawdown=_drawdown(days, np.array(judgement["drawdown"])),
    )


def _equity(days: Floats, logarithms: Floats) -> Chart:
    title = "What 1 became, compounded; the scale is logarithmic"
    x, y = time_axis("date", days[0], days[-1]), log_axis(title, logarithms.min(initial=0), logarithms.max(initial=0))
    return Chart(x, y, lines=[Line("1 became", "gross", [stretch(x, y, days, logarithms)])])


def _drawdown(days: Floats, falls: Floats) -> Chart:
    x, y = time_axis("date", days[0], days[-1]), number_axis("Fall from its peak", falls.min(), 0, is_share=True)
    return Chart(x, y, lines=[Line("drawdown", "fall", [stretch(x, y, days, falls)])])


def _dots(points: pl.DataFrame, x_title: str, y_title: str, levels: Sequence[tuple[str, str, float]] = ()) -> Chart:
    """The first point is marked. Of very many, the best are kept, and an even sample of the rest."""
    place = pl.int_range(pl.len())
    kept = points.filter((place < MOST_LISTED) | (place % math.ceil(points.height / MOST_POINTS) == 0))
    names, xs, ys = (kept[column].to_list() for column in ("strategy", "x", "y"))
    heights = [*ys, *(level for _, _, level in levels)]
    x = number_axis(x_title, min(xs), max(xs), is_whole=all(float(each).is_integer() for each in xs))
    y = number_axis(y_title, min(heights), max(heights))
    dots = [
        Dot(x.percent(across), from_the_top(y, up), f"{name}: {shown(up)}", is_marked=name == names[0])
        for name, across, up in zip(names, xs, ys, strict=True)
    ]
    lines = [Level(name, style, from_the_top(y, level)) for name, style, level in levels]
    # The marked dot is drawn last, on top of the others.
    return Chart(x, y, dots=dots[::-1], levels=lines, marked=f"the best: {names[0]}")


def _parameters(tested: pl.DataFrame) -> tuple[list[str], np.ndarray, pl.DataFrame]:
    """The numbers that vary among the names that read like the best one's: their labels, their values, those rows."""
    parts = [_NUMBER.split(name) for name in tested["strategy"]]
    words = parts[0][::2]
    is_alike = [each[::2] == words for each in parts]
    values = np.array([each[1::2] for each, alike in zip(parts, is_alike, strict=True) if alike], np.float64)
    varying = [place for place in range(values.shape[1]) if len(np.unique(values[:, place])) > 1]
    if len(words) == 2 and not words[0].endswith("=") and np.ptp(values) == len(values) - 1 and values.min() <= 1:
        varying = []  # they are only numbered
    labels = [_label(words[place], place) for place in varying]
    return labels, values[:, varying], tested.filter(is_alike)


def _label(before: str, place: int) -> str:
    words = re.findall(r"[^\W\d_]+(?:_[^\W\d_]+)*", before)
    return words[-1] if words and (place or before.endswith("=") or before[-1].isalpha()) else f"number {place + 1}"


def _plateau(labels: list[str], values: np.ndarray, sharpes: np.ndarray) -> Plateau | None:
    """None unless the variants lie on a grid, as those of a random search do not."""
    if len(labels) < 2:
        return None
    counts = [len(np.unique(column)) for column in values.T]
    axes = sorted(np.argsort(counts)[-2:].tolist())
    others = [place for place in range(len(labels)) if place not in axes]
    in_plane = (values[:, others] == values[0, others]).all(axis=1)
    points, best = values[in_plane][:, axes], values[0, axes].tolist()
    rows, columns = (
        sorted(sorted(set(points[:, axis].tolist()), key=lambda value: abs(value - best[axis]))[:MOST_NEIGHBOURS])
        for axis in (0, 1)
    )
    cells = {
        (row, column): sharpe
        for (row, column), sharpe in zip(points.tolist(), sharpes[in_plane].tolist(), strict=True)
        if row in rows and column in columns
    }
    if len(cells) < max(len(rows) * len(columns) / 3, 4):
        return None
    return Plateau((labels[axes[0]], labels[axes[1]]), rows, columns, cells, (best[0], best[1]))
