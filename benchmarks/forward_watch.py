"""What the forward watch does to edges that live, die or turn round.

    python -m benchmarks.forward_watch

Each path has 19 years with an edge, on which the product's own rule is fitted, and a holdout of six. Paths on which the
rule's t is under 3, or its holdout's under 0, are drawn again, as they would never be watched. Returns are as in the
simulated markets, and costs are 2 bps.
"""

import numpy as np

from grid.protocol import Protocol
from grid.series import PriceDefinition
from grid.timeline import DAY
from miner.holdout.watch import follow
from miner.search.allowance import lags_for
from miner.search.rule import Rule
from miner.simulation.calibration import Rate
from miner.simulation.processes import autoregression, garch_volatility, heavy_tailed
from miner.stats.hac import long_run_deviation, payoff_t
from miner.stats.performance import sharpe
from miner.stats.sequential import sharpe_per_t, sharpe_to_watch
from miner.targets.prices.target import PriceTarget
from sources.release import Timing

YEAR = 261
DEVELOPMENT, HOLDOUT = 4725, 1575
EDGE = 0.06
EDGE_OF_SHARPE_1 = EDGE / 1.15
FATES = {"live": 1, "dead": 0, "inverted": -1}
PROTOCOL = Protocol()
DEFINITION = PriceDefinition(
    name="",
    target_class="",
    feed="",
    key="price",
    horizons=(5,),
    lags=(0,),
    protocol=PROTOCOL,
    stated_cost=2,
    timing=Timing(),
)


def watched_path(random, edge, forward):
    """`forward` is the share of the edge that is there on each day of the watch. Gives the course and the payoffs."""
    past = DEVELOPMENT + HOLDOUT
    days = past + len(forward)
    struck = np.busday_offset("1950-01-02", np.arange(days)).astype(np.int64) * DAY
    while True:
        feature, shocks = autoregression(random.standard_normal(days), 0.95), heavy_tailed(random, 1, days)[0]
        push = edge * feature * np.append(np.ones(past), forward)
        returns = 0.0002 + 0.01 * (garch_volatility(shocks) * shocks + np.append(0, push[:-1]))
        target = PriceTarget(DEFINITION, struck, np.cumprod(1 + np.maximum(returns, -0.9)), struck, 0)
        rows = target.rows(5)
        signal = Rule.fit(feature[:DEVELOPMENT], rows, 1, target.method).signal(feature[:-1], rows)
        blocks = slice(DEVELOPMENT), slice(DEVELOPMENT, past), slice(past, None)
        development, holdout, watched = (target.trading.payoffs(rows[block], signal[block]) for block in blocks)
        dev_t, holdout_t = (payoff_t(each.excess(), lags_for(each, target.method)) for each in (development, holdout))
        if dev_t >= PROTOCOL.min_dev_t and holdout_t > 0:
            break
    deviation = long_run_deviation(development.excess(), target.method.payoff_lags)
    per_t = sharpe_per_t(development.excess(), dev_t, deviation, development.per_year)
    own = sharpe_to_watch(dev_t, PROTOCOL.min_dev_t, per_t, holdout_t, HOLDOUT / DEVELOPMENT)
    return follow(watched, development.drift, deviation, development.per_year, own, PROTOCOL), watched


def watch_rates(paths):
    """Over five years."""
    rates = {}
    for seed, (name, fate) in enumerate(FATES.items()):
        random = np.random.default_rng(seed)
        drawn = [watched_path(random, EDGE, np.full(5 * YEAR, fate)) for _ in range(paths)]
        rates[name] = {
            "retired": Rate(sum(course.retired is not None for course, _ in drawn), paths),
            "lifted": Rate(sum(course.lifted is not None for course, _ in drawn), paths),
            "sharpe": f"{np.mean([sharpe(payoffs.gross, YEAR) for _, payoffs in drawn]):.2f}",
        }
    return rates


def late_deaths(paths, edge=EDGE_OF_SHARPE_1):
    """Ten good years and then none: the share retired while alive, the median years to retire the rest, the Sharpe."""
    random, good = np.random.default_rng(len(FATES)), 10 * YEAR
    drawn = [watched_path(random, edge, np.arange(3 * good) < good) for _ in range(paths)]
    retired = np.array([np.inf if course.retired is None else course.retired for course, _ in drawn])
    while_alive = np.mean([sharpe(payoffs.gross[:good], YEAR) for _, payoffs in drawn])
    return Rate(int((retired < good).sum()), paths), np.median(retired[retired >= good] - good) / YEAR, while_alive


if __name__ == "__main__":
    print("| edge | retired | lifted | forward Sharpe ratio |\n|---|---|---|---|")
    for name, row in watch_rates(2000).items():
        print(f"| {name} | {' | '.join(map(str, row.values()))} |")
    print("\n| Sharpe ratio | retired in ten good years | median years to retire once dead |\n|---|---|---|")
    for size in (0.75, 1, 2):
        alive, years, measured = late_deaths(2000, size * EDGE_OF_SHARPE_1)
        print(f"| {measured:.2f} | {alive} | {years:.1f} |")
