"""Which names of a panel can be ranked at each rebalance, at what cost, and at what prices they are dealt."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Self

import numpy as np

from grid.layout import Read
from grid.panels import measures
from grid.panels.bars import Bars, Listings
from grid.panels.pace import bars_in_a_trading_day, bars_in_days
from grid.panels.table import PanelDefinition
from grid.timeline import Times, microseconds
from miner.cadence import MONTHLY
from miner.stats.arrays import Floats, Integers, Mask, compiled
from miner.targets.panels.opens import real_opens
from sources.words import some_of

VOLUME_DAYS = 30
SPREAD_QUOTED_AT = 1_000_000
"""`spread_bps` is that of a name with this much dollar volume a day. It falls with the square root of volume."""
HIGHEST_COST = 0.1
PAST_RETURN_DAYS = (1, 7, 30)
NAMES_SHOWN = 3


@dataclass(frozen=True)
class Universe:
    tickers: tuple[str, ...]
    starts: Times
    has_opens: bool

    # A row for each bar, in the latest version.
    deal: Floats
    """The first price of the bar that no feature of the bar before has read; NaN where there is no bar."""
    deals_at_open: Mask
    close: Floats
    listings: Listings
    funding: Floats | None
    """What a long position has paid before each bar, as a running sum."""
    is_open: Mask
    """Whether the bar has enough members for a rebalance to start with it."""

    # A row for each bar in `decided_at`, from what was known when it closed.
    decided_at: Integers
    members: Mask
    unit_cost: Floats
    past_returns: tuple[Floats, ...]

    repeats: Times
    """When each bar began that was left out because it only repeats the last."""
    strays: Times
    """The same for those that lie far from all the others."""

    @classmethod
    def build(cls, panel: PanelDefinition, read: Read) -> Self:
        bars = Bars.of(read, panel.feed, panel.per_day, ("open", "dollar_volume", "funding"))
        every, at = np.arange(len(bars.starts)), bars.before_rebalances(panel.horizons)
        window = bars_in_days(min(VOLUME_DAYS, panel.min_history_days), panel.per_day)
        daily_volume = bars.measured(measures.turnover, ["dollar_volume"], every, window)
        daily_volume *= bars_in_a_trading_day(bars.starts, panel.per_day)[:, None]
        is_liquid = (daily_volume > 0) & (daily_volume >= panel.min_dollar_volume)
        if bars.versions["dollar_volume"].is_empty and not panel.spread_bps:
            is_liquid[:], daily_volume[:] = True, SPREAD_QUOTED_AT
        members = (
            bars.listed_for(every, bars_in_days(panel.min_history_days, panel.per_day))
            & ~np.isnan(bars.versions["close"].on_time)
            & is_liquid
            & np.array([not any(fnmatchcase(name, each) for each in panel.exclude) for name in bars.tickers], np.bool_)
        )
        spread = panel.spread_bps * np.sqrt(SPREAD_QUOTED_AT / np.where(members[at], daily_volume[at], np.nan))
        close, paid = bars.versions["close"].latest, bars.versions["funding"]
        opens = bars.versions["open"].latest
        is_real, without_an_open = real_opens(opens, close), close
        past_bars = [bars_in_days(days, panel.per_day) for days in PAST_RETURN_DAYS]
        if panel.cadence == "monthly":
            # To wait for the next close would be to wait a month.
            without_an_open = np.where(np.isnan(close), np.nan, np.vstack([close[:1], close[:-1]]))
            past_bars = list(MONTHLY.past_return_rows)
        return cls(
            tickers=bars.tickers,
            starts=bars.starts,
            has_opens=not bars.versions["open"].is_empty,
            deal=np.where(is_real, opens, without_an_open),
            deals_at_open=is_real,
            close=close,
            listings=bars.listings,
            funding=None if paid.is_empty else np.nancumsum(paid.latest, axis=0) - np.nan_to_num(paid.latest),
            is_open=np.append(False, members.sum(axis=1) >= panel.min_names)[:-1],
            decided_at=at,
            members=members[at],
            unit_cost=(panel.fee_bps + np.minimum(spread, HIGHEST_COST * 1e4)) * 1e-4,
            past_returns=tuple(bars.measured(measures.momentum, (), at, span) for span in past_bars),
            repeats=microseconds(bars.repeats["observed_at"]),
            strays=bars.strays,
        )

    def first(self, bars: int) -> Self:
        """As it was after so many bars."""
        decided = int(np.searchsorted(self.decided_at, bars))
        return replace(
            self,
            starts=self.starts[:bars],
            deal=self.deal[:bars],
            deals_at_open=self.deals_at_open[:bars],
            close=self.close[:bars],
            listings=self.listings[:bars],
            is_open=self.is_open[:bars],
            decided_at=self.decided_at[:decided],
            members=self.members[:decided],
            unit_cost=self.unit_cost[:decided],
            funding=None if self.funding is None else self.funding[:bars],
            past_returns=tuple(returns[:decided] for returns in self.past_returns),
            repeats=self.repeats[self.repeats < self.starts[bars]] if bars < len(self.starts) else self.repeats,
        )

    def returns(self, bar: Integers, ticker: Integers, horizon: int) -> Floats:
        """Of a name that was listed just before `bar`, from there to `horizon` bars later."""
        return _returns(self.deal, self.close, self.listings, bar, ticker, horizon)

    def named(self, tickers: Integers) -> str:
        """The first few, for a sentence."""
        return some_of([self.tickers[ticker] for ticker in np.unique(tickers)], NAMES_SHOWN)

    def leaves(self, bar: Integers, ticker: Integers, horizon: int) -> Mask:
        """Whether a holding from `bar` on is settled at the last close of a name that has left."""
        return _leaves(self.deal, self.listings, bar, ticker, horizon)


@compiled
def _price(deal: Floats, close: Floats, listings: Listings, bar: int, ticker: int, listing: int) -> float:
    """An order waits out a pause in trading. A name that has left is settled at its last close."""
    for later in range(bar, len(deal)):
        if listings[later, ticker] != listing:
            break
        if not np.isnan(deal[later, ticker]):
            return float(deal[later, ticker])
    for earlier in range(min(bar, len(deal)) - 1, -1, -1):
        if listings[earlier, ticker] == listing and not np.isnan(close[earlier, ticker]):
            return float(close[earlier, ticker])
    return np.nan


@compiled
def _returns(deal: Floats, close: Floats, listings: Listings, bar: Integers, ticker: Integers, horizon: int) -> Floats:
    returns = np.zeros(len(bar))
    for row in range(len(bar)):
        listing = listings[bar[row] - 1, ticker[row]]
        if listing >= 0:
            entry = _price(deal, close, listings, bar[row], ticker[row], listing)
            returns[row] = _price(deal, close, listings, bar[row] + horizon, ticker[row], listing) / entry - 1
    return returns


@compiled
def _has_left(deal: Floats, listings: Listings, bar: int, ticker: int, listing: int) -> bool:
    for later in range(bar, len(deal)):
        if listings[later, ticker] != listing:
            return True
        if not np.isnan(deal[later, ticker]):
            return False
    return False


@compiled
def _leaves(deal: Floats, listings: Listings, bar: Integers, ticker: Integers, horizon: int) -> Mask:
    leaves = np.zeros(len(bar), np.bool_)
    for row in range(len(bar)):
        listing = listings[bar[row] - 1, ticker[row]]
        if listing >= 0 and _has_left(deal, listings, bar[row] + horizon, ticker[row], listing):
            leaves[row] = not _has_left(deal, listings, bar[row], ticker[row], listing)
    return leaves
