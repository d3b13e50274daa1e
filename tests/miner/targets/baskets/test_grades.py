"""What must stop a basket, and what it shares with its members."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from grid.layout import Layout
from grid.specs import Grid
from miner.holdout.ideas import are_one_idea
from miner.search.breadth import spread_of
from miner.simulation.own_data import OwnData
from miner.stats.foresight import News, foresight_of
from sources.errors import InputError
from tests.lab import persistent, prices
from tests.miner.targets.baskets.bench import DAYS, EDGE, NAMES, BasketLab


@pytest.fixture
def lab(tmp_path):
    return BasketLab(tmp_path)


def cuts(results):
    return set(results.specs["holdout_start"])


def test_an_edge_in_one_member_is_no_basket(lab):
    found = lab.with_basket(edges=(0.2, 0.02, 0.02, 0.02, 0.02)).finding()
    assert (found["answers"]["luck"], found["answers"]["breadth"], lab.reads) == ("pass", "fail", 0)
    assert "without A" in lab.answer("breadth")["detail"]


def test_copies_of_one_member_are_left_out_together():
    random = np.random.default_rng(0)
    strong, others = random.normal(0.2, 1, 2000), random.normal(0, 1, (3, 2000))
    copies = {"a": strong, "b": strong + 0.1 * others[0], "c": others[1], "d": others[2]}
    assert spread_of(copies, 0).t_without < 3
    assert spread_of(copies | {"b": 0.2 + others[0]}, 0).t_without > 3


def test_a_baskets_read_is_its_members_read_and_its_cut_is_theirs(lab):
    first = lab.with_basket(edges=(0.125,) * 5, born=(0, 0, 0, 0, 1000)).run()
    alone = lab.separately().run()
    assert cuts(alone) == cuts(first)
    assert alone.findings["reason"].str.contains("one idea gets one holdout read").any()
    assert lab.reads == 1


def test_a_member_that_came_first_has_spent_the_read_and_set_the_cut(lab):
    first = lab.with_basket(edges=(0.15,) * 5, born=(0, 0, 0, 0, 200)).keep("E").separately().run()
    assert lab.reads == 1
    found = lab.keep("ABCDE").separately(False).finding()
    assert cuts(lab.results) == cuts(first)
    assert (found["grade"], found["holdout"], lab.reads) == ("promising", "unread", 1)


def test_a_basket_less_one_member_is_the_same_data_and_a_choice_with_hindsight(lab):
    first = lab.with_basket().run()
    lab.study["targets"]["y"]["cost_bps"] = {"default": 1, "B": 0.5}
    found = lab.keep("ABCD").finding()
    assert (cuts(lab.results), lab.reads) == (cuts(first), 1)
    assert found["failed_questions"] == ["preregistration", "survivorship"]


def test_members_in_another_order_are_the_same_finding(lab):
    first = lab.with_basket().finding()
    again = lab.keep("EDCBA").finding()
    assert (again["finding_id"], again["grade"], lab.reads) == (first["finding_id"], "robust", 1)


@pytest.mark.parametrize(("edge", "attainable"), [(0.3, "fail"), (0.0, "pass")])
def test_a_smoothed_member_blocks_only_a_finding_that_leans_on_it(lab, edge, attainable):
    lab.with_basket(edges=(edge, *[EDGE] * 4))
    lab.prices["A"] = np.exp(lfilter([0.5], [1, -0.5], np.log(lab.prices["A"] / 100)))
    found = lab.saved().finding()
    assert (found["answers"]["attainable"], found["answers"]["inputs"]) == (attainable, "pass")


def test_calibration_flips_every_member_alike_and_plants_in_all(lab):
    worlds = OwnData(lab.with_basket().load(), lab.workspace)
    found = []
    for edge in (0.0, 0.3):
        world = worlds.draw(np.random.default_rng(0), edge)
        with world.ingested() as workspace:
            found.append((list(world.planted), world.mine(workspace).specs["p"].item() < 1e-4))
    assert found == [([], False), ([("x", "y")], True)]


def test_a_basket_of_one_is_refused(lab):
    with pytest.raises(InputError, match="two members or more"):
        lab.with_basket().keep("A").load()


def test_one_members_leak_is_not_diluted_by_the_others(lab):
    lab.with_basket()
    lab.signals["C"] = lab.signals["C"] + 12 * np.append(np.diff(np.log(lab.prices["C"])), 0)
    found = lab.saved().finding()
    assert (found["grade"], found["answers"]["foresight"]) == ("weak", "fail")
    assert lab.answer("foresight")["detail"].startswith("in C,")


def test_monthly_returns_that_end_on_different_days_share_their_dates(lab):
    random, months = np.random.default_rng(0), np.arange("1960-02", "2020-02", dtype="datetime64[M]")
    lab.with_basket(kind="return", unit="percent")
    dates = np.sort(np.concatenate([months.astype("datetime64[D]") - days for days in (1, 2)]))
    for number, name in enumerate(NAMES):
        signal = persistent(random, len(months), 0.9)
        returns = 4 * (random.standard_normal(len(months)) + 0.2 * np.append(0, signal[:-1]))
        for columns, values in ((lab.signals, signal), (lab.prices, returns)):
            columns[name] = np.full(len(dates), np.nan)
            columns[name][number % 2 :: 2] = values
    lab.saved(dates).study["grid"] = {"horizons": [1], "lags": [0]}
    for series in lab.study["series"].values():
        series["delay_days"] = 0
    found = lab.finding()
    assert found["grade"] == "robust"
    assert 500 < found["n"] < 540
    assert found["rule"].startswith("Long each member of y for 1 month when x level of that member is in the top third")


def test_members_of_two_cadences_are_refused(lab):
    lab.with_basket()
    lab.prices["B"][np.arange(DAYS) % 5 > 0] = np.nan
    with pytest.raises(InputError, match="has daily members, and B is weekly"):
        lab.saved().run()


def test_one_members_series_on_another_member_is_another_idea(lab):
    lab.with_basket(edges=(EDGE, EDGE, 0, EDGE, EDGE))
    lab.prices["C"] = prices(np.random.default_rng(5), lab.signals["A"])
    lab.saved().run()
    lab.study["pairs"][0] |= {"own": False, "series": ["x.A"], "targets": ["y.C"]}
    assert (lab.separately().finding("x.A", "y.C")["grade"], lab.reads) == ("robust", 2)


def test_more_members_make_a_leak_no_surer():
    """The size that the whole basket would show is no measure of how sure one member's leak is."""
    random = np.random.default_rng(0)
    news = News(np.arange(2000), random.standard_normal(2000), random.standard_normal((1, 2000)), np.empty((0, 2000)))
    news = replace(news, change=news.change + 0.06 * news.coming[0])
    alone, of_many = foresight_of(news), foresight_of(replace(news, times_over=100))
    assert 0 < alone.t == of_many.t == pytest.approx(of_many.t_of_the_whole / 10)


@pytest.mark.parametrize(("alike", "are_one"), [("A", False), ("ABC", True)])
def test_two_baskets_are_one_idea_if_most_members_read_the_same(alike, are_one):
    grid = Grid("lab", Layout(), {}, {}, frozenset())
    trend = [(f"trend{name}/", f"{name}/price") for name in NAMES]
    carry = [(f"{'trend' if name in alike else 'carry'}{name}/", f"{name}/price") for name in NAMES]
    assert are_one_idea(grid, trend, carry) is are_one
    assert are_one_idea(grid, trend[:1], carry)


def test_a_hypothesis_may_name_a_basket(lab):
    idea = {"series": "x", "transform": "level", "target": "y", "horizon": 5, "sign": "+", "reason": "Synthetic."}
    lab.with_basket().study |= {"pairs": [], "hypotheses": [idea | {"name": "one idea"}]}
    found = lab.finding()
    assert (found["grade"], found["answers"]["breadth"], lab.results.specs.height) == ("robust", "pass", 1)
