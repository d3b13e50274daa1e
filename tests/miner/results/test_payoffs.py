"""`payoffs.parquet`. The tests of baskets, games and panels hold theirs to the same oracle."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import miner
from miner.run import Options, Reading
from tests.lab import Lab, midnight, persistent, prices, weekdays
from tests.miner.results.payoff_oracle import assert_payoffs_give_the_figures
from tests.miner.strategies import desk
from tests.miner.targets.baskets.bench import BasketLab

DAYS, EDGE = 3000, 0.13
DATES = weekdays(DAYS)


def two_edges(folder, seed, redrawn_from=DAYS):
    """`x` and `z` each move `y`. From a row on, the price may take another path."""
    random, lab = np.random.default_rng(seed), Lab(folder)
    x, z = persistent(random, DAYS), persistent(random, DAYS)
    lab.price = prices(random, x + z, EDGE)
    lab.price[redrawn_from:] *= np.cumprod(1 + 0.001 * random.standard_normal(DAYS - redrawn_from))
    lab.study["grid"] = {"horizons": [5], "lags": [0]}
    return lab.feature("x", x).feature("z", z).target("y", lab.price).protocol(holdout="manual")


def blocks(results):
    named = results.payoffs.join(results.findings, on="finding_id")
    return set(named.select("series", "block").rows())


@pytest.mark.parametrize(("seed", "holdout"), [(1, True), (2, False)])
def test_unread_rows_change_nothing(tmp_path, seed, holdout):
    """Findings that wait for their read, and a run that was told to read none."""

    def run(name, redrawn_from):
        lab = two_edges(tmp_path / name, seed, redrawn_from).protocol(holdout="manual" if holdout else "auto")
        return lab.run(holdout=holdout, presentation=True)

    first = run("first", DAYS)
    cut = int(np.searchsorted(DATES, first.findings["holdout_start"][0].date()))
    assert_payoffs_give_the_figures(first)
    assert_frame_equal(run("other", cut).payoffs, first.payoffs, check_exact=True)


def test_a_baskets_unread_rows_change_nothing(tmp_path):
    first, other = (BasketLab(tmp_path / name).with_basket() for name in ("first", "other"))
    unread = first.run(holdout=False, presentation=True)
    cut = int(np.searchsorted(DATES, unread.findings["holdout_start"][0].date()))
    for price in other.prices.values():
        price[cut:] = price[cut:][::-1]
    assert unread.payoffs.height
    assert_frame_equal(other.saved().run(holdout=False, presentation=True).payoffs, unread.payoffs, check_exact=True)


def test_a_read_opens_its_own_finding_and_only_from_then_on(tmp_path):
    lab, before, after = two_edges(tmp_path, seed=1), midnight(DATES[-200]), midnight(DATES[-100])
    unread = lab.run(before, presentation=True)
    assert blocks(unread) == {("x", "development"), ("z", "development")}
    asked = Reading(unread.findings.filter(series="x")["finding_id"].item(), "It holds.")
    lab.run(midnight(DATES[-150]), reading=asked)

    now = lab.run(presentation=True)
    assert blocks(now) == blocks(unread) | {("x", "holdout"), ("x", "forward")}
    assert_payoffs_give_the_figures(now)
    assert_frame_equal(lab.run(before, presentation=True).payoffs, unread.payoffs, check_exact=True)
    replayed = lab.run(after, presentation=True)
    assert blocks(replayed) == blocks(now) and replayed.payoffs["until"].max() <= after

    moves = pl.DataFrame({"date": DATES, "price": lab.price}).with_columns(move=pl.col("price").pct_change())
    beside = now.payoffs.join(moves, left_on=pl.col("until").dt.date(), right_on="date")
    assert beside["gross"].to_numpy() == pytest.approx(beside["position"] * beside["move"])
    assert miner.sql("SELECT count(*) FROM payoffs", home=lab.home).item() == beside.height


@pytest.mark.parametrize("holdout", [True, False])
def test_a_judged_strategy_gives_back_its_returns(tmp_path, holdout):
    returns = desk.returns(1.3, seed=0)
    results = desk.judge(
        tmp_path, desk.frame(2, good=returns), options=Options(holdout=holdout), designed_until=desk.DESIGNED
    )
    assert_payoffs_give_the_figures(results)
    shown = desk.MONTHS if holdout else (desk.DATES.cast(pl.String) <= desk.DESIGNED).sum()
    assert results.payoffs["net"].to_numpy() == pytest.approx(returns[:shown])
    assert results.payoffs["until"].dt.date().equals(desk.DATES[:shown]) and not results.payoffs["position"].count()
