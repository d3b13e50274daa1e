"""A basket's scores, screen and payoffs, against plain loops and libraries."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy import stats

from grid.specs import specs_in
from grid.timeline import DAY, Timeline
from miner.audit.rows import Audit
from miner.search.gauntlet import run_gauntlet
from miner.stats.own_past import ranks_among_earlier
from miner.targets.ranking.own_past import OWN_PAST
from tests.lab import midnight, weekdays
from tests.miner.results.payoff_oracle import assert_payoffs_give_the_figures
from tests.miner.targets.baskets.bench import DAYS, BasketLab

DEATH = 1500


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """E is born late, D dies, and C has a holiday every eleventh day."""
    lab = BasketLab(tmp_path_factory.mktemp("basket")).with_basket(cost_bps={"default": 1, "B": 4})
    lab.prices["D"][DEATH:] = np.nan
    lab.prices["C"][3::11] = np.nan
    lab.found = lab.saved().finding(as_of=midnight(weekdays(DAYS)[-1]), presentation=True)
    return lab


def test_payoffs_give_the_figures(lab):
    assert_payoffs_give_the_figures(lab.results)


def test_a_score_is_the_mid_rank_among_earlier_values():
    values = np.random.default_rng(0).integers(0, 9, 300).astype(float)
    values[::7] = np.nan
    expected = [
        np.nanmean(np.sign(value - values[:row])) if row > 1 and value >= 0 else np.nan
        for row, value in enumerate(values)
    ]
    np.testing.assert_allclose(ranks_among_earlier(values), expected)


def test_a_score_needs_a_year_of_the_members_own_past_and_none_of_its_future():
    random, known_at = np.random.default_rng(1), np.tile(np.arange(600) * DAY, 2)
    values = random.standard_normal((1, 1200))
    values[0, 600:700] = np.nan

    def scores(values):
        return OWN_PAST.as_read(Timeline(known_at, known_at, values, np.array([0, 600, 1200]), ("a", "b"))).values[0]

    first = scores(values)
    assert np.isnan(first).reshape(2, -1).argmin(axis=1).tolist() == [366, 466]
    values[0, 500:600] += 9
    np.testing.assert_array_equal(np.delete(scores(values), np.s_[500:600]), np.delete(first, np.s_[500:600]))


def test_rho_and_p_can_be_recomputed_from_the_rows(lab):
    rows = Audit(lab.load(), lab.workspace).rows(lab.found["spec_id"])
    assert stats.spearmanr(rows["feature"], rows["outcome"]).statistic == pytest.approx(lab.found["rho"])
    u, v = (pl.col(name).rank() - pl.col(name).rank().mean() for name in ("feature", "outcome"))
    by_date = rows.select("period", term=u * v).group_by("period").sum()["term"]
    assert len(by_date) == lab.found["n"]
    assert stats.ttest_1samp(by_date, 0).pvalue == pytest.approx(lab.found["p"], rel=1e-3)  # single precision
    overlaps = rows.select((pl.col("start") < pl.col("end").shift()).over("member")).to_series()
    assert not overlaps.any()
    assert rows["end"].max() < lab.found["holdout_start"]


def test_payoffs_are_the_members_own_over_the_root_of_the_number_alive(lab):
    basket = lab.subject().target
    rows = basket.rows(5)
    signal = np.random.default_rng(2).uniform(-1, 1, len(rows))
    own, lives = [], []
    for number, member in enumerate(basket.members.values()):
        is_own = rows.legs["member"][0].which == number
        alone = member.trading.payoffs(member.rows(5)[rows.place[is_own]], signal[is_own])
        own.append(pl.DataFrame({"start": alone.start, "gross": alone.gross, "cost": alone.cost}))
        lives.append((alone.start[0], alone.start[-1]))
    expected = pl.concat(own).group_by("start").sum().sort("start")
    alive = sum(expected["start"].is_between(*life).to_numpy().astype(int) for life in lives)
    payoffs = basket.trading.payoffs(rows, signal)
    assert set(alive) >= {4, 5}
    np.testing.assert_allclose(payoffs.gross, expected["gross"] / np.sqrt(alive))
    np.testing.assert_allclose(payoffs.cost, expected["cost"] / np.sqrt(alive))
    np.testing.assert_allclose(np.sum(list(payoffs.excess_by_member().values()), axis=0), payoffs.excess(), atol=1e-15)


def test_holding_every_member_earns_nothing_beyond_the_drift(lab):
    basket = lab.subject().target
    rows = basket.rows(1)
    payoffs = basket.trading.payoffs(rows, np.ones(len(rows)))
    assert payoffs.gross.sum() != pytest.approx(0, abs=1e-3)
    assert payoffs.excess().sum() == pytest.approx(0, abs=1e-12)


def test_one_finding_and_one_read_give_a_position_in_each_living_member(lab):
    assert (lab.found["grade"], lab.results.findings.height, lab.reads) == ("robust", 1, 1)
    assert lab.results.table("signals")["instrument"].sort().to_list() == ["A", "B", "C", "E"]


def test_the_card_has_each_members_share_and_the_decades(lab):
    details = lab.results.table("details")
    assert details.filter(section="member")["value"].sum() == pytest.approx(1)
    assert details.filter(section="member")["label"].sort().to_list() == list("ABCDE")
    assert details.filter(section="decade")["label"].to_list() == ["2000s"]
    page = lab.results.file("report.html").read_text(encoding="utf-8")
    assert "share of the payoff" in page and "Mean move in units of a day" in page


def test_a_worker_that_is_sent_a_basket_measures_the_same(lab):
    subject, specs = lab.subject(), specs_in(lab.results.specs)
    here = run_gauntlet(subject, specs)
    assert run_gauntlet(pickle.loads(pickle.dumps(subject)), specs) == here
