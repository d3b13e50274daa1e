"""The outcomes of a basket: every member's rows, in units of its own volatility, on one calendar of dates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from grid.baskets import BasketDefinition
from grid.timeline import DAY, Times
from miner.cadence import Cadence
from miner.inspection.remarks import Remark
from miner.stats.arrays import Floats, Integers
from miner.stats.foresight import News
from miner.targets.interface import Confounders, Leg, Rows, calendar_controls, periods_a_year
from miner.targets.prices.target import PriceTarget
from miner.targets.ranking.own_past import OWN_PAST

FIRST_TUESDAY, MID_MONTH = 5, 15
"""In days. Weeks and months are parted where prices are seldom struck, so that their ends and starts fall together."""
SHORTEST_LIFE_YEARS = 4
"""The leak test takes a member to have lived this long at least, or chance in a short life would count for a leak."""


@dataclass(frozen=True)
class Constituent:
    """One member's place in the basket. Each array has an entry for each of its prices."""

    name: str
    target: PriceTarget
    period: Integers
    """The number of the basket's date on which the price was struck."""

    @cached_property
    def leverage(self) -> Floats:
        return self.target.trading.leverage_at(self.target.struck)

    @property
    def per_deviation(self) -> Floats:
        """What turns a move into units of trailing volatility."""
        return self.leverage / self.target.method.risk_a_row

    def moves(self, first: Integers, last: Integers) -> Floats:
        """What a position of one earns between two prices; NaN across a break."""
        total, breaks = self._so_far
        return np.where(breaks[last] == breaks[first], total[last] - total[first], np.nan)

    @cached_property
    def _so_far(self) -> tuple[Floats, Integers]:
        step = self.target.step[:-1]
        return np.append(0, np.cumsum(np.nan_to_num(step))), np.append(0, np.cumsum(np.isnan(step)))


@dataclass(frozen=True)
class Share:
    """One member's part of some rows of the basket, in order of time."""

    member: Constituent
    own: Integers
    """Where they are among the basket's."""
    rows: Rows
    """As the member alone would have them."""


