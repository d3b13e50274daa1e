"""The outcomes of a price, in any of its kinds: a row for each value on its own calendar."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

from grid.series import PriceDefinition
from grid.timeline import Times
from miner.cadence import DAILY, Cadence
from miner.inspection.periods import Period
from miner.inspection.remarks import Remark
from miner.method import Method, current_method
from miner.stats.arrays import Floats, Integers
from miner.stats.foresight import News
from miner.targets.interface import (
    Confounders,
    Leg,
    Obstacle,
    Rows,
    calendar_controls,
)
from miner.targets.news import news_of_a_price
from miner.targets.prices import inspection as prices
from miner.targets.prices import interest, jumps
from miner.targets.prices.outcome_kinds import OUTCOME_KINDS, OutcomeKind
from miner.targets.ranking.pooled import POOLED
from sources.source import UTC_TIME

CHECKS = {
    "mark": prices.mark,
    "bounce": prices.bounce,
    "peg": prices.peg,
    "interest": interest.interest,
    "splits": jumps.splits,
    "bad_prints": jumps.bad_prints,
    "scheduled_jumps": jumps.scheduled_jumps,
}


@dataclass(frozen=True)
class PriceOutcomes:
    definition: PriceDefinition
    struck: Times
    price: Floats
    known_at: Times
    """When each price first came out."""
    first: int
    """The sample's first row. Earlier prices only warm up the volatility and the controls."""
    last_date: datetime | None = None
    cadence: Cadence = DAILY
    method: Method = field(default_factory=current_method)
    period: Period | None = None
    """What each value is dated by, if not by its day."""
    obstacles: tuple[Obstacle, ...] = ()
    """Why its moves could not be had, whatever the rule."""

    @property
    def kind(self) -> OutcomeKind:
        return OUTCOME_KINDS[self.definition.key]

    @property
    def periods(self) -> Times:
        return self.struck[self.first :]

    @property
    def data_through(self) -> int:
        return int(self.struck[-1]) if len(self.struck) else 0

    def rows(self, horizon: int) -> Rows:
        place = np.arange(self.first, len(self.price) - 1)
        end = self.struck[np.minimum(place + horizon, len(self.price) - 1)]
        return self.rows_at(horizon, place, self.struck[place], end, self.outcome_over(horizon)[place])

    def rows_at(self, horizon: int, place: Integers, start: Times, end: Times, outcome: Floats) -> Rows:
        the_one = np.zeros(len(place), np.int64)
        legs = {"series": [Leg([""], the_one)], "calendar": [Leg([self.definition.name], the_one)]}
        return Rows(horizon, start, end, outcome, place - self.first, place, legs, POOLED, overlap=horizon)

    def outcome_over(self, horizon: int) -> Floats:
        return self.moves(horizon)

    def moves(self, horizon: int) -> Floats:
        """From each row to `horizon` rows later; NaN past the end, and across a break."""
        moves = np.full(len(self.price), np.nan)
        if len(self.price) > horizon:
            whole = np.flatnonzero(self._breaks_so_far[horizon:] == self._breaks_so_far[:-horizon])
            moves[whole] = self.kind.moves(self.price[whole], self.price[whole + horizon])
        return moves

    @cached_property
    def _breaks_so_far(self) -> Integers:
        """A break is a long gap, or a step to or from a value that is not valid."""
        is_valid = self.kind.is_valid(self.price)
        is_break = (np.diff(self.struck) > self.method.longest_gap) | ~is_valid[1:] | ~is_valid[:-1]
        return np.append(0, np.cumsum(is_break))

    @cached_property
    def step(self) -> Floats:
        """What a unit that is held from each row to the next earns."""
        return self.moves(1)

    def controls(self, rows: Rows, *, own_past: bool) -> Confounders:
        controls = [calendar_controls(rows.start)]
        if own_past:
            for span in self.cadence.past_return_rows:
                move_up_to_each_row = np.append(np.zeros(span), np.nan_to_num(self.moves(span)))
                controls.append(move_up_to_each_row[rows.place])
        return Confounders(np.vstack(controls))

    def is_own_past(self, made_of: frozenset[str], *, of_own_data: bool) -> bool:
        return of_own_data

    def news(self, horizon: int, read: Callable[[Rows], Floats]) -> list[News]:
        rows = self.rows(1)
        return news_of_a_price(rows, read(rows), self.cadence)

    def survivorship(self) -> None:
        return None

    @cached_property
    def moved(self) -> Integers:
        """The rows of the sample that have a move."""
        return self.first + np.flatnonzero(~np.isnan(self.moves(1)[self.first :]))

    @cached_property
    def inspected(self) -> prices.Prices | None:
        place, clock = self.moved, self.definition.timing.clock
        if len(place) < (prices.FEWEST_MOVES if self.cadence is DAILY else prices.FEWEST_SPARSE_MOVES):
            return None
        ends = pl.Series(self.struck[place + 1]).cast(UTC_TIME).dt.convert_time_zone(clock.zone if clock else "UTC")
        days = ends.dt.date().cast(pl.Int64).to_numpy()
        return prices.Prices(self.moves(1)[place], self.definition, days, self.price[place + 1], self.kind)

    def remarks(self) -> list[Remark]:
        if not self.inspected:
            return []
        remarks = [self._remark(self.inspected, name) for name in CHECKS]
        if self.period and not self.definition.timing.period:
            name = self.period.name
            detail = f"its values are dated by their {name}'s first day, and taken to be struck at its end"
            cure = f'`period = "{name}"` if they are, or `period = "none"` if they are prices of that first day'
            remarks.append(replace(self.inspected.noted("struck", detail), cure=cure, about_timing=True))
        return remarks

    def _remark(self, inspected: prices.Prices, check: str) -> Remark:
        if check in self.kind.waived_checks:
            return inspected.passed(check, self.kind.waived_checks[check])
        if check not in self.kind.checked_as_a_price:
            return CHECKS[check](inspected)
        if as_a_price := inspected.as_returns():
            return CHECKS[check](as_a_price)
        return inspected.passed(check, "it crosses zero, so it is no price")
