"""Calendar features: counted in a target's own days, and with nothing that could not be foreseen."""

from datetime import date

import holidays
import numpy as np
import polars as pl
import pytest

from grid.specs import Grid
from miner.holdout.market import Market
from sources.errors import InputError
from tests.lab import Lab, midnight, weekdays

SHUT = list(holidays.financial_holidays("NYSE", years=range(2000, 2020)))
DAYS = np.setdiff1d(weekdays(5000), np.array(SHUT, "datetime64[D]"))
CALENDARS = {
    "turn": {"effect": "turn_of_month"},
    "monday": {"effect": "weekday", "weekdays": ["monday"]},
    "january": {"effect": "month", "months": [1]},
    "holiday": {"effect": "days_to_holiday"},
    "meeting": {"effect": "days_to_dates", "path": "meetings.csv", "announced_days": 10},
}


def lab_with(folder, names, returns=None, days=DAYS):
    lab = Lab(folder)
    returns = np.zeros(len(days)) if returns is None else returns
    lab.target("y", 100 * np.cumprod(1 + returns), days)
    (folder / "meetings.csv").write_text("date\n2012-01-25\n2012-04-10\n2012-09-13\n")
    for name in names:
        lab.study["series"][name] = {"source": "calendar", "family": "signal", "transforms": ["level"]}
        lab.study["series"][name] |= CALENDARS[name]
    return lab


def values_by_date(lab, as_of="2020-01-01"):
    lab.ingest()
    store = lab.workspace.store
    market = Market.load(Grid.of("lab", lab.load().layout, store.catalog()), store, midnight(as_of))
    assert all(feature.causal.all() for feature in market.features.values())
    rows = market.targets["y"].development(2**62).rows(1)
    values = {name: feature.values(rows, 0, "level") for name, feature in market.features.items()}
    return pl.DataFrame({"day": rows.start.astype("datetime64[us]").astype("datetime64[D]"), **values})


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    return values_by_date(lab_with(tmp_path_factory.mktemp("calendars"), CALENDARS))


@pytest.mark.parametrize(
    ("name", "first", "expected"),
    [
        ("turn", date(2013, 3, 26), [0, 1, 1, 1, 1, 0]),  # Good Friday was the month's last weekday
        ("turn", date(2012, 10, 25), [0, 0, 1, 1, 1, 0]),  # a storm shut the 29th and 30th, with no notice
        ("monday", date(2012, 5, 24), [0, 0, 0, 0, 0, 1]),  # Memorial Day
        ("january", date(2011, 12, 29), [0, 1, 1]),
        ("holiday", date(2012, 11, 16), [3, 2, 1, 21]),
        ("meeting", date(2012, 3, 30), [21, 5, 4, 3, 2, 1, 21]),
    ],
)
def test_a_row_reads_what_was_expected_of_the_next_trading_day(values, name, first, expected):
    assert values.filter(pl.col("day") >= first)[name].head(len(expected)).to_list() == expected


def test_no_value_changes_when_later_days_are_shut(tmp_path, values):
    cutoff = np.datetime64("2012-04-03")
    is_kept = (cutoff >= DAYS) | (np.random.default_rng(0).random(len(DAYS)) < 0.5)
    other = values_by_date(lab_with(tmp_path, CALENDARS, days=DAYS[is_kept]))
    assert other.filter(pl.col("day") <= cutoff).equals(values.filter(pl.col("day") <= cutoff))


def test_a_market_that_never_shuts_counts_every_day(tmp_path):
    every_day = np.arange("2015-01-01", "2017-01-01", dtype="datetime64[D]")
    found = values_by_date(lab_with(tmp_path, ["turn"], days=every_day)).filter(pl.col("day") >= date(2016, 7, 29))
    assert found["turn"].head(6).to_list() == [0, 1, 1, 1, 1, 0]


def test_effects_of_one_day_and_of_a_month_can_be_robust_and_give_signals(tmp_path):
    dates = pl.Series(DAYS).dt
    edge = 0.3 * (dates.weekday() == 1) + 0.5 * (dates.month() == 1)
    noise = np.random.default_rng(0).standard_normal(len(DAYS))
    lab = lab_with(tmp_path, ["monday", "january"], 0.01 * (noise + edge.to_numpy()))
    lab.study["grid"] = {"horizons": [1], "lags": [0]}
    results = lab.run(as_of=midnight("2019-01-11"))
    assert results.findings["grade"].to_list() == ["robust", "robust"]
    assert results.table("signals")["side"].to_list() == ["long", "long"]  # at Friday's close


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"effect": "weekday"}, "needs `weekdays`"),
        ({"months": [1]}, "`months` does not go with"),
        ({"transforms": ["mean:5"]}, 'only the transform "level"'),
        ({"effect": "days_to_dates", "path": "meetings.csv"}, "needs `announced_days`"),
    ],
)
def test_a_wrong_key_is_named(tmp_path, keys, message):
    lab = lab_with(tmp_path, ["turn"])
    lab.study["series"]["turn"] |= keys
    with pytest.raises(InputError, match=message):
        lab.load()