@dataclass(frozen=True)
class BasketOutcomes:
    definition: BasketDefinition
    members: Mapping[str, PriceTarget]
    cadence: Cadence

    @cached_property
    def periods(self) -> Times:
        """The first price of each date."""
        struck = np.sort(np.concatenate([member.periods for member in self.members.values()]))
        return struck[np.unique(self._dates(struck), return_index=True)[1]]

    @cached_property
    def per_year(self) -> float:
        return periods_a_year(self.periods)

    def _dates(self, struck: Times) -> Integers:
        """Weekly and monthly members may be struck on different days of one period."""
        days = struck // DAY
        match self.definition.cadence:
            case "daily":
                return days
            case "weekly":
                return (days - FIRST_TUESDAY) // 7
            case "monthly":
                return (days - MID_MONTH).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)

    @cached_property
    def constituents(self) -> list[Constituent]:
        calendar = self._dates(self.periods)
        return [
            Constituent(name, member, np.searchsorted(calendar, self._dates(member.struck)))
            for name, member in self.members.items()
        ]

    @property
    def data_through(self) -> int:
        return max(member.data_through for member in self.members.values())

    def rows(self, horizon: int) -> Rows:
        if horizon not in self._rows:
            of_each_member = [self._rows_of(member, horizon) for member in self.constituents]
            in_time = np.argsort(np.concatenate([rows.start for rows in of_each_member]), kind="stable")
            self._rows[horizon] = self.joined(horizon, of_each_member, in_time)
        return self._rows[horizon]

    @cached_property
    def _rows(self) -> dict[int, Rows]:
        """By horizon. With hundreds of members there is no room for a copy for each who asks."""
        return {}

    def _rows_of(self, member: Constituent, horizon: int) -> Rows:
        """A window is `horizon` of the basket's dates, so the screen's rows do not overlap on a member's holidays."""
        struck = member.target.struck
        last = len(struck) - 1
        place = np.arange(member.target.first, last)
        place = place[~np.isnan(member.leverage[place])]
        period = member.period[place]
        end = np.minimum(np.searchsorted(member.period, period + horizon), last)  # one that dies is held to the last
        is_finished = period + horizon < len(self.periods)
        outcome = np.where(is_finished, member.moves(place, end) * member.per_deviation[place], np.nan)
        return Rows(horizon, struck[place], struck[end], outcome, period, place, {}, OWN_PAST)

    def joined(self, horizon: int, of_each_member: Sequence[Rows], order: Integers | slice = slice(None)) -> Rows:
        """Member after member, and then put in `order`."""
        start, end, outcome, period, place = (
            np.concatenate([getattr(rows, column) for rows in of_each_member])[order]
            for column in ("start", "end", "outcome", "period", "place")
        )
        which = np.repeat(np.arange(len(of_each_member)), [len(rows) for rows in of_each_member])[order]
        legs = {"series": [Leg([""], np.zeros(len(which), np.int64))], "member": [Leg(list(self.members), which)]}
        legs["calendar"] = [Leg([member.definition.name for member in self.members.values()], which)]
        return Rows(horizon, start, end, outcome, period, place, legs, OWN_PAST, overlap=horizon)

    def shares(self, rows: Rows) -> list[Share]:
        """Of each member that has any of these rows. Those of the last rows are kept, since every spec asks again."""
        for asked, shares in self._last_shares[:]:
            if asked is rows:
                return shares
        self._last_shares.clear()
        shares = list(self._divided(rows))
        self._last_shares[:] = [(rows, shares)]
        return shares

    @cached_property
    def _last_shares(self) -> list[tuple[Rows, list[Share]]]:
        return []

    def _divided(self, rows: Rows) -> Iterator[Share]:
        which = rows.legs["member"][0].which
        order = np.argsort(which.astype(np.min_scalar_type(len(self.members))), kind="stable")  # small ones sort fast
        edges = np.bincount(which, minlength=len(self.members)).cumsum()
        for member, own in zip(self.constituents, np.split(order, edges[:-1]), strict=True):
            if len(own):
                columns = rows.place[own], rows.start[own], rows.end[own], rows.outcome[own]
                yield Share(member, own, member.target.rows_at(rows.horizon, *columns))

    def controls(self, rows: Rows, *, own_past: bool) -> Confounders:
        """The calendar's, and each member's own past moves."""
        spans = self.cadence.past_return_rows if own_past else ()
        past_moves = np.empty((len(spans), len(rows)))
        for share in self.shares(rows):
            member, place = share.member, share.rows.place
            for line, span in zip(past_moves, spans, strict=True):
                line[share.own] = np.nan_to_num(
                    member.moves(np.maximum(place - span, 0), place) * member.per_deviation[place]
                )
        return Confounders(past_moves, calendar_controls(self.periods))

    def is_own_past(self, made_of: frozenset[str], *, of_own_data: bool) -> bool:
        return of_own_data

    def news(self, horizon: int, read: Callable[[Rows], Floats]) -> Iterator[News]:
        """Each member is tested alone, so that the others cannot dilute its leak."""
        rows = self.rows(1)
        values, shortest = read(rows), SHORTEST_LIFE_YEARS * self.per_year
        for share in self._divided(rows):
            member, of_member = share.member, partial(_at_places, share.rows.place, values[share.own])
            times_over = len(rows) / max(len(share.own), shortest)
            for news in member.target.news(horizon, of_member):
                yield replace(news, member=member.name, times_over=times_over)

    def survivorship(self) -> None:
        return None

    def remarks(self) -> list[Remark]:
        """A faulty member blocks only a finding that leans on it, which the trading's obstacles decide."""
        return [
            replace(remark, outcome="noted") if remark.outcome == "blocks" else remark
            for remarks in self.remarks_by_member.values()
            for remark in remarks
        ]

    @cached_property
    def remarks_by_member(self) -> dict[str, list[Remark]]:
        return {name: member.remarks() for name, member in self.members.items()}


def _at_places(places: Integers, values: Floats, rows: Rows) -> Floats:
    """For a member's own rows; NaN at those that the basket lacks."""
    every_place = np.full(max(places.max(), rows.place.max()) + 1, np.nan)
    every_place[places] = values
    return every_place[rows.place]
