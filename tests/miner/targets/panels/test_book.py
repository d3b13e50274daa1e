"""Correlations, deciles, costs and baselines against plain loops."""

import math
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.universes import SyntheticPanel
from miner.api import screen_rows
from miner.search.rule import Rule
from miner.stats.deciles import random_pick_deviation, top_decile
from tests.miner.targets.panels.bench import InMemory, PanelLab, vintages


def test_the_screen_is_the_t_test_of_each_rebalances_spearman(tmp_path):
    lab = PanelLab(tmp_path, names=20, days=300)
    tied = lab.factor().round()
    lab.bars(x=np.where(lab.random.random(tied.shape) < 0.1, np.nan, tied))
    lab.keys["features"] = ["momentum:7d"]
    specs = lab.run().specs.filter(horizon=1)
    assert specs.height == 2
    for spec in specs.iter_rows(named=True):
        rows = screen_rows(lab.path, spec["spec_id"], home=lab.home)
        each = [stats.spearmanr(group["feature"], group["outcome"])[0] for group in rows.partition_by("start")]
        assert (spec["n"], spec["rho"]) == (len(each), pytest.approx(np.mean(each)))
        assert spec["p"] == pytest.approx(stats.ttest_1samp(each, 0).pvalue)
        assert (rows["known_at"] < rows["start"]).all()
        assert not rows.select("start", "name").is_duplicated().any()


def leg_by_loop(groups, descending):
    """Gross return and cost of each rebalance. A name that leaves the leg pays for that in its last one."""
    legs = [group.sort("momentum:7d", descending=descending).head(math.ceil(group.height / 10)) for group in groups]
    gross, cost, held = [], [], {}
    for leg, following in pairwise([*legs, legs[0].clear()]):
        paid, grown = 0.0, {}
        for name, outcome, unit in leg.select("name", "outcome", "cost").rows():
            grown[name] = (1 + outcome) / leg.height
            paid += unit * (abs(1 / leg.height - held.get(name, 0)) + grown[name] * (name not in following["name"]))
        gross.append(leg["outcome"].mean())
        cost.append(paid)
        held = grown
    return np.array(gross), np.array(cost)


@pytest.mark.parametrize("horizon", [1, 3])
def test_the_payoff_is_top_less_bottom_and_both_legs_pay(horizon):
    panel = InMemory(vintages(SyntheticPanel.draw(np.random.default_rng(2), 40, 150).table()))
    table, rows = panel.table(horizon, "momentum:7d"), panel.target.rows(horizon)
    signal = Rule(1, np.empty(0)).signal(table["momentum:7d"].to_numpy(), rows)
    payoffs, groups = panel.target.trading.payoffs(rows, signal), table.partition_by("bar")
    (top, top_cost), (bottom, bottom_cost) = leg_by_loop(groups, True), leg_by_loop(groups, False)
    assert payoffs.gross == pytest.approx(top - bottom)
    assert payoffs.cost == pytest.approx(top_cost + bottom_cost)
    assert payoffs.per_year == pytest.approx(365.2425 / horizon)

    universe, _, benchmark, exposure = panel.target.trading.baselines(rows, signal, payoffs, 0.05)
    market = np.array([group["outcome"].mean() for group in groups])
    lead = min(np.mean(top - top_cost - market), np.polyfit(market, top - top_cost, 1)[1])
    assert universe.value == pytest.approx(lead * payoffs.per_year)
    hedged = np.polyfit(market, payoffs.gross, 1)[1]
    assert exposure.value == pytest.approx((hedged - payoffs.gross.mean() / 2) * payoffs.per_year)
    holding = table.filter(name="N000")["outcome"].to_numpy()
    assert benchmark.value == pytest.approx(np.mean(top - top_cost - holding) * payoffs.per_year)


def test_funding_paid_is_a_cost_and_funding_received_is_no_income():
    bars = SyntheticPanel.draw(np.random.default_rng(0), 10, 60, churn=False).table()
    rate = pl.when(symbol="N009").then(1e-3).otherwise(0)
    target = InMemory(vintages(bars.with_columns(funding=rate)), cost_bps=0, min_dollar_volume=0).target
    rows = target.rows(3)
    assert target.trading.payoffs(rows, rows.place - 4.5).cost == pytest.approx(3e-3)
    assert target.trading.payoffs(rows, 4.5 - rows.place).cost == pytest.approx(0)


def test_names_tied_at_the_edge_of_a_decile_share_its_last_place():
    weights = top_decile(np.array([9.0, 5, 5, 5, 5, *[0] * 15]), np.array([0, 20]))
    assert weights.tolist() == [0.5, *[0.125] * 4, *[0] * 15]


def test_random_picks_vary_as_drawn_ones_do():
    random = np.random.default_rng(0)
    returns = random.standard_t(5, (30, 20))
    drawn = [random.permuted(returns, axis=1)[:, :4].mean() for _ in range(4000)]
    deviation = random_pick_deviation(returns.var(axis=1), np.full(30, 20), np.full(30, 4.0))
    assert deviation == pytest.approx(np.std(drawn), rel=0.04)
