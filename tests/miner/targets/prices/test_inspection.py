"""Each check of a target's own moves, on the fault and on its honest twin. All data is synthetic."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.signal import lfilter

from grid.protocol import Protocol
from grid.series import PriceDefinition
from miner.targets.prices.jumps import stand_out
from miner.targets.prices.target import PriceTarget
from sources.release import Timing

DAYS = pd.bdate_range("2000-01-03", periods=5000)
STRUCK = DAYS.to_numpy("datetime64[us]").astype(np.int64)
THIRD_FRIDAY = (DAYS.day_of_week == 4) & (DAYS.day > 14) & (DAYS.day < 22)
MONTH_STARTS = np.append(False, np.diff(DAYS.month) != 0)


def noise(seed=0):
    """Fat-tailed, with a volatility that wanders."""
    random = np.random.default_rng(seed)
    volatility = np.exp(lfilter([0.05], [1, -0.99], random.standard_normal(len(DAYS))))
    return 0.01 * volatility * random.standard_t(5, len(DAYS)) * 0.6**0.5


def price_of(returns):
    return 100 * np.cumprod(1 + returns)


def target(price, cost_bps=2.0, **keys):
    shared = {"name": "y", "target_class": "c", "feed": "y", "key": "price", "horizons": (5,), "lags": (0,)}
    definition = PriceDefinition(**shared, protocol=Protocol(), stated_cost=cost_bps, timing=Timing(), **keys)
    return PriceTarget(definition, STRUCK, price, STRUCK, 0)


def remarks(price, **keys):
    return [each for each in target(price, **keys).remarks() if each.outcome != "passed"]


def is_attainable(price, signal):
    """The signal of each day is held over the next move."""
    priced = target(price)
    return not priced.trading.obstacles(priced.rows(1), signal[:-1], STRUCK[:-1])


def faults(price, **keys):
    return {each.check: each.outcome for each in remarks(price, **keys)}


def with_jumps(where, sizes):
    returns = noise()
    returns[where] += sizes
    return price_of(returns)


def test_noise_is_never_at_fault():
    assert [faults(price_of(noise(seed))) for seed in range(30)] == [{}] * 30


def test_a_smoothed_mark_blocks_unless_nobody_is_said_to_deal_at_it():
    smoothed = price_of(lfilter([0.5], [1, -0.5], noise()))
    assert faults(smoothed) == {"mark": "blocks"}
    assert faults(smoothed, cost_bps=None) == {"mark": "noted"}
    assert faults(price_of(lfilter([1], [1, -0.08], noise()))) == {}


def test_bounce_blocks_until_the_cost_covers_half_the_spread():
    traded = price_of(noise()) * (1 + 0.008 * np.random.default_rng(1).choice([-1, 1], len(DAYS)))
    [remark] = remarks(traded)
    assert (remark.check, remark.outcome) == ("bounce", "blocks")
    asked = float(remark.cure.split("cost_bps = ")[1].split("`")[0])
    assert asked == pytest.approx(80, rel=0.15)
    assert faults(traded, cost_bps=asked) == {}


def test_a_peg_blocks_and_a_calm_walk_does_not():
    assert faults(1 + lfilter([0.05], [1, -0.95], noise())) == {"peg": "blocks"}
    assert [faults(price_of(noise(seed) / 100)) for seed in range(10)] == [{}] * 10


def test_splits_block_and_one_crash_does_not():
    assert faults(with_jumps([900, 2500], -0.5)) == {"splits": "blocks"}
    assert faults(with_jumps([900, 2500], -0.5), adjusted=True) == {}
    assert faults(with_jumps([900], -0.5)) == {}


def test_dividends_and_rolls_are_found():
    dividends = with_jumps(THIRD_FRIDAY & (DAYS.month % 3 == 0), -0.012)
    [remark] = remarks(dividends)
    assert "on the third Friday of the third month of each quarter" in remark.detail
    assert faults(dividends, adjusted=True) == {}
    # Contango and backwardation take turns, so the mean jump is nil.
    basis = 0.02 * np.sin(np.arange(MONTH_STARTS.sum()) / 6)
    assert faults(with_jumps(MONTH_STARTS, basis)) == {"scheduled_jumps": "noted"}


def test_scheduled_news_and_a_calendar_effect_are_honest():
    assert faults(with_jumps(THIRD_FRIDAY, np.random.default_rng(1).normal(0, 0.03, THIRD_FRIDAY.sum()))) == {}
    assert faults(with_jumps((DAYS.day <= 3) | (DAYS.day >= 30), 0.0025)) == {}


def test_prices_that_are_wrong_for_a_few_days_block_and_true_jumps_do_not():
    random = np.random.default_rng(1)
    jumps = random.choice([-0.06, 0, 0.06], len(DAYS), p=[0.01, 0.98, 0.01])
    assert faults(price_of(noise()) * (1 + lfilter([1, 1, 1], [1], jumps))) == {"bad_prints": "blocks"}
    assert faults(price_of(noise() + jumps)) == {}


def test_a_return_that_is_mostly_interest_is_noted_and_the_return_over_cash_is_not():
    assert faults(price_of(noise() / 10 + 0.04 / 260)) == {"interest": "noted"}
    assert faults(price_of(noise() / 10 + 0.005 / 260)) == {}


SLOW = lfilter([0.31], [1, -0.95], np.random.default_rng(2).standard_normal(len(DAYS)))
TRUE_EDGE = 0.001 * np.append(0, SLOW[:-1])


def test_a_mild_mark_blocks_only_a_rule_that_lives_on_its_lag():
    price = price_of(lfilter([0.75], [1, -0.25], noise() + TRUE_EDGE))
    assert faults(price) == {"mark": "noted"}
    assert not is_attainable(price, np.sign(noise()))
    assert is_attainable(price, np.sign(SLOW))


def test_interest_blocks_only_a_rule_that_lives_on_it():
    rate, days_held = 0.04 + 0.03 * np.sin(np.arange(len(DAYS)) / 300), np.where(DAYS.day_of_week == 0, 3, 1)
    price = price_of((noise() + TRUE_EDGE) / 10 + rate * days_held / 365)
    assert not is_attainable(price, np.sign(rate - 0.04))
    assert not is_attainable(price, np.where(DAYS.day_of_week == 4, 1, -0.25))
    assert is_attainable(price, np.sign(SLOW))


def test_rolls_block_only_a_rule_that_lives_on_them():
    basis = np.sin(np.arange(len(DAYS)) / 126)
    price = price_of(noise() + TRUE_EDGE + 0.025 * basis * MONTH_STARTS)
    assert not is_attainable(price, np.sign(basis))
    assert is_attainable(price, np.sign(SLOW))


@pytest.mark.parametrize("rows", [1, 2, 9, 30, 500])
def test_a_move_stands_out_where_it_exceeds_polars_rolling_median(rows):
    sizes = pl.Series(np.abs(np.random.default_rng(rows).standard_t(2, rows)).round(1))
    for times in (1.0, 2.5):
        expected = sizes > times * sizes.rolling_median(21, center=True, min_samples=1)
        assert stand_out(sizes.to_numpy(writable=True), times, 21).tolist() == expected.to_list()
