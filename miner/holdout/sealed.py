"""The only module that opens outcomes past the cut, and only for a rule that the ledger already holds frozen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grid.specs import Spec
from grid.timeline import Times, to_microseconds
from miner.cadence import Cadence
from miner.holdout.frozen import Frozen
from miner.search.features import Feature
from miner.search.rule import Rule, Trade
from miner.stats.arrays import Floats
from miner.targets.dealing import Ticket, Venue
from miner.targets.interface import Obstacle, Order, Payoffs, Portrayal, Rows, Target


@dataclass(frozen=True)
class Opened:
    """A frozen rule at work on data that it was not chosen on."""

    trade: Trade
    portrayal: Portrayal
    obstacles: list[Obstacle]

    @property
    def payoffs(self) -> Payoffs:
        return self.trade.payoffs


class Sealed:
    """A whole target. Every other stage gets only its calendar, or the part of it before a cut."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._last_development: tuple[int, Target] | None = None

    @property
    def periods(self) -> Times:
        return self._target.periods

    @property
    def data_through(self) -> int:
        return self._target.data_through

    @property
    def cadence(self) -> Cadence:
        return self._target.cadence

    def development(self, cut: int) -> Target:
        """The last is kept with all that it has worked out, since frozen findings often share a cut."""
        last = self._last_development
        if not last or last[0] != cut:
            last = self._last_development = cut, self._target.before(cut)
        return last[1]

    def for_a_backtest(self) -> Target:
        """All of it, to cost positions that a user brings. The rows that they show are spent by `spend_until`."""
        return self._target

    def holdout_scores(
        self, rule: Rule, feature: Feature, spec: Spec, window: tuple[int, int], seen: Sequence[tuple[int, int]]
    ) -> tuple[Floats, int]:
        """The feature's scores in the holdout, and the number of periods that have one. No outcome is used."""
        rows, values, _ = _unseen(self._target, feature, spec, window, seen)
        scores = rule.scores(values, rows)
        present = ~np.isnan(scores)
        return scores[present], len(np.unique(rows.period[present]))

    def holdout(self, frozen: Frozen, feature: Feature, spec: Spec) -> Opened:
        assert frozen.purpose == "read"
        return self._open(frozen, feature, spec, to_microseconds(frozen.cut), to_microseconds(frozen.window_end))

    def forward(self, frozen: Frozen, feature: Feature, spec: Spec) -> Opened:
        return self._open(frozen, feature, spec, to_microseconds(frozen.window_end), self.data_through)

    def _open(self, frozen: Frozen, feature: Feature, spec: Spec, begin: int, end: int) -> Opened:
        target = self._target.under(frozen.terms.method)
        done = Trade.of(frozen.rule, target, *_unseen(target, feature, spec, (begin, end), frozen.terms.seen))
        return Opened(done, done.portrayal(target), done.obstacles(target))

    def orders(self, frozen: Frozen, feature: Feature, spec: Spec, as_of: int) -> list[tuple[Order, int, int]]:
        """What the rule would do next: each order, the time by which to act, and when its input came out."""
        rows, known_at, orders = _next_orders(self._target.under(frozen.terms.method), frozen, feature, spec, as_of)
        return [(order, int(rows.start[order.row]), int(known_at[order.row])) for order in orders]

    def tickets(self, frozen: Frozen, feature: Feature, spec: Spec, as_of: int) -> list[tuple[Order, int, Ticket]]:
        """The same orders, each with the time by which to act and the terms on which it will be settled."""
        target = self._target.under(frozen.terms.method)
        rows, _, orders = _next_orders(target, frozen, feature, spec, as_of)
        tickets = target.dealing.tickets(rows, orders, frozen.deviation)
        return [(order, int(rows.start[order.row]), ticket) for order, ticket in zip(orders, tickets, strict=True)]

    @property
    def venues(self) -> Sequence[Venue]:
        """To settle orders that the ledger holds as published."""
        return self._target.dealing.venues


def _next_orders(
    target: Target, frozen: Frozen, feature: Feature, spec: Spec, as_of: int
) -> tuple[Rows, Times, list[Order]]:
    rows = target.presentation.upcoming(spec.horizon, as_of)
    values, known_at = feature.read(rows, spec)
    return rows, known_at, target.presentation.orders(rows, frozen.rule.signal(values, rows))


def _unseen(
    target: Target, feature: Feature, spec: Spec, window: tuple[int, int], seen: Sequence[tuple[int, int]]
) -> tuple[Rows, Floats, Times]:
    """The rows of a window, and their feature. It has no value where a row's outcome was ever development data."""
    rows = target.rows(spec.horizon)
    rows = rows[(rows.start >= window[0]) & (rows.start < window[1])]
    values, known_at = feature.read(rows, spec)
    for begin, end in seen:
        values[(rows.end > begin) & (rows.start < end)] = np.nan
    return rows, values, known_at
