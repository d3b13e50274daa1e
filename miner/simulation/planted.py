"""The true Sharpe ratio of a planted edge, which sets edges of every kind on one scale."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from grid.layout import FeatureSeries, TargetDefinition
from grid.specs import Grid
from miner.method import current_method
from miner.results.runs import Results
from miner.search.features import Feature
from miner.search.rule import Rule
from miner.simulation.worlds import Data, World, Worlds, reader
from miner.stats.performance import sharpe
from miner.targets.interface import Payoffs
from miner.targets.kinds import build_target

NEXT_TO_NOTHING = 1e-12
"""An edge of this size takes the same random draws as any other, which one of 0 would not."""
Form = tuple[str, int, int]
"""A transform, horizon and lag."""


@dataclass(frozen=True)
class WithTwins:
    """Each world with edges also has the data that it would have had without them."""

    worlds: Worlds

    @property
    def edge_sizes(self) -> Sequence[float]:
        return self.worlds.edge_sizes

    @property
    def edge_unit(self) -> str:
        return self.worlds.edge_unit

    def draw(self, random: np.random.Generator, edge: float) -> World:
        if not edge:
            return self.worlds.draw(random, edge)
        twin = self.worlds.draw(copy.deepcopy(random), NEXT_TO_NOTHING)
        return replace(self.worlds.draw(random, edge), without_edges=twin.data)


def true_sharpe(world: World, grid: Grid, results: Results, series: str, target: str) -> float | None:
    """Of the best rule that the study tried on this pair; None if it tried none.

    What the rule earns in the twin is its luck. Without taking that off, the edges that were found would look larger
    for having been found.
    """
    specs = results.specs.filter(pl.col("q").is_not_null(), series=series, target=target)
    forms: list[Form] = specs.filter(pl.col("lag") == pl.col("lag").min()).select("transform", "horizon", "lag").rows()
    definition, sharpes = grid.targets[target], []
    planted, twin = (
        _payoffs(data, grid.features[series], definition, forms) for data in (world.data, world.without_edges)
    )
    for own, luck in zip(planted, twin, strict=True):
        gross = abs(sharpe(own.excess(), own.per_year) - sharpe(luck.excess(), luck.per_year))
        # A validation block asks its t of the net payoff.
        costs = sharpe(own.gross, own.per_year) - sharpe(own.net, own.per_year)
        sharpes.append(gross - costs if definition.protocol.validate_share else gross)
    return max(sharpes, default=None)


def _payoffs(data: Data, series: FeatureSeries, definition: TargetDefinition, forms: list[Form]) -> list[Payoffs]:
    target, feature = build_target(definition, reader(data)), Feature.build(series, reader(data))
    rows_at = {horizon: target.rows(horizon) for horizon in {horizon for _, horizon, _ in forms}}
    each = []
    for transform, horizon, lag in forms:
        rows = rows_at[horizon]
        values = feature.values(rows, lag, transform)
        rule = Rule.fit(values[~np.isnan(values)], rows, 1, current_method(target.cadence))
        each.append(target.trading.payoffs(rows, rule.signal(values, rows)))
    return each
