"""What the forward watch does to live, dead and inverted edges over five years.

    python -m benchmarks.forward_watch

Each path has 19 years with an edge, on which the product's own rule is fitted and frozen, and then five years in which
the edge lives on, dies or turns round. Returns are as in the simulated markets, and costs are 2 bps.
"""

import numpy as np

from grid.protocol import Protocol
from grid.series import PriceDefinition
from grid.timeline import DAY
from miner.rule import Rule
from miner.simulation.calibration import Rate
from miner.simulation.processes import autoregression, garch_volatility, heavy_tailed
from miner.stats.hac import long_run_deviation
from miner.stats.performance import sharpe
from miner.targets.price import PriceTarget
from miner.watch import follow
from sources.release import Timing

PAST, FORWARD = 4725, 5 * 261
EDGE = 0.06
FATES = {"live": 1, "dead": 0, "inverted": -1}
DEFINITION = PriceDefinition(
    **{"name": "", "target_class": "", "feed": "", "key": "price", "horizons": (5,), "lags": (0,)},
    **{"protocol": Protocol(), "is_yield": False, "cost_bps": 2, "timing": Timing()},
)


def one_path(random, fate):
    days = PAST + FORWARD
    struck = np.busday_offset("2000-01-03", np.arange(days)).astype(np.int64) * DAY
    feature, shocks = autoregression(random.standard_normal(days), 0.95), heavy_tailed(random, 1, days)[0]
    push = EDGE * feature * np.where(np.arange(days) < PAST, 1, fate)
    returns = 0.0002 + 0.01 * (garch_volatility(shocks) * shocks + np.append(0, push[:-1]))
    target = PriceTarget(DEFINITION, struck, np.cumprod(1 + np.maximum(returns, -0.9)), struck, 0)
    rows = target.rows(5)
    signal = Rule.fit(feature[:PAST], 1, grouped=False).signal(feature[:-1], None)
    past, forward = (target.payoffs(rows[part], signal[part]) for part in (slice(PAST), slice(PAST, None)))
    course = follow(forward, past.drift, long_run_deviation(past.excess()), past.per_year, Protocol())
    return course, sharpe(forward.gross, forward.per_year)


def watch_rates(paths):
    rates = {}
    for seed, (name, fate) in enumerate(FATES.items()):
        random = np.random.default_rng(seed)
        courses, sharpes = zip(*(one_path(random, fate) for _ in range(paths)), strict=True)
        rates[name] = {
            "retired": Rate(sum(course.retired is not None for course in courses), paths),
            "lifted": Rate(sum(course.lifted is not None for course in courses), paths),
            "sharpe": f"{np.mean(sharpes):.2f}",
        }
    return rates


if __name__ == "__main__":
    print("| edge | retired | lifted | forward Sharpe ratio |\n|---|---|---|---|")
    for name, row in watch_rates(2000).items():
        print(f"| {name} | {' | '.join(map(str, row.values()))} |")
