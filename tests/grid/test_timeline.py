import numpy as np
import pandas as pd
import polars as pl
import pytest

from grid.timeline import DAY, timeline_of
from grid.transforms.recipes import RECIPES, Transform
from grid.transforms.windows import usual_gap
from sources.source import UTC_TIME

TRANSFORMS = ["level", "change:3", "return:2", "mean:4", "zscore:5", "rank:6", "volatility:4", "anomaly:1"]
WEEK = 7 * DAY


def vintages(observed_at, known_at, value):
    table = pl.DataFrame({"observed_at": observed_at, "known_at": known_at, "value": np.asarray(value, float)})
    return table.cast({"observed_at": UTC_TIME, "known_at": UTC_TIME}).sort("observed_at", "known_at")


def read(table, transform, times):
    line = timeline_of(table, [Transform.parse(transform)])
    entries = line.entries([""], np.zeros(len(times), np.int64), np.asarray(times))
    return np.where(entries >= 0, np.append(line.values[0], np.nan)[entries], np.nan)


def revised_weekly_series(random):
    """Some weeks come out of order, and some are revised long after."""
    weeks = np.concatenate([np.arange(130), random.integers(130, size=60)])
    delay = np.concatenate([random.choice([1, 1, 1, 2, 20], 130), random.integers(21, 200, 60)])
    known_at = weeks * WEEK + delay * DAY + np.append(np.zeros(130, int), np.arange(60))
    return weeks * WEEK, known_at, random.integers(1, 12, 190)


def by_pandas(series, transform):
    kind, _, n = transform.partition(":")
    window = series.rolling(n := int(n or 1))
    if kind == "anomaly":
        years = [
            series[np.abs(series.index / DAY - (series.index[-1] / DAY - k * 365.2425)) <= 7.5] for k in range(1, n + 1)
        ]
        return series.iloc[-1] - np.mean([year.mean() for year in years])
    return {
        "level": lambda: series,
        "change": lambda: series.diff(n),
        "return": lambda: series.pct_change(n),
        "mean": window.mean,
        "zscore": lambda: (series - window.mean()) / window.std(),
        "rank": lambda: (window.rank() - 0.5) / n,
        "volatility": lambda: series.pct_change().rolling(n).std(),
    }[kind]().iloc[-1]


def test_every_built_in_transform_is_tested_here():
    assert {text.partition(":")[0] for text in TRANSFORMS} == {
        name for name, recipe in RECIPES.items() if not recipe.code
    }


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_transform_uses_the_whole_window_as_it_looked_at_the_time(transform):
    random = np.random.default_rng(0)
    observed_at, known_at, value = revised_weekly_series(random)
    times = np.sort(random.choice(known_at[5:125], 60) + random.integers(2, size=60))
    found = read(vintages(observed_at, known_at, value), transform, times)
    table = pd.DataFrame({"known_at": known_at, "value": value.astype(float)}, observed_at).sort_values("known_at")
    expected = [by_pandas(table[table.known_at < time].value.groupby(level=0).last(), transform) for time in times]
    fresh = ~np.isnan(read(vintages(observed_at, known_at, value), "level", times))
    assert np.isfinite(found).sum() > 25
    assert found[fresh] == pytest.approx(np.array(expected)[fresh], abs=1e-7, nan_ok=True)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_changing_anything_known_at_or_after_t_changes_no_feature_up_to_t(transform, seed):
    random = np.random.default_rng(seed)
    observed_at, known_at, value = revised_weekly_series(random)
    t = random.choice(known_at[60:120])
    times, early = np.append(np.arange(0, t, DAY // 2), t), known_at < t
    other = vintages(
        np.append(observed_at[early], random.integers(-20, 400, 80) * DAY * 3),
        np.append(known_at[early], t + np.arange(80) * DAY),
        np.append(value[early], random.normal(0, 100, 80)),
    )
    before = read(vintages(observed_at, known_at, value), transform, times)
    assert np.isfinite(before).any()
    assert np.array_equal(before, read(other, transform, times), equal_nan=True)


def test_january_asked_for_in_mid_february_is_its_first_version():
    table = vintages([0, 0], [31 * DAY, 59 * DAY], [100, 105])
    assert read(table, "level", [31 * DAY, 35 * DAY]) == pytest.approx([np.nan, 100], nan_ok=True)
    monthly = vintages([-31 * DAY, 0, 0], [0, 31 * DAY, 59 * DAY], [90, 100, 105])
    assert read(monthly, "change:1", [45 * DAY, 60 * DAY]).tolist() == [10, 15]


def test_tuesdays_positions_asked_for_on_wednesday_are_last_weeks():
    tuesdays = np.arange(3) * WEEK
    assert read(vintages(tuesdays, tuesdays + 3 * DAY, [1, 2, 3]), "level", [2 * WEEK + DAY]).tolist() == [2]


@pytest.mark.parametrize(("gap", "good_for"), [(1, 10), (7, 21), (30, 90)])
def test_a_feature_goes_stale_and_a_revision_does_not_refresh_it(gap, good_for):
    dates = np.arange(8) * gap * DAY
    table = vintages([*dates, 0], [*dates, dates[-1] + 9 * DAY], range(9))
    last_moment = dates[-1] + good_for * DAY
    assert read(table, "level", [last_moment, last_moment + 1]) == pytest.approx([7, np.nan], nan_ok=True)


def test_equal_windows_tie_exactly_whatever_came_before():
    values = np.append(np.random.default_rng(1).normal(0, 1e6, 50), np.full(30, 1e-4))
    days = np.arange(80) * DAY
    for transform, expected in (("mean:7", 1e-4), ("zscore:7", 0), ("volatility:7", 0), ("rank:7", 0.5)):
        (only,) = set(read(vintages(days, days, values), transform, days[60:] + 1))
        assert only == pytest.approx(expected, abs=1e-18)


def test_a_return_through_a_non_positive_value_is_missing():
    days = np.arange(4) * DAY
    found = read(vintages(days, days, [20, -37, 10, 11]), "return:1", days + 1)
    assert found == pytest.approx([np.nan, np.nan, np.nan, 0.1], nan_ok=True)


def test_the_usual_gap_is_the_lower_median_of_the_last_five():
    days = np.cumsum(np.random.default_rng(0).choice([0.5, 1, 1, 3, 7], 300))
    gaps = np.diff(days)
    expected = [0, *(np.quantile(gaps[max(last - 5, 0) : last], 0.5, method="lower") for last in range(1, 300))]
    assert usual_gap(days, 0).tolist() == expected
    assert usual_gap(days, 77).tolist() == expected[77:]
