"""Who can be ranked at a rebalance, what they earn and what they cost."""

import numpy as np
import polars as pl
import pytest

from benchmarks.universes import SyntheticPanel
from sources.errors import InputError
from tests.miner.targets.panels.bench import InMemory, day, vintages

TIME, PRICES = pl.col("time"), pl.col("open", "high", "low", "close")
IT = pl.col("symbol") == "N005"


@pytest.fixture(scope="module")
def bars():
    drawn = SyntheticPanel.draw(np.random.default_rng(0), 14, 200, churn=False).table()
    return drawn.with_columns(volume=4e6 / pl.col("close"))


def its_rows(bars, horizon=1, *features, **keys):
    return InMemory(vintages(bars), **keys).table(horizon, *features).filter(name="N005")


def price(bars, field, number):
    return bars.filter(IT, time=day(number))[field].item()


def test_rebalances_do_not_overlap_and_deal_at_the_open(bars):
    rows = its_rows(bars, 7)
    assert rows["bar"].to_list() == list(range(35, 193, 7))
    expected = [price(bars, "open", bar + 7) / price(bars, "open", bar) - 1 for bar in rows["bar"]]
    assert rows["outcome"].to_list() == pytest.approx(expected)


@pytest.mark.parametrize("opens", [None, pl.col("close").shift().over("symbol")], ids=["missing", "copied"])
def test_without_real_opens_it_deals_at_the_next_close(bars, opens):
    """At the close that the feature has read, its bounce between bid and ask would pass for a reversal."""
    rows = its_rows(bars.drop("open") if opens is None else bars.with_columns(open=opens))
    assert rows.filter(bar=60)["outcome"].item() == pytest.approx(
        price(bars, "close", 61) / price(bars, "close", 60) - 1
    )


def deals_at_the_open(bars):
    universe = InMemory(vintages(bars)).target.universe
    return dict(zip(universe.tickers, (universe.deal != universe.close)[30:].mean(axis=0) > 0.5, strict=True))


@pytest.mark.parametrize(
    "copy",
    [lambda close: close, lambda close: close.round(2), lambda close: close.cast(pl.Float32).cast(pl.Float64)],
    ids=["exact", "rounded", "single precision"],
)
def test_opens_are_judged_name_by_name_and_within_rounding(bars, copy):
    copied = bars.with_columns(open=pl.when(IT).then(copy(pl.col("close").shift().over("symbol"))).otherwise("open"))
    assert [name for name, is_real in deals_at_the_open(copied).items() if not is_real] == ["N005"]


@pytest.mark.parametrize("scale", [1e-12, 1e25])
def test_opens_are_judged_at_any_scale(bars, scale):
    assert all(deals_at_the_open(bars.with_columns(PRICES * scale, volume=pl.col("volume") / scale)).values())


def test_an_open_that_is_a_tick_from_the_close_half_of_the_time_is_real(bars):
    ticks = np.random.default_rng(0).choice([-0.01, 0, 0, 0.01], bars.height)
    traded = bars.with_columns(pl.col("close").round(2))
    traded = traded.with_columns(open=(pl.col("close").shift().over("symbol") + ticks).round(2))
    assert all(deals_at_the_open(traded).values())


def filled(bars, is_filled, columns):
    return bars.with_columns(pl.when(~is_filled).then(pl.col(columns)).forward_fill().over("symbol"))


@pytest.mark.parametrize("columns", [["open", "high", "low", "close"], ["close"]])
@pytest.mark.parametrize("volume", [["volume"], []], ids=["volume filled too", "volume of its own"])
def test_days_filled_while_the_market_was_shut_are_no_bars(bars, columns, volume):
    is_weekend = TIME.dt.weekday() > 5
    mended, true = (
        InMemory(vintages(each)) for each in (filled(bars, is_weekend, columns + volume), bars.filter(~is_weekend))
    )
    assert mended.table(3, "momentum:7d").equals(true.table(3, "momentum:7d"))


@pytest.mark.parametrize(("columns", "last_bar"), [(["close", "volume"], 101), (["close"], 110)])
def test_a_name_that_is_filled_after_its_death_has_left(bars, columns, last_bar):
    undead = filled(bars, IT & (day(100) < TIME), columns)
    assert its_rows(undead)["bar"].max() == last_bar
    assert InMemory(vintages(undead)).target.survivorship().words.startswith("1 of 14 names")


def test_a_close_that_is_unchanged_after_real_trades_is_a_bar(bars):
    quiet = filled(bars, IT & TIME.is_between(day(100), day(104)), ["close"])
    assert not len(InMemory(vintages(quiet)).target.universe.repeats)


def test_only_a_holding_that_ends_with_the_name_is_left_with_it(bars):
    paused = (pl.col("symbol") == "N006") & TIME.is_between(day(105), day(106))
    target = InMemory(vintages(bars.filter(~IT | (day(100) >= TIME), ~paused))).target
    for horizon, bar in ((1, 100), (7, 98)):
        rows = target.rows(horizon)
        leaves = target.universe.leaves(rows.period, rows.place, horizon)
        assert (rows.period[leaves].tolist(), rows.place[leaves].tolist()) == ([bar], [5])


