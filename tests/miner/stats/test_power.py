"""The chance of clearing every hurdle, against records that are drawn and put through them one by one."""

import numpy as np
import pytest

from miner.stats.persistence import holdout_shares, screen_share
from miner.stats.power import SHARPES, Forms, Hurdles, first_to_reach
from tests.lab import persistent

DRAWS = 50_000


def hurdles(**given):
    usual = {"explored_years": 15, "screen_t": 2.5, "validation_years": 0, "luck_t": 3, "highest_sharpe": 2.5}
    fields = usual | {"holdout_years": 5, "holdout_t": 2} | given
    return Hurdles(**{name: np.array([value], float) for name, value in fields.items()})


@pytest.mark.parametrize("sharpe", [0.8, 1.3, 2.4])
@pytest.mark.parametrize("validation_years", [0, 6])
@pytest.mark.parametrize("share", [1.0, 0.6])
def test_the_formula_agrees_with_drawn_records(sharpe, validation_years, share):
    random = np.random.default_rng(0)

    def t_of(years, *shape):
        return sharpe * years**0.5 + random.standard_normal((*shape, DRAWS))

    thirds = t_of(5, 3)
    explored = thirds.sum(axis=0) / 3**0.5
    scored, years = (t_of(validation_years), validation_years) if validation_years else (explored, 15)
    screened = share * explored + np.sqrt(1 - share**2) * random.standard_normal(DRAWS)
    confirmed = share * t_of(5 * 0.9**2) >= 2
    found = (screened >= 2.5) & (thirds > 0).all(axis=0) & (scored >= 3) & (scored / years**0.5 <= 2.5) & confirmed
    forms = Forms.of([share], [(0.9, share)])
    # The thirds are reckoned at one t and not over its spread, which is worth up to 0.01.
    assert hurdles(validation_years=validation_years).power(forms, np.array([sharpe])) == pytest.approx(
        found.mean(), abs=0.015
    )


def test_a_sample_so_short_that_any_edge_it_could_find_is_a_leak_has_no_reach():
    short = {"explored_years": 3, "holdout_years": 1}
    assert first_to_reach(SHARPES, hurdles(**short).power(Forms())[:, 0]) is None
    assert first_to_reach(SHARPES, hurdles(**short, highest_sharpe=np.inf).power(Forms())[:, 0]) == pytest.approx(
        2.9, abs=0.1
    )


def t_of_the_mean(payoffs):
    return payoffs.mean() / payoffs.std() * len(payoffs) ** 0.5


@pytest.mark.parametrize("persistence", [0, 0.7, 0.99])
def test_the_screen_sees_less_than_the_rule_of_an_edge_on_a_fast_feature(persistence):
    random, days, horizon = np.random.default_rng(0), 1_000_000, 5
    feature = persistent(random, days, persistence)
    next_return = 0.1 * feature + random.standard_normal(days)
    held = np.convolve(feature, np.ones(horizon) / horizon)[:days]
    outcomes = next_return.reshape(-1, horizon).sum(axis=1)
    measured = t_of_the_mean(feature[::horizon] * outcomes) / t_of_the_mean(held * next_return)
    # An edge large enough to measure this well adds a little to the variance of the outcomes.
    assert screen_share(feature, horizon) == pytest.approx(measured, rel=0.12)


def test_a_holdout_sees_less_of_an_edge_on_a_feature_that_keeps_to_one_side():
    random, days = np.random.default_rng(0), 300_000
    feature = random.standard_normal(days) + np.repeat([-1.0, 0, 1], days // 3)
    next_return = 0.1 * feature + random.standard_normal(days)
    position, returns = feature[-days // 3 :] - feature[: -days // 3].mean(), next_return[-days // 3 :]
    measured = t_of_the_mean(position * (returns - returns.mean())) / (t_of_the_mean(feature * next_return) / 3**0.5)
    shown, scale = holdout_shares(feature - feature.mean(), 3)[-1]
    assert shown * scale == pytest.approx(measured, rel=0.1)
    assert shown * scale < 0.5
