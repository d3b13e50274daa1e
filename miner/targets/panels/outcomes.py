"""The outcomes of a panel: a row for each member at each rebalance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grid.panels.bars import GAP_DAYS
from grid.panels.features import KEYED_BY, RETURNS
from grid.panels.pace import bars_in_days
from grid.panels.table import PanelDefinition
from grid.timeline import Times, to_microseconds
from miner.cadence import DAILY, Cadence
from miner.inspection.remarks import Remark
from miner.stats.arrays import Floats, Integers, run_bounds
from miner.stats.foresight import News
from miner.stats.ranks import ranks_within
from miner.targets.interface import (
    YEAR,
    Confounders,
    Leg,
    Rows,
    Survivorship,
)
from miner.targets.panels.inspection import CHECKS, Names
from miner.targets.panels.news import news_of_names
from miner.targets.panels.universe import Universe
from miner.targets.ranking.within_period import WITHIN_PERIOD


@dataclass(frozen=True)
class PanelOutcomes:
    """A row's `period` is the number of the bar with which it starts, and its `place` that of its ticker."""

    definition: PanelDefinition
    universe: Universe
    cadence: Cadence = DAILY
    """Also where there are several bars a day."""

    @cached_property
    def _first(self) -> int:
        earliest, universe = to_microseconds(self.definition.begins), self.universe
        return int(np.append(universe.is_open & (universe.starts >= earliest), True).argmax())

    @property
    def periods(self) -> Times:
        return self.universe.starts[self._first :]

    @property
    def data_through(self) -> int:
        return int(self.universe.starts[-1]) if len(self.universe.starts) else 0

    def rows(self, horizon: int) -> Rows:
        universe = self.universe
        bars = np.arange(self._first, len(universe.starts) - horizon)
        bars = bars[(bars % horizon == 0) & universe.is_open[bars]]
        # `news` asks for rows between the study's rebalances, and they keep the members of the last.
        decided = np.searchsorted(universe.decided_at, bars - 1, side="right") - 1
        bars, decided = bars[decided >= 0], decided[decided >= 0]
        members = universe.members[decided]
        rebalance, ticker = map(np.ascontiguousarray, np.nonzero(members))
        bar = bars[rebalance]
        rows = self.rows_at(horizon, bar, ticker, universe.starts[bar], universe.unit_cost[decided][members])
        return replace(rows, end=universe.starts[bar + horizon], outcome=universe.returns(bar, ticker, horizon))

    def rows_at(self, horizon: int, bar: Integers, ticker: Integers, start: Times, unit_cost: Floats) -> Rows:
        legs = {KEYED_BY: [Leg(self.universe.tickers, ticker)]}
        return Rows(
            horizon, start, start, np.full(len(bar), np.nan), bar, ticker, legs, WITHIN_PERIOD, unit_cost=unit_cost
        )

    def controls(self, rows: Rows, *, own_past: bool) -> Confounders:
        """Seasons and trends move every name of a rebalance alike, so ranking within it has already removed them."""
        bounds, decided = run_bounds(rows.period), np.searchsorted(self.universe.decided_at, rows.period - 1)
        sizes = np.repeat(np.diff(bounds), np.diff(bounds))
        controls = [np.ones(len(rows))]
        if own_past:
            for returns in self.universe.past_returns:
                controls.append(ranks_within(np.nan_to_num(returns[decided, rows.place]), bounds) / sizes)
        return Confounders(np.vstack(controls))

    def is_own_past(self, made_of: frozenset[str], *, of_own_data: bool) -> bool:
        return RETURNS in made_of

    def news(self, horizon: int, read: Callable[[Rows], Floats]) -> list[News]:
        rows = self.rows(1 if self.definition.per_day <= 1 else horizon)
        return news_of_names(rows, read(rows), self.cadence)

    def survivorship(self) -> Survivorship:
        universe = self.universe
        ever = universe.members.any(axis=0)
        traded = ~np.isnan(universe.close[:, ever])
        first, last = traded.argmax(axis=0), len(traded) - 1 - traded[::-1].argmax(axis=0)
        left = int((last < len(traded) - bars_in_days(GAP_DAYS, self.definition.per_day)).sum())
        rate = left * YEAR / max(float((universe.starts[last] - universe.starts[first]).astype(np.float64).sum()), 1)
        words = f"{left:,} of {ever.sum():,} names ever leave, {rate:.1%} a year"
        if rate < (least := self.definition.protocol.min_attrition):
            words += f"; under {least * 100:g}%, the panel looks chosen from today's list"
        return Survivorship(rate, least, rate >= least, words)

    @cached_property
    def names(self) -> Names:
        return Names(self.definition, self.universe)

    def remarks(self) -> list[Remark]:
        return [check(self.names) for check in CHECKS] if self.universe.members.any() else []
