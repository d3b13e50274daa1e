"""What is shown of a rule on a panel, and the book that it holds next."""

from dataclasses import dataclass, replace

import numpy as np

from grid.timeline import DAY, Times
from miner.stats.arrays import Floats
from miner.targets.interface import (
    YEAR,
    Order,
    Pace,
    Payoffs,
    Periods,
    Phrases,
    Portrayal,
    Rows,
    periods_a_year,
)
from miner.targets.panels.book import decile_weights
from miner.targets.panels.outcomes import PanelOutcomes
from miner.targets.panels.trading import PanelTrading
from miner.targets.units import RETURN, Unit, Units

WEEK = 7 * DAY


@dataclass(frozen=True)
class PanelPresentation:
    outcomes: PanelOutcomes
    trading: PanelTrading

    @property
    def units(self) -> Units:
        return Units(Unit("returns on the money in one leg", is_share=True), RETURN, periods=Unit("rebalances"))

    def phrases(self, horizon: int) -> Phrases:
        definition = self.outcomes.definition
        return Phrases(
            action="{side} a name of {target} for {span}",
            sides=("long", "short"),
            count=horizon,
            unit="month" if definition.cadence == "monthly" else "hour" if definition.per_day > 1 else "day",
            ends=("in the top tenth of the names", "in the bottom tenth of the names"),
        )

    def pace(self, horizon: int) -> Pace:
        per_year, members = periods_a_year(self.outcomes.periods), self.outcomes.universe.members
        names = members.sum() / max(members.any(axis=1).sum(), 1)
        return Pace(per_year / horizon, names * per_year * DAY / YEAR)

    def portray(self, rows: Rows, signal: Floats, payoffs: Payoffs) -> Portrayal:
        starts = self.outcomes.universe.starts
        periods = Periods(starts[np.searchsorted(starts, payoffs.start) + rows.horizon], np.ones(len(payoffs.start)))
        return replace(self.trading.book(rows, signal).portrayal(payoffs.per_year), periods=periods)

    def upcoming(self, horizon: int, as_of: int) -> Rows:
        """The next rebalance, with the members as of the newest bar."""
        universe, ticker = self.outcomes.universe, np.empty(0, np.int64)
        bar = start = 0
        if len(universe.starts) and as_of - self.outcomes.data_through < self.outcomes.cadence.stale_after:
            later = self.later_starts(horizon)
            bars = len(universe.starts) + np.arange(len(later))
            due = np.argmax((bars % horizon == 0) & (later > as_of))
            if universe.members[-1].sum() >= self.outcomes.definition.min_names:
                bar, start, ticker = bars[due], later[due], np.flatnonzero(universe.members[-1])
        costs = universe.unit_cost[-1:, ticker].ravel()
        return self.outcomes.rows_at(horizon, np.full(len(ticker), bar), ticker, np.full(len(ticker), start), costs)

    def later_starts(self, horizon: int) -> Times:
        """Bars to come are taken to fall at the times of the week at which the last four weeks had them."""
        starts, last = self.outcomes.universe.starts, self.outcomes.data_through
        if self.outcomes.definition.cadence == "monthly":
            months = np.datetime64(last, "us").astype("datetime64[M]") + np.arange(1, horizon + 4)
            later: Times = months.astype("datetime64[us]").astype(np.int64)
        else:
            recent = np.unique(starts[starts > last - 4 * WEEK] % WEEK)
            later = (recent + WEEK * (last // WEEK + np.arange(horizon + 4))[:, None]).ravel()
        return later[later > last]

    def orders(self, rows: Rows, signal: Floats) -> list[Order]:
        long, short = decile_weights(rows, signal)
        weight, tickers = long - short, self.outcomes.universe.tickers
        return [
            Order(int(row), tickers[rows.place[row]], "long" if weight[row] > 0 else "short", float(abs(weight[row])))
            for row in np.argsort(-weight, kind="stable")
            if weight[row]
        ]
