"""What is shown of a rule on a price, and the position that it takes next."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from grid.timeline import DAY, Times, microseconds
from miner.cadence import DAILY, WEEKLY
from miner.stats.arrays import Floats
from miner.stats.performance import sharpe
from miner.targets.interface import (
    Order,
    Pace,
    Payoffs,
    Periods,
    Phrases,
    Portrayal,
    Rows,
    periods_a_year,
)
from miner.targets.prices.outcomes import PriceOutcomes
from miner.targets.prices.striking import Striking
from miner.targets.prices.trading import PriceTrading
from miner.targets.units import RETURN, Unit, Units
from sources.source import UTC_TIME

RECENT_ROWS = 30
"""The coming prices are taken to fall on the days of the week that these had."""
DAYS_AHEAD = 24
"""Enough for two more prices, even of a series that is nearly stale and has one a week."""
PERIODS_AHEAD = 5
LAST_WEEK_OF_A_MONTH = 25
UNITS = {"daily": "day", "weekly": "week", "monthly": "month"}
CHANGES = {"yield": Unit("change of yield in percentage points"), "difference": Unit("change in the series' own units")}


@dataclass(frozen=True)
class PricePresentation:
    outcomes: PriceOutcomes
    trading: PriceTrading

    @property
    def units(self) -> Units:
        definition = self.outcomes.definition
        period = UNITS[definition.cadence]
        payoff = Unit("returns on capital (a full position has 10% volatility a year)", is_share=True)
        outcome = CHANGES.get(definition.key, RETURN)
        if definition.key == "volatility":
            payoff = Unit("surprises in volatility (no money; scaled to deviate by 0.1 a year)")
            outcome = Unit(f"volatility a {period}", is_share=True)
        return Units(payoff, outcome, periods=Unit(f"{period}s"))

    def phrases(self, horizon: int) -> Phrases:
        definition = self.outcomes.definition
        if definition.key == "volatility":
            action = "expects the volatility of {target} over {span} to be {side}"
            sides = ("higher than its past suggests", "lower")
        elif definition.tags:
            action, sides = "expects {target} {side} over {span}", ("to rise", "to fall")
        elif definition.key == "yield":
            action, sides = "bets for {span} on {target} {side}", ("rising (short the bond)", "falling (long the bond)")
        else:
            action, sides = "{side} {target} for {span}", ("long", "short")
        unit = UNITS[definition.cadence]
        return Phrases(action=action, sides=sides, count=horizon, unit=unit, is_held=not definition.tags)

    def pace(self, horizon: int) -> Pace:
        outcomes = self.outcomes
        can_be_had = not (outcomes.obstacles or outcomes.kind.obstacles)
        return Pace(periods_a_year(outcomes.periods) / horizon, can_be_had=can_be_had, times_a_market=True)

    def portray(self, rows: Rows, signal: Floats, payoffs: Payoffs) -> Portrayal:
        place, holding = self.trading.holding(payoffs)
        facts = {"Sharpe ratio of holding the target": f"{sharpe(holding, payoffs.per_year):.2f}"}
        if payoffs.cost is not None and (traded := np.abs(np.diff(payoffs.exposure[0], prepend=0)).sum()):
            kind = self.outcomes.kind
            break_even = kind.cost_in_words(payoffs.gross.sum() / traded / kind.cost_unit)
            facts["Break-even cost"] = f"{break_even} one way, against {self.outcomes.definition.stated_cost:g} assumed"
        periods = Periods(self.outcomes.struck[place + 1], payoffs.exposure[0])
        return Portrayal(facts, {"holding the target": holding}, periods)

    def upcoming(self, horizon: int, as_of: int) -> Rows:
        """The next price to be struck, after the h − 1 rows whose signals are still held."""
        starts = self.outcomes.struck[:0]
        if self.outcomes.last_date and as_of - self.outcomes.data_through < self.outcomes.cadence.stale_after:
            later = self.coming_times(self.outcomes.last_date)
            starts = np.append(self.outcomes.struck, later[: np.searchsorted(later, as_of, "right") + 1])
        place = np.arange(max(len(starts) - horizon, 0), len(starts))
        return self.outcomes.rows_at(horizon, place, starts[place], starts[place], np.full(len(place), np.nan))

    def coming_times(self, last_date: datetime) -> Times:
        """When the prices after the last one are expected to be struck."""
        outcomes = self.outcomes
        striking = Striking(outcomes.definition.timing, outcomes.period)
        dates = pl.Series(_coming_dates(last_date, outcomes), dtype=UTC_TIME)
        later = microseconds(pl.select(striking.struck(pl.lit(dates))).to_series())
        if outcomes.cadence is not DAILY:
            return later
        weekdays_traded = outcomes.struck[-RECENT_ROWS:] // DAY % 7
        return later[np.isin(later // DAY % 7, weekdays_traded)]

    def orders(self, rows: Rows, signal: Floats) -> list[Order]:
        if not len(rows) or np.isnan(signal[-1]):
            return []
        position = float(np.nansum(signal) / rows.horizon * self.trading.leverage_at(rows.start[-1:])[0])
        side = "long" if position > 0 else "short" if position < 0 else "flat"
        return [Order(len(rows) - 1, self.outcomes.definition.name, side, abs(position))]


def _coming_dates(last: datetime, outcomes: PriceOutcomes) -> list[datetime]:
    if outcomes.cadence is DAILY:
        return [last + timedelta(days) for days in range(1, DAYS_AHEAD + 1)]
    steps = range(1, PERIODS_AHEAD + 1)
    if outcomes.cadence is WEEKLY:
        return [last + timedelta(weeks=weeks) for weeks in steps]
    dates = pl.Series([last] * len(steps)).dt.offset_by(pl.lit(pl.Series([f"{months}mo" for months in steps])))
    return (dates.dt.month_end() if last.day >= LAST_WEEK_OF_A_MONTH else dates).to_list()
