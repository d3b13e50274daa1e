"""The chance of clearing every hurdle, against records that are drawn and put through them one by one."""

import numpy as np
import pytest

from miner.stats.power import SHARPES, Hurdles, first_to_reach

DRAWS = 100_000


def hurdles(**given):
    usual = {"explored_years": 15, "screen_t": 2.5, "validation_years": 0, "luck_t": 3, "highest_sharpe": 2.5}
    fields = usual | {"holdout_years": 5, "holdout_t": 2} | given
    return Hurdles(**{name: np.array([value], float) for name, value in fields.items()})


@pytest.mark.parametrize("sharpe", [0.8, 1.3, 2.4])
@pytest.mark.parametrize("validation_years", [0, 6])
def test_the_formula_agrees_with_drawn_records(sharpe, validation_years):
    random = np.random.default_rng(0)

    def t_of(years, *shape):
        return sharpe * years**0.5 + random.standard_normal((*shape, DRAWS))

    thirds = t_of(5, 3)
    explored = thirds.sum(axis=0) / 3**0.5
    scored, years = (t_of(validation_years), validation_years) if validation_years else (explored, 15)
    found = (explored >= 2.5) & (thirds > 0).all(axis=0) & (scored >= 3) & (scored / years**0.5 <= 2.5) & (t_of(5) >= 2)
    # The thirds are reckoned at one t and not over its spread, which is worth up to 0.01.
    assert hurdles(validation_years=validation_years).power(np.array([sharpe])) == pytest.approx(
        found.mean(), abs=0.015
    )


def test_a_sample_so_short_that_any_edge_it_could_find_is_a_leak_has_no_reach():
    short = {"explored_years": 3, "holdout_years": 1}
    assert first_to_reach(SHARPES, hurdles(**short).power()[:, 0]) is None
    assert first_to_reach(SHARPES, hurdles(**short, highest_sharpe=np.inf).power()[:, 0]) == pytest.approx(2.9, abs=0.1)
