"""Where the marks of a chart go, in percent of its width and height. `assets/chart.html` writes them as SVG.

So a chart fits any screen or sheet of paper, in either theme, and needs no script to be seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.results.report.axes import Axis

Floats = NDArray[np.float64]

GRID = 10_000
"""The points of a line are whole numbers, on a square of this side that is stretched to the chart."""
BAR_WIDTH, HISTOGRAM_WIDTH = 0.62, 0.92


class Bar(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    tip: str
    is_marked: bool


class Dot(NamedTuple):
    left: float
    top: float
    tip: str
    is_marked: bool


class Line(NamedTuple):
    name: str
    style: str
    stretches: list[str]
    """The points of each. Nothing is drawn between two of them."""


class Band(NamedTuple):
    name: str
    style: str
    left: float
    width: float


class Level(NamedTuple):
    name: str
    style: str
    top: float


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    bars: list[Bar] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    bands: list[Band] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    marked: str | None = None
    """What the marked bar or dot is."""


def from_the_top(y: Axis, value: float) -> float:
    return round(100 - y.percent(value), 2)


def bars(
    y: Axis, values: Sequence[float], tips: Sequence[str], *, width: float = BAR_WIDTH, marked: int | None = None
) -> list[Bar]:
    each, ground = 100 / len(values), from_the_top(y, 0)
    drawn = []
    for place, (value, tip) in enumerate(zip(values, tips, strict=True)):
        left, end = (place + (1 - width) / 2) * each, from_the_top(y, value)
        height = round(abs(end - ground), 2)
        drawn.append(Bar(round(left, 2), min(end, ground), round(width * each, 2), height, tip, place == marked))
    return drawn


def stretch(x: Axis, y: Axis, xs: Floats, ys: Floats) -> str:
    points = np.empty((len(xs), 2))
    points[:, 0], points[:, 1] = (xs - x.low) / (x.high - x.low), (y.high - ys) / (y.high - y.low)
    return " ".join(map(str, (points * GRID).round().astype(np.int64).ravel().tolist()))


def band(x: Axis, name: str, style: str, first: float, last: float) -> Band:
    return Band(name, style, x.percent(first), round(x.percent(last) - x.percent(first), 2))
