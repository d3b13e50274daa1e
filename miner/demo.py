"""The demo: real series that installed packages ship, two planted edges and one planted trap."""

from importlib.resources import files
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from platformdirs import user_data_path

from miner.workspace.home import APP, Workspace
from sources.errors import InputError
from sources.store.parquet import write_atomically

EDGE = 0.11
"""Daily standard deviations of return for each standard deviation of the signal: a Sharpe ratio near 1.5."""
SIGNAL_PERSISTENCE = 0.95
TRAP_WINDOW = 11
BASKET_EDGE = 0.025
"""In each member: a Sharpe ratio near 0.35, which twenty years of one market cannot tell from luck."""
BASKET_MEMBERS = 20
FAST_MEANS, SLOW_MEANS = (5, 10, 20, 40), (50, 100, 150, 200, 250)
SWEEP_COST = 0.0002


def prepare_demo(home: Path | None) -> tuple[Workspace, Path]:
    """Write the study and its files. It keeps out of a workspace with real work, whose luck bar it would raise."""
    workspace = Workspace(home or user_data_path(APP) / "demo")
    if others := {holding.study for holding in workspace.store.catalog().holdings} - {"demo"}:
        raise InputError(f"{workspace.path} holds study {min(others)!r}; give the demo a folder of its own")
    folder = workspace.path / "study"
    real = _real_series()
    for name, series in (real | _synthetic_series(real["sp500"]) | _synthetic_basket(real["sp500"])).items():
        write_atomically(folder / f"{name}.csv", series.write_csv().encode())
    write_atomically(folder / "sweep.csv", _sweep(real["sp500"]).write_csv().encode())
    write_atomically(folder / "demo.toml", (files("miner") / "demo.toml").read_bytes())
    return workspace, folder / "demo.toml"


def _real_series() -> dict[str, pl.DataFrame]:
    from arch.data import default, nasdaq, sp500, vix, wti
    from statsmodels.datasets import co2

    bonds = default.load()
    columns = {
        "sp500": sp500.load()["Adj Close"],
        "nasdaq": nasdaq.load()["Adj Close"],
        "wti": wti.load()["DCOILWTICO"],
        "vix": vix.load()["vix"],
        "credit_spread": (bonds["BAA"] - bonds["AAA"]).round(2),
        "co2": co2.load_pandas().data["co2"],
    }
    return {
        name: pl.DataFrame(
            {"date": column.index.to_numpy("datetime64[D]"), "value": column.to_numpy(float)}
        ).drop_nans()
        for name, column in columns.items()
    }


def _synthetic_series(index: pl.DataFrame) -> dict[str, pl.DataFrame]:
    from miner.simulation.processes import autoregression

    random = np.random.default_rng(0)
    signal = autoregression(random.standard_normal(index.height), SIGNAL_PERSISTENCE)
    returns = 0.01 * (random.standard_normal(index.height) + EDGE * np.append(0, signal[:-1]))
    return {
        "synthetic_signal": index.with_columns(value=signal.round(6)),
        "synthetic_asset": index.with_columns(value=(100 * np.cumprod(1 + returns)).round(4)),
        # A centred mean looks like an innocent smoother, and half of it is the future.
        "synthetic_trap": index.with_columns(
            (pl.col("value").rolling_mean(TRAP_WINDOW, center=True) / pl.col("value")).round(8)
        ).drop_nulls(),
    }


def _synthetic_basket(index: pl.DataFrame) -> dict[str, pl.DataFrame]:
    from miner.simulation.processes import autoregression

    random, signals, prices = np.random.default_rng(1), {}, {}
    for name in (f"m{number:02}" for number in range(1, BASKET_MEMBERS + 1)):
        signal = autoregression(random.standard_normal(index.height), SIGNAL_PERSISTENCE)
        returns = 0.01 * (random.standard_normal(index.height) + BASKET_EDGE * np.append(0, signal[:-1]))
        signals[name], prices[name] = signal.round(4), (100 * np.cumprod(1 + returns)).round(4)
    dates = index.select("date")
    return {"synthetic_faint": dates.with_columns(**signals), "synthetic_markets": dates.with_columns(**prices)}


def _sweep(index: pl.DataFrame) -> pl.DataFrame:
    """A backtest to try `miner judge` on: the net returns of moving-average rules on the index, beside its own."""
    price = pl.col("value")
    returns = {"sp500": price.pct_change()}
    for fast, slow in product(FAST_MEANS, SLOW_MEANS):
        position = (price.rolling_mean(fast) > price.rolling_mean(slow)).cast(pl.Float64).shift()
        returns[f"ma_{fast}_{slow}"] = position * price.pct_change() - SWEEP_COST * position.diff().abs()
    return index.select("date", **{name: column.round(6) for name, column in returns.items()}).drop_nulls()
