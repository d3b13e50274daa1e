"""Faults of a panel's bars and columns, each beside the honest input that looks most like it."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from benchmarks.universes import SyntheticPanel, persistent
from miner.inspection.reading import remarks_on_stored
from miner.search.rule import Rule
from miner.stats.bursts import Burst
from miner.stats.foresight import foresight_of
from tests.miner.targets.panels.bench import InMemory, PanelLab, day, vintages

TIME = pl.col("time")
NAMES, DAYS = 30, 700


@pytest.fixture(scope="module")
def panel():
    return SyntheticPanel.draw(np.random.default_rng(0), NAMES, DAYS, churn=False)


def among_the_first(count):
    return pl.col("symbol") < f"N{count:03d}"


def faults(bars):
    remarks = InMemory(vintages(bars)).target.remarks()
    return {remark.check: remark.outcome for remark in remarks if remark.outcome != "passed"}


def obstacles(bars, feature="x:level", **keys):
    study = InMemory(vintages(bars), **{"columns": ["x"], "cost_bps": 1} | keys)
    name, _, transform = feature.partition(":")
    rows = study.target.rows(1)
    signal = Rule(1, np.empty(0)).signal(study.feature(name).values(rows, 0, transform), rows)
    assert study.target.trading.payoffs(rows, signal).net.mean() > 0.001
    assert study.target.trading.obstacles(rows[:0], signal[:0], rows.start[:0]) == []
    return " ".join(each.detail for each in study.target.trading.obstacles(rows, signal, rows.start))


def test_sound_bars_raise_no_remark(panel):
    assert faults(panel.table()) == faults(panel.table().drop("open")) == {}


def test_a_far_date_is_no_bar_and_no_death(panel):
    bars = panel.table()
    strays = [bars.filter(time=day(5)).with_columns(time=datetime(year, 1, 1, tzinfo=UTC)) for year in (1900, 2025)]
    mended = pl.concat([bars, *strays])
    assert faults(mended) == {"stray_dates": "mended"}
    assert InMemory(vintages(mended)).table(7).equals(InMemory(vintages(bars)).table(7))
    assert InMemory(vintages(mended)).target.survivorship().value == 0


@pytest.mark.parametrize("weekdays_only", [False, True])
@pytest.mark.parametrize(("early", "expected"), [(1, "blocks"), (15, "blocks"), (29, "blocks"), (NAMES, None)])
def test_names_that_are_dated_a_day_before_the_others_block(panel, weekdays_only, early, expected):
    bars = panel.table().filter((TIME.dt.weekday() <= 5) | (not weekdays_only))
    moved = bars.with_columns(time=pl.when(among_the_first(early)).then(TIME - timedelta(days=1)).otherwise(TIME))
    assert faults(moved).get("out_of_step") == expected


def test_names_that_all_rise_on_most_days_are_not_out_of_step(panel):
    assert faults(panel.table(panel.returns.std() * np.linspace(0.3, 1.5, NAMES))) == {}


def smoothed(bars, count):
    mark = pl.col("close").ewm_mean(alpha=0.3).over("symbol")
    return bars.drop("open").with_columns(close=pl.when(among_the_first(count)).then(mark).otherwise("close"))


def test_marks_block_a_panel_of_them_or_the_findings_that_live_on_them(panel):
    assert faults(smoothed(panel.table(), NAMES)) == {"mark": "blocks"}
    assert faults(smoothed(panel.table(), 12)) == {"mark": "noted"}
    assert "smoothed marks" in obstacles(smoothed(panel.table(), 12), "momentum:7d")

    factor = persistent(np.random.default_rng(1), panel.returns.shape, 20)
    assert not obstacles(smoothed(panel.table(0.003 * np.roll(factor, 2, axis=0), x=factor), 5))


def test_a_bounce_behind_opens_of_which_only_some_are_copied_is_no_reversal(panel):
    def bouncing(bars, half_spread, copied):
        random = np.random.default_rng(0)
        close, first_trade = 1 + half_spread * random.choice([-1, 1], (2, bars.height))
        last = pl.col("close").shift().over("symbol")
        opens = last * np.where(random.random(bars.height) < copied, np.roll(close, 1), first_trade)
        return bars.with_columns(open=opens, close=pl.col("close") * close)

    assert "bounce between bid and ask" in obstacles(bouncing(panel.table(), 0.02, 0.4), "reversal:1d")
    reverting = panel.table(-0.1 * np.roll(panel.returns, 1, axis=0))
    assert not obstacles(bouncing(reverting, 0.001, 0), "reversal:1d")


def with_leavers(random, hazard, drift, x):
    """A name that leaves is followed by a new one."""
    leaves = random.random(x.shape) < hazard
    bars = SyntheticPanel.draw(random, x.shape[1], len(x), churn=False).table(drift, x=x, life=leaves.cumsum(axis=0))
    return bars.with_columns(symbol=pl.format("{}-{}", "symbol", "life")).drop("life")


@pytest.mark.parametrize("seed", range(3))
def test_a_payoff_must_survive_a_loss_on_the_names_that_leave(seed):
    random, is_first = np.random.default_rng(seed), np.arange(40) < 4
    factor = persistent(random, (1000, 40), 20)
    fair_bets = with_leavers(random, 0.008 * is_first, 0.008 * is_first, factor + 5 * is_first)
    assert "last close of names that left" in obstacles(fair_bets)
    assert not obstacles(fair_bets, delisting_loss=0)

    # Takeovers in the short leg make up for no halts in the long one.
    is_last = is_first[::-1]
    both = with_leavers(random, 0.008 * (is_first | is_last), 0.008 * is_first, factor + 5 * is_first - 5 * is_last)
    assert "last close of names that left" in obstacles(both)

    assert not obstacles(with_leavers(random, 0.0008, 0.002 * np.roll(factor, 1, axis=0), factor))


@pytest.mark.parametrize("schedule", ["each month", "every 28 days"])
def test_falls_on_a_schedule_earn_nothing_unless_the_prices_are_adjusted(schedule):
    random, dates = np.random.default_rng(0), pl.Series([day(number) for number in range(DAYS)])
    panel = SyntheticPanel.draw(random, 40, DAYS, churn=False)
    slot = dates.dt.day().to_numpy() - 1 if schedule == "each month" else np.arange(DAYS) % 28
    pays = slot[:, None] == random.integers(0, 28, 40)
    payouts, noise = 1.5 * panel.returns.std() * pays, random.normal(0, 0.1, pays.shape)
    due = noise - np.roll(pays, -1, axis=0)
    assert "fall on a schedule" in obstacles(panel.table(-payouts, x=due))
    assert not obstacles(panel.table(-payouts, x=due), adjusted=True)
    assert not obstacles(panel.table(payouts, x=-due))

    factor = persistent(random, pays.shape, 20)
    assert not obstacles(panel.table(0.003 * np.roll(factor, 1, axis=0) - payouts, x=factor))


def remarks_on_a_column(tmp_path, column, **keys):
    lab = PanelLab(tmp_path, names=16, days=600, churn=False)
    lab.keys["columns"] = {"x": keys}
    lab.save(lab.panel.table(x=lab.factor()).with_columns(x=column)).ingest()
    remarks = remarks_on_stored(lab.load(), lab.workspace.store)
    return {remark.check: remark.outcome for remark in remarks if remark.outcome != "passed"}


MONTHLY = pl.col("close").mean().over("symbol", TIME.dt.truncate("1mo"))
LAST = pl.col("close").last().over("symbol")


@pytest.mark.parametrize(
    ("column", "keys", "expected"),
    [
        (pl.col("x"), {}, {}),
        (MONTHLY, {}, {"filled": "blocks"}),
        (MONTHLY, {"delay_days": 45}, {}),
        (pl.when(TIME.dt.day() == 1).then("close").interpolate().over("symbol"), {}, {"interpolated": "blocks"}),
        (pl.col("close") - MONTHLY, {}, {"fitted_with_hindsight": "blocks"}),
        (LAST, {}, {"snapshot": "blocks"}),
        (LAST, {"period": "none"}, {}),
        (pl.col("symbol").rank("dense") % 4, {}, {}),
    ],
    ids=["daily", "filled", "filled and delayed", "interpolated", "centred", "snapshot", "vouched for", "sector"],
)
def test_a_column_is_inspected_name_by_name(tmp_path, column, keys, expected):
    assert remarks_on_a_column(tmp_path, column, **keys) == expected


def news_of(bars):
    study = InMemory(vintages(bars), columns=["x"])
    return study.target.news(1, lambda rows: study.feature("x").values(rows, 0, "level"))


def test_a_columns_news_shows_a_leak_on_any_day_ahead_and_not_an_honest_factor(panel):
    def share(x, drift=0.0):
        return max(foresight_of(each).share for each in news_of(panel.table(drift, x=x)))

    level = np.cumsum(np.log1p(panel.returns), axis=0)
    for days in (1, 10, 90):
        assert share(level[np.minimum(np.arange(DAYS) + days, DAYS - 1)] - level) > 0.4
    assert share(level - np.roll(level, 10, axis=0)) < 0.02
    factor = persistent(np.random.default_rng(1), panel.returns.shape, 20)
    assert share(factor, 0.002 * np.roll(factor, 1, axis=0)) < 0.05


def test_a_small_part_of_a_window_into_the_future_shows_at_its_far_end(panel):
    def bursts(x, drift=0.0):
        return {each.burst for each in news_of(panel.table(drift, x=x))} - {None}

    level = np.cumsum(np.log1p(panel.returns), axis=0)
    coming = level[np.minimum(np.arange(DAYS) + 30, DAYS - 1)] - level
    factor = persistent(np.random.default_rng(1), panel.returns.shape, 20)
    assert bursts(factor + 0.25 * coming / coming.std()) == {Burst(30, 30)}
    assert bursts(factor) == bursts(factor, 0.01 * np.roll(factor, 30, axis=0)) == set()


def test_prices_on_todays_scale_are_told_from_quoted_ones(panel):
    def is_adjusted(x, drift=0.0):
        return any(each.is_set_by_its_end for each in news_of(panel.table(drift, x=x)))

    def quoted(first, drift=0.0):
        return np.exp(first) * np.cumprod(1 + panel.returns + drift, axis=0)

    random = np.random.default_rng(1)
    sizes = random.standard_normal(NAMES)
    assert is_adjusted(quoted(0) / quoted(0)[-1] * np.exp(0.3 * sizes))
    assert not is_adjusted(quoted(0.3 * sizes))
    is_liquid = (np.arange(DAYS)[:, None] + 20 * np.arange(NAMES)) % 300 < 200
    in_and_out = panel.table(x=quoted(0) / quoted(0)[-1], is_liquid=1.0 * is_liquid)
    assert news_of(in_and_out.with_columns(pl.col("volume") * pl.col("is_liquid")))[0].is_set_by_its_end
    premium = -0.002 * sizes
    assert not is_adjusted(quoted(4 * sizes, premium), premium)
    # Here the names do draw together, but a valuation's changes are not their gains.
    assert not is_adjusted(quoted(sizes, premium) * np.exp(0.03 * random.normal(size=(DAYS, NAMES)).cumsum(0)), premium)


def test_entering_late_is_by_a_day_whatever_the_horizon(panel):
    study = InMemory(
        vintages(bars := panel.table(x=np.roll(panel.returns, -3, axis=0))), columns=["x"], min_dollar_volume=0
    )
    rows = study.target.rows(7)
    signal = Rule(1, np.empty(0)).signal(study.feature("x").values(rows, 0, "level"), rows)
    opens = bars.pivot("symbol", index="time", values="open").drop("time").to_numpy()
    first = rows.period[0]
    ranked = (opens[first + 8] / opens[first + 1])[np.argsort(panel.returns[first + 2])]
    assert study.target.trading.delayed(rows, signal).gross[0] == pytest.approx(ranked[-3:].mean() - ranked[:3].mean())
