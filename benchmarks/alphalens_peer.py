"""alphalens-reloaded's side of `benchmarks.panels`. It runs under an interpreter of its own, on a folder of tables.

Each horizon has `prices-H.parquet` and some `factor-H-N.parquet`, by rebalance number. Rebalances are relabelled as
consecutive days, so that alphalens does no more than we do: one forward return, at the rebalances alone.
"""

import contextlib
import io
import json
import sys
import time
import warnings
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from alphalens import performance, utils

FIRST_DAY = pd.Timestamp("1970-01-01")


def dated(path):
    table = pd.read_parquet(path)
    return table.assign(date=FIRST_DAY + pd.to_timedelta(table.pop("rebalance"), "D"))


def both_figures(factor, prices):
    # It sets a daily frequency on the factor's dates, which fails if one is skipped.
    days = factor.index.levels[0]
    factor = factor.unstack().reindex(pd.date_range(days[0], days[-1], name="date")).stack(future_stack=True)
    started = time.perf_counter(), time.process_time()
    clean = utils.get_clean_factor_and_forward_returns(
        factor, prices, quantiles=10, periods=(1,), filter_zscore=None, max_loss=1
    )
    rho = performance.factor_information_coefficient(clean).iloc[:, 0]
    deciles = performance.mean_return_by_quantile(clean, by_date=True, demeaned=False)[0].iloc[:, 0]
    seconds = time.perf_counter() - started[0], time.process_time() - started[1]
    return pd.DataFrame({"rho": rho, "top": deciles.loc[10], "bottom": deciles.loc[1]}).dropna(subset="rho"), seconds


def main(folder):
    wall = cpu = 0.0
    for path in sorted(folder.glob("factor-*.parquet")):
        prices = dated(folder / f"prices-{path.name.split('-')[1]}.parquet").set_index("date")
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            found, seconds = both_figures(dated(path).set_index(["date", "asset"])["factor"], prices)
        wall, cpu = wall + seconds[0], cpu + seconds[1]
        found.assign(rebalance=(found.index - FIRST_DAY).days).to_parquet(folder / f"found-{path.name}", index=False)
    print(json.dumps({"wall": wall, "cpu": cpu, "version": version("alphalens-reloaded")}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
