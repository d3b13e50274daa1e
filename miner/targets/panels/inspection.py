"""Whether a panel's bars are what they claim to be. It is asked of development data alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grid.panels.table import PanelDefinition
from grid.timeline import DAY
from miner.inspection.evening_bars import run_sunday_to_thursday
from miner.inspection.moves import Moves
from miner.inspection.remarks import Outcome, Remark
from miner.inspection.series import written
from miner.stats.arrays import Floats, Integers, Mask
from miner.targets.panels.payouts import falls_on_a_schedule
from miner.targets.panels.universe import Universe
from miner.targets.prices.inspection import FEWEST_MOVES

STRONG_LEAD, SURE_T = 0.25, 5.0
"""A name is out of step if it correlates so much, and so surely, with the others a bar away."""
LEAD_AGAINST_SAME_BAR = 0.75
"""A thinly traded name also follows the market late, but far less than it does at once."""


@dataclass(frozen=True)
class Names:
    """Those of a panel that are ever members. Arrays have a column for each."""

    definition: PanelDefinition
    universe: Universe

    @cached_property
    def tickers(self) -> Integers:
        return np.flatnonzero(self.universe.members.any(axis=0))

    def moves(self, prices: Floats) -> Floats:
        """From each bar to the next, within a listing."""
        listings = self.universe.listings[:, self.tickers]
        return np.where(listings[1:] == listings[:-1], np.diff(np.log(prices[:, self.tickers]), axis=0), np.nan)

    @cached_property
    def is_mark(self) -> Mask:
        """For every ticker of the panel."""
        is_mark = np.zeros(len(self.universe.tickers), np.bool_)
        for ticker, column in zip(self.tickers, self.moves(self.universe.deal).T, strict=True):
            own = Moves(column[~np.isnan(column)])
            is_mark[ticker] = len(own.moves) >= FEWEST_MOVES and own.autocorrelation >= own.strong_correlation
        return is_mark

    @cached_property
    def scheduled_falls(self) -> Floats:
        """What each ticker of the panel has lost on a schedule before each bar, as a running sum."""
        universe, falls = self.universe, np.zeros(self.universe.deal.shape)
        if self.definition.per_day == 1 and not self.definition.adjusted:
            falls[1:, self.tickers] = falls_on_a_schedule(universe.starts[1:] // DAY, self.moves(universe.deal))
        return np.cumsum(falls, axis=0)

    def counted(self, tickers: Integers) -> str:
        return f"{len(tickers):,} of {len(self.tickers):,} names ({self.universe.named(tickers)})"

    def remark(self, check: str, outcome: Outcome, detail: str, cure: str | None = None) -> Remark:
        return Remark(self.definition.feed, check, outcome, detail, cure, "target")


def stray_dates(names: Names) -> Remark:
    if not len(strays := names.universe.strays):
        return names.remark("stray_dates", "passed", "no date lies far from all the others")
    detail = f"{len(strays):,} date(s) far from all the others are left out, first {written(strays[0] // DAY)}"
    return names.remark("stray_dates", "mended", detail, "their true dates in the file")


def repeated_bars(names: Names) -> Remark:
    if not len(repeats := names.universe.repeats):
        return names.remark("repeated_bars", "passed", "no bar merely repeats the last")
    detail = (
        f"{len(repeats):,} bar(s), first on {written(repeats.min() // DAY)}, only repeat the last while the market "
        "was shut or the name had stopped trading, and are left out"
    )
    return names.remark("repeated_bars", "mended", detail)


def opens(names: Names) -> Remark:
    universe = names.universe
    at_open = universe.deals_at_open[:, names.tickers].sum(axis=0)
    copied = names.tickers[at_open < (~np.isnan(universe.close[:, names.tickers])).sum(axis=0) / 2]
    close = "the last close" if names.definition.cadence == "monthly" else "the next close"
    if not universe.has_opens:
        return names.remark("opens", "passed", f"it has no opens, so orders deal at {close}")
    if not len(copied):
        return names.remark("opens", "passed", "each name's opens are trades of their own")
    detail = (
        f"the opens of {names.counted(copied)} are missing or only repeat the last close, with its bounce between bid "
        f"and ask, so orders in them deal at {close}"
    )
    return names.remark("opens", "mended", detail, "opens that are each bar's first trade")


def marks(names: Names) -> Remark:
    if not names.is_mark.any():
        return names.remark("mark", "passed", "no name's moves are strongly autocorrelated")
    marked = np.flatnonzero(names.is_mark)
    detail = (
        f"the moves of {names.counted(marked)} are strongly autocorrelated, as those of stale or smoothed marks are"
    )
    if len(marked) > len(names.tickers) / 2:
        return names.remark("mark", "blocks", f"{detail}, and nobody can deal at those", "traded prices")
    return names.remark("mark", "noted", f"{detail}; a finding must pay without them", "traded prices for those names")


def out_of_step(names: Names) -> Remark:
    """If some bars are dated a day early, their closes show the market's move that the others have yet to make."""
    cure = "every name's bars dated by the day on which they close"
    if len(early := _dated_by_the_evening_before(names)):
        detail = f"the bars of {names.counted(early)} run Sunday to Thursday, as if dated by the evening of their open"
        return names.remark("out_of_step", "blocks", f"{detail}, and so hold the others' next day", cure)
    if len(apart := _a_bar_from_the_others(names)):
        detail = f"{names.counted(apart)} move with the others of the bar before or after, so their dates do not agree"
        return names.remark("out_of_step", "blocks", detail, cure)
    return names.remark("out_of_step", "passed", "its names are dated alike")


