"""Files and studies of any size, as a user would bring them. Each writer leaves `study.toml` in the current folder."""

from pathlib import Path

import numpy as np
import polars as pl
import tomli_w

from benchmarks.universes import BENCHMARK, SyntheticPanel
from miner.simulation.processes import autoregression

DAYS = 5000
FILE = {"source": "file", "clock": "21:00 UTC", "revised": False}
FEATURE = {"family": "any", "transforms": ["return:21", "zscore:63"]}
PAIR = {"family": "any", "classes": ["any"], "reason": "Synthetic."}
TARGET = {"class": "any", "cost_bps": 1}
FORMULAS = ["log({a} / {b})", "zscore({a} - {b}, 156)", "{a} / mean({a}, 200) - {b} / mean({b}, 200)"]


def write_study(**tables):
    Path("study.toml").write_text(tomli_w.dumps({"name": "study", **tables}), encoding="utf-8")


def weekdays(days):
    return np.busday_offset("2025-01-02", np.arange(-days, 0))


def prices(random, count, days=DAYS, drift=0.0):
    """A column each, with returns that correlate by 0.5, as those of one market do."""
    returns = (random.standard_normal((count, days)) + random.standard_normal(days)) / 2**0.5 + drift
    closes = (100 * np.exp(0.01 * returns.cumsum(axis=1))).round(4)
    return pl.DataFrame({"date": weekdays(days), **{f"s{number}": each for number, each in enumerate(closes)}})


def as_a_long_table(random, wide):
    """Each member has holidays of its own."""
    long = wide.unpivot(index="date", variable_name="name", value_name="close")
    return long.filter(random.random(long.height) > 0.03)


def write_with_a_target(random, series, days=DAYS, **tables):
    prices(random, 1, days).write_csv("target.csv")
    series = series | {"price": FILE | {"path": "target.csv"}}
    write_study(series=series, targets={"price": TARGET | {"series": "price"}}, **{"pairs": [PAIR]} | tables)


def separate_files(random, count):
    wide = prices(random, count)
    for name in wide.columns[1:]:
        wide.select("date", close=name).write_csv(f"{name}.csv")
    write_with_a_target(random, {name: FILE | FEATURE | {"path": f"{name}.csv"} for name in wide.columns[1:]})


def wide_file(random, count):
    prices(random, count).write_csv("wide.csv")
    write_with_a_target(random, {"group": FILE | FEATURE | {"path": "wide.csv", "columns": ["*"]}})


def long_file(random, count):
    as_a_long_table(random, prices(random, count)).write_csv("long.csv")
    write_with_a_target(random, {"group": FILE | FEATURE | {"path": "long.csv", "by": "name"}})


def long_history(random, days):
    """Every day of the week, since so many weekdays would reach back further than dates are read."""
    wide = prices(random, 11, days).with_columns(date=np.datetime64("2025-01-01") + np.arange(-days, 0))
    wide.write_csv("wide.csv")
    group = FILE | FEATURE | {"path": "wide.csv", "columns": wide.columns[2:]}
    series = {"group": group, "price": FILE | {"path": "wide.csv", "column": "s0"}}
    write_study(series=series, targets={"price": TARGET | {"series": "price"}}, pairs=[PAIR])


def basket(random, members):
    """Drifts persist, so that the trend features survive and the gauntlet has work."""
    drift = 0.15 * np.array([autoregression(random.standard_normal(DAYS), 0.99) for _ in range(members)])
    as_a_long_table(random, prices(random, members, drift=drift)).write_csv("long.csv")
    write_study(
        series={"group": FILE | FEATURE | {"path": "long.csv", "by": "name"}},
        targets={"basket": TARGET | {"series": "group"}},
        pairs=[PAIR | {"own": True}],
    )


def formulas(random, count):
    inputs = 40
    as_a_long_table(random, prices(random, inputs)).write_csv("long.csv")
    series = {f"s{n}": FILE | {"path": "long.csv", "where": {"name": f"s{n}"}} for n in range(inputs)}
    pairs = random.permutation([(a, b) for a in series for b in series if a < b])
    for number, (a, b) in enumerate(pairs[:count]):
        text = FORMULAS[number % len(FORMULAS)].format(a=a, b=b)
        series[f"f{number}"] = {"formula": text, "family": "any", "transforms": ["level"]}
    write_with_a_target(random, series)


def calendars(random, targets):
    as_a_long_table(random, prices(random, targets)).write_csv("long.csv")
    effects = {"turn_of_month": {}, "days_to_holiday": {}, "weekday": {"weekdays": ["monday"]}}
    series = {
        effect: {"source": "calendar", "effect": effect, "family": "any", "transforms": ["level"]} | keys
        for effect, keys in effects.items()
    }
    series["group"] = FILE | {"path": "long.csv", "by": "name"}
    write_study(series=series, targets={"each": TARGET | {"series": "group", "separately": True}}, pairs=[PAIR])


def hypotheses(random, count):
    prices(random, count).write_csv("wide.csv")
    idea = {"transform": "zscore:63", "target": "price", "horizon": 5, "sign": "+", "reason": "Synthetic."}
    stated = [idea | {"name": f"idea {number}", "series": f"group.s{number}"} for number in range(count)]
    write_with_a_target(random, {"group": FILE | {"path": "wide.csv", "columns": ["*"]}}, pairs=[], hypotheses=stated)


def games(random, count):
    """Twenty years of one round a week, among as many teams as that takes. Form predicts the result."""
    weeks = 1000
    teams = 2 * (count // weeks)
    strength = 5 * np.array([autoregression(random.standard_normal(weeks), 0.98) for _ in range(teams)])
    home, away = random.permuted(np.tile(np.arange(teams), (weeks, 1)), axis=1).reshape(-1, 2).T
    week = np.arange(len(home)) // (teams // 2)
    spread = np.round(2 * (2 + strength[home, week] - strength[away, week])) / 2
    scores = [np.maximum(random.normal(30 + side * spread / 2, 9), 0).round() for side in (1, -1)]
    pl.DataFrame(
        {
            "date": np.datetime64("2005-01-02") + 7 * week,
            "home": [f"team {number}" for number in home],
            "away": [f"team {number}" for number in away],
            "home_score": scores[0],
            "away_score": scores[1],
            "spread": spread,
        }
    ).write_csv("games.csv")
    keys = {"source": "file", "path": "games.csv", "spread": "spread", "price": -110, "closing": True}
    write_study(games={"league": keys | {"revised": False}})


def panel(random, names):
    SyntheticPanel.draw(random, names, 1461).table().write_csv("bars.csv")
    write_study(panels={"coins": {"source": "file", "path": "bars.csv", "benchmark": BENCHMARK}})


def backtests(random, variants):
    """One in 200 has an edge. `more.parquet` holds as many others, to be matched with the first."""
    for file in ("sweep", "more"):
        returns = 0.007 * (random.standard_normal((variants, DAYS), np.float32) + random.standard_normal(DAYS))
        returns[: variants // 200] += 0.0008
        columns = {f"{file}{number}": each for number, each in enumerate(returns)}
        pl.DataFrame({"date": weekdays(DAYS), **columns}).write_parquet(f"{file}.parquet")
