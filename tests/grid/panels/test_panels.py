"""A study's `[panels.*]` table, and each feature against its definition in a plain loop."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.universes import SyntheticPanel
from grid.panels.features import IDEAS
from grid.study import parse_study
from sources.errors import InputError
from tests.miner.targets.panels.bench import KEYS, InMemory, day, vintages


def layout(protocol=None, **keys):
    return parse_study({"name": "test", "panels": {"coins": KEYS | keys}, "protocol": protocol or {}}).layout


def test_the_defaults():
    (target,), features = layout().targets, layout().features
    protocol = target.protocol
    assert target.horizons == (1, 3, 7)
    assert (protocol.validate_share, protocol.holdout_share, protocol.validate_t, protocol.holdout_t) == (
        0.2,
        0.2,
        3,
        2,
    )
    assert (protocol.holdout, protocol.undecided_fails, protocol.read_together) == ("manual", True, True)
    assert len([feature for feature in features if feature.key != "funding"]) >= 11
    assert list(features[-1].transforms) == ["3d", "7d"]


def test_a_written_setting_replaces_only_its_own_default():
    protocol = layout({"holdout": "auto", "validate_t": 4}).targets[0].protocol
    assert (protocol.holdout, protocol.validate_t, protocol.validate_share) == ("auto", 4, 0.2)


@pytest.mark.parametrize("keys", [{"bar": "1h"}, {"horizons": ["24h", "16h", "1d"]}])
def test_hourly_horizons_are_counted_in_bars(keys):
    (target,) = layout(**keys).targets
    assert (target.per_day, target.horizons) == (24, (16, 24))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"source": "yahoo"}, 'source = "file" or source = "binance"'),
        ({"horizon": ["1d"]}, "horizons"),
        ({"horizons": [5]}, "no span of time"),
        ({"horizons": ["1w"]}, "no span of time"),
        ({"horizons": ["16h"], "bar": "1d"}, "no whole number of daily bars"),
        ({"features": ["momentum:36h"]}, "no whole number of daily bars"),
        ({"features": ["momentun"]}, "momentum"),
        ({"features": []}, "nothing would be tested"),
        ({"cost_bps": 5, "spread_bps": 5}, "either a flat"),
        ({"cost_bps": -1}, "cost_bps"),
        ({"min_dollar_volume": float("inf")}, "min_dollar_volume"),
        ({"min_names": 2}, "min_names"),
    ],
)
def test_bad_keys_are_named(keys, words):
    with pytest.raises(InputError, match=words):
        layout(**keys)


def test_a_column_beside_the_archive_needs_its_own_file():
    panel = {"source": "binance", "benchmark": "BTC/USDT", "columns": ["score"]}
    with pytest.raises(InputError, match="needs a `path`"):
        parse_study({"name": "test", "panels": {"coins": panel}})


def by_definition(idea, bars, market):
    """`bars` are one name's window, after the bar before it."""
    closes = bars["close"].to_numpy()
    returns, (close, high, low, volume, funding) = (
        np.diff(np.log(closes)),
        bars[1:].select("close", "high", "low", "volume", "funding").to_numpy().T,
    )
    dollars = close * volume
    return {
        "momentum": lambda: closes[-1] / closes[0] - 1,
        "reversal": lambda: 1 - closes[-1] / closes[0],
        "distance_from_high": lambda: close[-1] / close.max() - 1,
        "close_location": lambda: np.mean((close - low) / (high - low)),
        "volatility": returns.std,
        "range": lambda: np.log(high / low).mean(),
        "skewness": lambda: stats.skew(returns),
        "max_return": lambda: (close / closes[:-1]).max() - 1,
        "beta": lambda: np.polyfit(market, returns, 1)[0],
        "turnover": dollars.mean,
        "volume_surprise": lambda: dollars[-max(len(dollars) // 30, 1) :].mean() / dollars.mean(),
        "illiquidity": lambda: np.mean(np.abs(returns) / dollars),
        "funding": funding.sum,
    }[idea]()


@pytest.mark.parametrize(("bar", "per_day", "days"), [("1d", 1, 7), ("1d", 1, 8), ("1h", 24, 3)])
def test_features_are_what_their_names_say(bar, per_day, days):
    random = np.random.default_rng(1)
    panel = SyntheticPanel.draw(random, 4, days + 6, per_day, churn=False)
    bars = panel.table(funding=random.normal(0, 1e-4, panel.returns.shape))
    features, window = [f"{idea}:{days}d" for idea in IDEAS], days * per_day
    keys = {"min_history_days": days, "min_names": 3, "min_dollar_volume": 0, "horizons": ["1d"]}
    rows = InMemory(vintages(bars, bar), bar=bar, features=features, **keys).table(per_day, *features)
    market = np.log1p(panel.returns).mean(axis=1)
    assert rows.height >= 16
    for row in rows.iter_rows(named=True):
        own = bars.filter(symbol=row["name"])[row["bar"] - window - 1 : row["bar"]]
        for idea, feature in zip(IDEAS, features, strict=True):
            expected = by_definition(idea, own, market[row["bar"] - window : row["bar"]])
            assert row[feature] == pytest.approx(expected, rel=1e-7, abs=1e-12 * (idea != "illiquidity")), feature


def test_funding_is_missing_where_it_is_not_supplied_and_equal_payments_tie():
    bars = SyntheticPanel.draw(np.random.default_rng(0), 12, 90, churn=False).table()
    ended = (pl.col("symbol") == "N002") & (pl.col("time") >= day(50))
    erratic = (pl.col("symbol") == "N003") & (pl.col("time") < day(20))
    paid = pl.when(erratic).then(pl.col("close") / 7).when((pl.col("symbol") != "N001") & ~ended).then(3e-4)
    rows = InMemory(vintages(bars.with_columns(funding=paid))).table(1, "funding:3d").rename({"funding:3d": "paid"})
    assert rows.filter(name="N001")["paid"].count() == 0
    assert rows.filter(name="N002").drop_nulls()["bar"].max() == 50
    assert rows["paid"].drop_nulls().unique().to_list() == [9e-4]
    assert InMemory(vintages(bars)).table(1, "funding:3d")["funding:3d"].count() == 0