def _dated_by_the_evening_before(names: Names) -> Integers:
    """If all are, none is ahead of another, and a column is only read late."""
    days, has_bar = names.universe.starts // DAY, ~np.isnan(names.universe.close[:, names.tickers])
    is_early = np.array([run_sunday_to_thursday(days[each]) for each in has_bar.T])
    is_other = ~is_early & (has_bar.sum(axis=0) >= FEWEST_MOVES)
    early: Integers = names.tickers[is_early & is_other.any()]
    return early


def _a_bar_from_the_others(names: Names) -> Integers:
    """What is known at a close is set against what is earned from the next deal on."""
    # Signs, so that no crash decides a correlation. Marks lag by their nature, and have a check of their own.
    known, earned = (
        np.where(names.is_mark[names.tickers], np.nan, np.sign(names.moves(prices)))
        for prices in (names.universe.close, names.universe.deal)
    )
    others_known = _mean_of_the_others(known)
    same_bar, _ = _correlations(known, others_known)
    leads, bars = _correlations(known[:-2], _mean_of_the_others(earned)[2:])
    follows, _ = _correlations(earned[2:], others_known[:-2])
    least = np.maximum(np.maximum(STRONG_LEAD, SURE_T / np.sqrt(bars + 1)), LEAD_AGAINST_SAME_BAR * same_bar)
    apart: Integers = names.tickers[np.maximum(leads, follows) > least]
    return apart


def _mean_of_the_others(moves: Floats) -> Floats:
    own, is_there = np.nan_to_num(moves), ~np.isnan(moves)
    others = is_there.sum(axis=1, keepdims=True) - is_there
    mean: Floats = (own.sum(axis=1, keepdims=True) - own) / np.maximum(others, 1)
    return mean


def _correlations(first: Floats, second: Floats) -> tuple[Floats, Integers]:
    """Of each column, and over how many bars."""
    is_there = ~np.isnan(first + second)
    bars = is_there.sum(axis=0)

    def centred(moves: Floats) -> Floats:
        return np.where(is_there, moves - moves.sum(axis=0, where=is_there) / np.maximum(bars, 1), 0)

    first, second = centred(first), centred(second)
    spread = np.sqrt((first**2).sum(axis=0) * (second**2).sum(axis=0))
    return (first * second).sum(axis=0) / np.where(spread > 0, spread, 1), bars


CHECKS = (opens, repeated_bars, stray_dates, marks, out_of_step)
"""The weightiest mending comes first, since a reason names the first."""
