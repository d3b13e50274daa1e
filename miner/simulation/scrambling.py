"""Turning a study's own development data into noise, and planting edges of known size in it."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import ClassVar, Protocol

import numpy as np

from grid.layout import Layout, TargetDefinition
from miner.simulation.worlds import Data, Planted

_KINDS = {
    "PriceDefinition": "miner.simulation.prices:PriceScrambler",
    "PanelDefinition": "miner.simulation.panels:PanelScrambler",
    "GameDefinition": "miner.simulation.games:GameScrambler",
}


class Scrambler(Protocol):
    """One for each kind of target. It is pickled to worker processes."""

    edge_sizes: ClassVar[tuple[float, ...]]
    edge_unit: ClassVar[str]

    def __init__(self, layout: Layout, targets: Sequence[TargetDefinition], data: Data) -> None:
        """`targets` are the layout's of this kind. `data` ends at each target's cut."""

    def draw(self, random: np.random.Generator, edge: float) -> tuple[Data, list[Planted]]:
        """The feeds that it replaces. With an `edge` of 0, no feature may predict any target that is an edge."""


def scramblers_for(layout: Layout, data: Data) -> list[Scrambler]:
    by_kind: dict[str, list[TargetDefinition]] = {}
    for target in layout.targets:
        by_kind.setdefault(type(target).__name__, []).append(target)
    return [resolve_name(_KINDS[kind])(layout, targets, data) for kind, targets in by_kind.items()]