def test_a_new_name_waits_for_its_history(bars):
    assert its_rows(bars.filter(~IT | (day(50) <= TIME)))["bar"].min() == 81


def test_membership_follows_trailing_volume_not_later_volume(bars):
    is_busy = ~IT | TIME.is_between(day(100), day(129))
    rows = its_rows(bars.with_columns(volume=pl.when(is_busy).then("volume").otherwise(pl.col("volume") / 1e6)))
    # Eight days of 4 million lift the mean of thirty over 1 million.
    assert rows["bar"].to_list() == list(range(108, 153))


def test_a_name_that_dies_stays_until_then_and_exits_at_its_last_close(bars):
    crash = pl.when(IT & (day(100) == TIME)).then(pl.col("close") / 50).otherwise("close")
    dying = bars.filter(~IT | (day(100) >= TIME)).with_columns(close=crash, volume=4e6 / crash)
    last = its_rows(dying, 7).row(-1, named=True)
    assert last["bar"] == 98
    assert last["outcome"] == pytest.approx(price(dying, "close", 100) / price(bars, "open", 98) - 1)
    assert last["outcome"] < -0.9
    # Nobody could know on the evening of day 100 that there would be no day 101.
    assert its_rows(dying).select("bar", "outcome").row(-1) == (101, 0)


def test_a_ticker_that_returns_after_a_gap_is_a_new_name(bars):
    is_reborn = IT & (day(104) <= TIME)
    reborn = bars.filter(~IT | ~TIME.is_between(day(101), day(103))).with_columns(
        PRICES * pl.when(is_reborn).then(177_400).otherwise(1)
    )
    rows = its_rows(reborn, 7, "momentum:60d", features=["momentum:60d"])
    assert rows.filter(pl.col("bar").is_between(99, 134)).is_empty()
    assert rows.filter(bar=98)["outcome"].item() == pytest.approx(
        price(bars, "close", 100) / price(bars, "open", 98) - 1
    )
    assert rows.filter(pl.col("bar") > 100).drop_nulls()["bar"].min() == 168
    assert rows["momentum:60d"].max() < 10


def test_an_order_waits_out_a_short_pause(bars):
    rows = its_rows(bars.filter(~IT | ~TIME.is_between(day(105), day(106))), 7)
    assert rows.filter(bar=98)["outcome"].item() == pytest.approx(
        price(bars, "open", 107) / price(bars, "open", 98) - 1
    )
    assert rows.filter(bar=112).height == 1


def test_weekends_and_a_stray_holiday_row_are_no_gaps(bars):
    weekdays = bars.filter(TIME.dt.weekday() <= 5)
    strays = bars.filter(TIME.dt.weekday() > 5, symbol="N001")
    rows = its_rows(pl.concat([weekdays, strays]))
    assert rows["bar"].to_list() == list(range(31, weekdays["time"].n_unique() - 1))


def test_costs_fall_with_the_root_of_dollar_volume_or_are_flat(bars):
    assert its_rows(bars)["cost"].to_numpy() == pytest.approx((10 + 20 / 2) * 1e-4)
    assert its_rows(bars, cost_bps=7)["cost"].to_numpy() == pytest.approx(7e-4)
    assert InMemory(vintages(bars)).target.trading.cost_inputs == {"dollar_volume"}
    assert not InMemory(vintages(bars), cost_bps=7).target.trading.cost_inputs


def test_exclusions_and_too_few_names(bars):
    assert InMemory(vintages(bars), exclude=["N01*"]).table(1)["name"].max() == "N009"
    with pytest.raises(InputError, match="never has 15 names"):
        InMemory(vintages(bars), min_names=15)


def test_attrition_is_leavers_by_years_of_names(bars):
    assert not InMemory(vintages(bars)).target.survivorship().passed
    found = InMemory(vintages(bars.filter(~IT | (day(100) >= TIME)))).target.survivorship()
    assert found.passed and found.words.startswith("1 of 14 names")
    assert found.value == pytest.approx(365.2425 / (13 * 199 + 100))


@pytest.mark.parametrize("hours_open", [24, 7])
def test_hourly_volume_adds_up_over_the_hours_that_the_market_is_open(bars, hours_open):
    number = TIME.rank("dense").cast(pl.Int64) - 1
    hourly = bars.with_columns(time=day(0) + pl.duration(days=number // hours_open, hours=number % hours_open))
    rows = InMemory(vintages(hourly, "1h"), bar="1h", horizons=["1h"], min_history_days=2, features=["reversal"]).table(
        1
    )
    expected = (10 + 20 * (1e6 / (4e6 * hours_open)) ** 0.5) * 1e-4
    assert (rows["cost"].min(), rows["cost"].max()) == pytest.approx((expected, expected))
