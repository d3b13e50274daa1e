"""What the two legs of a panel's rule earned and paid at each rebalance, beside the naive alternatives."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from grid.timeline import Times
from miner.stats.arrays import Floats, Integers, run_bounds
from miner.stats.deciles import random_pick_deviation, top_decile
from miner.stats.hac import one_sided_p, payoff_t
from miner.stats.performance import alpha
from miner.stats.spearman import MIN_GROUP_SIZE
from miner.targets.interface import Baseline, Portrayal, Rows
from miner.targets.panels.universe import Universe

OWN_SHARE = 0.5
"""Of the spread between the legs, what must be left once it is hedged with the universe."""


def decile_weights(rows: Rows, signal: Floats) -> tuple[Floats, Floats]:
    """Of the long leg and the short. Each adds up to 1 at a rebalance at which enough names have a signal."""
    ranked = np.flatnonzero(~np.isnan(signal))
    sizes = np.diff(run_bounds(rows.period[ranked]))
    ranked = ranked[np.repeat(sizes >= MIN_GROUP_SIZE, sizes)]
    bounds, (long, short) = run_bounds(rows.period[ranked]), np.zeros((2, len(rows)))
    long[ranked], short[ranked] = top_decile(signal[ranked], bounds), top_decile(-signal[ranked], bounds)
    return long, short


@dataclass(frozen=True)
class Side:
    """One leg, by rebalance, for each unit of money in it."""

    gross: Floats
    """The return of its names, whichever way they are held."""
    cost: Floats
    unit_cost: Floats
    """The mean cost of trading its names, one way."""
    picks: Floats
    """How many equal holdings would be as concentrated."""
    trades: int

    @classmethod
    def of(cls, rows: Rows, weights: Floats, bars: Integers) -> Self:
        assert rows.unit_cost is not None
        held = np.flatnonzero(weights)
        held = held[np.lexsort((rows.period[held], rows.place[held]))]
        weight, unit_cost, bar, outcome = weights[held], rows.unit_cost[held], rows.period[held], rows.outcome[held]
        rebalance = np.searchsorted(bars, bar)

        def total(each: Floats) -> Floats:
            return np.bincount(rebalance, each, len(bars)).astype(np.float64)

        # A name that stays trades only the way back from its drifted weight. One that goes pays to be closed.
        stays = np.zeros(len(held), np.bool_)
        stays[:-1] = (np.diff(rows.place[held]) == 0) & (np.diff(bar) == rows.horizon)
        grown = weight * (1 + outcome)
        traded = np.abs(weight - np.roll(grown * stays, 1)) + grown * ~stays
        costs = total(traded * unit_cost), total(weight * unit_cost)
        return cls(total(weight * outcome), *costs, 1 / total(weight**2), 2 * int((~stays).sum()))


@dataclass(frozen=True)
class Book:
    """A figure for each rebalance at which the rule held anything."""

    start: Times
    long: Side
    short: Side
    funding: Floats
    """Paid by the two legs together. Funding received is not counted: the names may be held as spot."""
    sizes: Integers
    market: Floats
    """The return of the equal-weighted universe."""
    variance: Floats
    """Of the members' returns."""
    benchmark: Floats
    benchmark_name: str
    moves: Floats
    """The return of every row."""

    @classmethod
    def of(cls, universe: Universe, rows: Rows, signal: Floats, benchmark: str) -> Self:
        long, short = decile_weights(rows, signal)
        bars = np.unique(rows.period[long > 0])

        def total(each: Floats | None) -> Floats:
            return np.bincount(rows.period, each)[bars].astype(np.float64)

        sizes = total(None).astype(np.int64)
        market, funding, holding = total(rows.outcome) / sizes, np.zeros(len(bars)), np.zeros(len(bars))
        if (paid := universe.funding) is not None:
            owed = paid[rows.period + rows.horizon, rows.place] - paid[rows.period, rows.place]
            funding = np.maximum(total((long - short) * owed), 0)
        if benchmark in universe.tickers:
            holding = universe.returns(bars, np.full(len(bars), universe.tickers.index(benchmark)), rows.horizon)
        sides = Side.of(rows, long, bars), Side.of(rows, short, bars)
        variance = total(rows.outcome**2) / sizes - market**2
        return cls(universe.starts[bars], *sides, funding, sizes, market, variance, holding, benchmark, rows.outcome)

    def baselines(self, per_year: float, random_p: float) -> list[Baseline]:
        """For the long leg. A lead over the universe that comes from holding more of its risk does not count."""
        if not len(self.start):
            return []
        net = self.long.gross - self.long.cost

        def lead(returns: Floats) -> float:
            return min(float((returns - self.market).mean()), alpha(returns, self.market))

        # A rising market lifts the t of a spread that is only long beta, and the holdout's with it.
        spread = self.long.gross - self.short.gross
        beyond_exposure = alpha(spread, self.market) - OWN_SHARE * float(spread.mean())
        deviation = random_pick_deviation(self.variance, self.sizes, self.long.picks)
        by_chance = one_sided_p(lead(self.long.gross) / deviation) if deviation else 1.0
        return [
            Baseline("the equal-weighted universe", lead(net) * per_year),
            Baseline("random picks of as many names", 1 - by_chance, 1 - random_p),
            Baseline(f"holding {self.benchmark_name}", float((net - self.benchmark).mean()) * per_year),
            Baseline("its own exposure to the universe", beyond_exposure * per_year),
        ]

    def portrayal(self, per_year: float) -> Portrayal:
        if not len(self.start):
            return Portrayal()
        long, short, net = self.long, self.short, self.long.gross - self.long.cost

        def yearly(payoffs: Floats) -> str:
            return f"{payoffs.mean() * per_year:+.1%}"

        long_trip, short_trip = 2e4 * long.unit_cost.mean(), 2e4 * short.unit_cost.mean()
        trip, move = (long_trip + short_trip) / 2, 1e4 * float(np.median(np.abs(self.moves)))
        spread, cost = long.gross - short.gross, long.cost + short.cost + self.funding
        facts = {
            "Long leg less short leg": f"{1e4 * spread.mean():+.1f} bps a rebalance gross, "
            f"{1e4 * (spread - cost).mean():+.1f} net, among {self.sizes.mean():.0f} names on average",
            "Long leg alone": f"{yearly(long.gross)} a year gross, {yearly(net)} net (t {payoff_t(net):.2f}); "
            f"the universe {yearly(self.market)}, {self.benchmark_name} {yearly(self.benchmark)}",
            "Fee gap": f"{short_trip - long_trip:+.1f} bps: a round trip costs {long_trip:.1f} in the long leg "
            f"and {short_trip:.1f} in the short",
        }
        if move:
            facts["Round trip"] = f"{trip / move:.0%} of the median move ({trip:.1f} of {move:.0f} bps)"
        curves = {"long leg, net": net, "the equal-weighted universe": self.market}
        return Portrayal(facts, curves | {f"holding {self.benchmark_name}": self.benchmark})
