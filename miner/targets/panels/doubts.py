"""The parts of a panel's payoff that rest on prices at which nobody could deal."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grid.panels.table import PanelDefinition
from miner.stats.arrays import Floats, Mask
from miner.stats.hac import payoff_t
from miner.targets.interface import Obstacle, Rows
from miner.targets.panels.book import decile_weights
from miner.targets.panels.inspection import Names
from miner.targets.panels.opens import FLOAT_ERROR
from miner.targets.panels.universe import Universe


@dataclass(frozen=True)
class Doubts:
    panel: PanelDefinition
    universe: Universe
    rows: Rows
    signal: Floats
    net: Floats
    """The payoff of each rebalance at which the rule held anything."""

    @cached_property
    def _weights(self) -> tuple[Floats, Floats]:
        return decile_weights(self.rows, self.signal)

    @cached_property
    def _earned(self) -> Floats:
        """By each row, beyond the market."""
        rows, (long, short) = self.rows, self._weights
        market = np.bincount(rows.period, rows.outcome)[rows.period] / np.bincount(rows.period)[rows.period]
        earned: Floats = (long - short) * (rows.outcome - market)
        return earned

    def leavers(self) -> Iterator[Obstacle]:
        """A file ends at a halt as it does at a takeover, so a name that leaves may have paid nothing.

        The short leg gains on its own leavers only as often as any name leaves: the rest may well be takeovers.
        """
        rows, (long, short), loss = self.rows, self._weights, self.panel.delisting_loss
        leaves = self.universe.leaves(rows.period, rows.place, rows.horizon)
        gone = np.where(leaves, loss * (1 + rows.outcome), 0)
        credited = min(gone.mean() * short.sum() / (short @ gone), 1) if short @ gone else 0
        if fall := self._fall_without((long - credited * short) * gone):
            names = self.universe.named(rows.place[leaves & (long > 0)])
            yield Obstacle(
                f"it is paid the last close of names that left while held ({names}); "
                f"if they lost {loss:.0%} more, {fall}",
                "a last bar for each name that leaves, at what its holders were paid, and `delisting_loss = 0`",
            )

    def marks(self, is_mark: Mask) -> Iterator[Obstacle]:
        """A few marks among many names block only the findings that live on them."""
        rows, (long, short) = self.rows, self._weights
        held = is_mark[rows.place] & (long != short)
        if fall := self._fall_without(held * self._earned):
            names = self.universe.named(rows.place[held])
            yield Obstacle(
                f"it earns on stale or smoothed marks, at which nobody can deal ({names}); without them {fall}",
                "traded prices for those names",
            )

    def copied_opens(self) -> Iterator[Obstacle]:
        """A real open often equals the last close, so a vendor who copies only some is not found out by counting.

        A true effect pays as much from the other opens, and a bounce does not.
        """
        universe, bar, ticker = self.universe, self.rows.period, self.rows.place
        at_open = universe.deals_at_open[bar, ticker]
        is_equal = at_open & np.isclose(universe.deal[bar, ticker], universe.close[bar - 1, ticker], FLOAT_ERROR, 0)
        differs = at_open & ~is_equal
        beyond_the_others = self._earned * (is_equal - differs * is_equal.sum() / max(differs.sum(), 1))
        is_sure = payoff_t(self._by_rebalance(beyond_the_others)) >= self.panel.protocol.min_dev_t
        if is_sure and (fall := self._fall_without(beyond_the_others)):
            yield Obstacle(
                f"it earns the bounce between bid and ask, from opens that repeat the last close; at the others {fall}",
                "opens that are each bar's first trade, or a file without opens",
            )

    def payouts(self, names: Names) -> Iterator[Obstacle]:
        """A short seller owes each payout, so the fall that comes with it earns nothing."""
        if payoff_t(self.net) < self.panel.protocol.holdout_t:
            return  # it has no significance to lose, and the search for schedules is spared
        rows, (long, short), falls = self.rows, self._weights, names.scheduled_falls
        while_held = falls[rows.period + rows.horizon, rows.place] - falls[rows.period, rows.place]
        if fall := self._fall_without((long - short) * while_held):
            yield Obstacle(
                "it earns on days when names fall on a schedule, as at a dividend that a short seller owes "
                f"({self.universe.named(rows.place[(while_held < 0) & (short > 0)])}); without those days {fall}",
                "prices adjusted for payouts, in `adjusted_close`; or `adjusted = true`, if these are",
            )

    def _by_rebalance(self, each: Floats) -> Floats:
        long, _ = self._weights
        return np.bincount(self.rows.period, each)[np.unique(self.rows.period[long > 0])].astype(np.float64)

    def _fall_without(self, doubted: Floats) -> str | None:
        """If most of a significant payoff, and its significance, go with the doubted part of each row's."""
        by_rebalance = self._by_rebalance(doubted)
        before, after = payoff_t(self.net), payoff_t(self.net - by_rebalance)
        if by_rebalance.sum() > self.net.sum() / 2 and before >= self.panel.protocol.holdout_t > after:
            return f"its net t would fall from {before:.2f} to {after:.2f}"
        return None
