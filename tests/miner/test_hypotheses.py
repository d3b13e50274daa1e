"""One idea with its sign: its own bar, and no way to a lower one for what has been seen."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

from flows.terminal.explanation import show_finding
from flows.terminal.summary import show_run
from miner.audit.plan import plan
from miner.simulation.calibration import mine_once
from miner.simulation.own_data import OwnData
from miner.workspace.trials import add_manual_trials
from sources.errors import InputError
from tests.lab import Lab, persistent, prices
from tests.miner.results.payoff_oracle import assert_payoffs_give_the_figures
from tests.miner.targets.baskets.bench import BasketLab

DAYS = 3000


def stating(lab, *hypotheses):
    usual = {"series": "x", "target": "y", "horizon": 5, "sign": "+", "reason": "Synthetic."}
    lab.study["hypotheses"] = [usual | {"name": f"idea {n}"} | keys for n, keys in enumerate(hypotheses, 1)]
    return lab


def without_a_grid(lab):
    lab.study["pairs"] = []
    for keys in lab.study["series"].values():
        keys.pop("family", None)
        keys.pop("transforms", None)
    return lab


def with_edge(lab):
    return lab.with_edge(days=DAYS)


def noise(seed):
    return persistent(np.random.default_rng(100 + seed), DAYS)


def idea(lab, name="idea 1", **options):
    lab.results = lab.run(**options)
    row = lab.results.findings.filter(hypothesis=name).row(0, named=True)
    answers = lab.results.checklist.filter(finding_id=row["finding_id"])
    return row | {"answers": dict(answers.select("question", "verdict").rows())}


@pytest.fixture(scope="module")
def stated(tmp_path_factory):
    """A true hypothesis, a worthless one and one with nothing to test."""
    lab = with_edge(Lab(tmp_path_factory.mktemp("stated"))).feature("z", noise(0)).feature("flat", np.ones(DAYS))
    stating(without_a_grid(lab), {}, {"series": "z", "name": "<b>noise</b>"}, {"series": "flat"})
    lab.true = idea(lab, presentation=True)
    return lab


def test_it_needs_no_family_or_pair_and_counts_hypotheses_alone(stated):
    found = stated.true
    assert (found["grade"], found["trials"], found["family_size"], found["seen_by_grid"]) == ("robust", 2, 2, False)
    assert stated.results.checklist.filter(question="luck")["threshold"].to_list() == [3, 3]


def test_payoffs_give_the_figures(stated):
    assert_payoffs_give_the_figures(stated.results)


def test_it_is_a_finding_whatever_the_screen_says(stated):
    findings, specs = stated.results.findings, stated.results.specs
    assert specs["status"].to_list() == ["survivor", "screened_out", "constant"]
    worthless, flat = (findings.filter(series=name).row(0, named=True) for name in ("z", "flat"))
    assert worthless["grade"] == flat["grade"] == "weak"
    assert worthless["effect_low"] < worthless["effect"] < worthless["effect_high"]
    assert "luck" in worthless["failed_questions"]
    assert "could not be tested" in flat["reason"]


def test_its_effect_is_that_of_the_rows_before_the_cut(stated):
    cut = int(np.busday_count("2000-01-03", stated.true["holdout_start"].date()))
    price, signal = stated.price[:cut], stated.signal[: cut - 5]
    slope = sm.OLS(price[5:] / price[:-5] - 1, sm.add_constant(signal / signal.std())).fit().params[1]
    assert stated.true["effect"] == pytest.approx(slope, rel=1e-9)
    assert stated.true["oos_r2"] > 0


def test_the_terminal_explain_and_the_report_show_its_figures(stated, capsys):
    show_run(stated.results, stated.workspace)
    summary = capsys.readouterr().out
    show_finding(stated.results, stated.true["finding_id"])
    page = stated.results.file("report.html").read_text("utf-8")
    for text in (summary, capsys.readouterr().out, page):
        assert "idea 1: x level" in text
        assert f"{stated.true['oos_r2']:.2%}" in text
        assert f"{stated.true['effect_low']:+.3g}" in text
    assert "<b>noise</b>" in summary
    assert "<b>noise</b>" not in page


def test_the_opposite_sign_fails_and_turning_it_around_buys_nothing(lab):
    without_a_grid(with_edge(lab).feature("minus_x", -lab.signal))
    wrong = idea(stating(lab, {"sign": "-"}))
    assert (wrong["grade"], wrong["q"]) == ("weak", 1)
    assert wrong["dev_t"] < -3
    assert "opposite of the stated sign" in wrong["reason"]

    stating(lab, {}, {"series": "minus_x", "sign": "-", "horizon": 6}, {"transform": "mean:2"}).run()
    turned = lab.run().findings
    assert turned["trials"].to_list() == [4, 4, 4]
    assert turned["grade"].to_list() == ["weak"] * 3
    assert turned["failed_questions"].to_list() == [["preregistration"]] * 3
    assert lab.reads == 0


def test_another_idea_on_the_same_series_may_have_the_other_sign(lab):
    stating(without_a_grid(with_edge(lab)), {"transform": "change:1", "sign": "-"}).run()
    assert idea(stating(lab, {}))["grade"] == "robust"


def test_a_grid_of_other_series_leaves_its_bar_alone_and_is_left_alone(lab):
    without_a_grid(with_edge(lab)).feature("z", noise(0))
    lab.study["pairs"] = [{"family": "signal", "classes": ["asset"], "reason": "Synthetic."}]
    columns = ["spec_id", "rho", "q", "family_size"]
    alone = lab.run().specs.select(columns)
    found = idea(stating(lab, {}, {"series": "z", "transform": "mean:9"}))
    assert (found["trials"], found["seen_by_grid"]) == (2, False)
    assert lab.results.specs.filter(pl.col("hypothesis").is_null()).select(columns).equals(alone)
    assert lab.results.findings.filter(hypothesis="idea 2").select("trials", "seen_by_grid").row(0) == (6, True)


def test_what_a_grid_has_seen_keeps_the_bar_under_any_name(lab):
    with_edge(lab).run(holdout=False)
    lab.drop("x").drop("y").feature("x", 3 * lab.signal + 1).target("other", 2 * lab.price).study["name"] = "second"
    found = idea(stating(without_a_grid(lab), {"target": "other", "transform": "mean:2"}), holdout=False)
    assert (found["trials"], found["family_size"], found["seen_by_grid"]) == (5, 3, True)
    assert found["answers"]["neighbours"] == "pass"


def test_a_formula_buys_neither_a_lower_bar_nor_a_second_read(lab):
    assert with_edge(lab).finding()["grade"] == "robust"
    without_a_grid(lab.feature("z", noise(0))).study["series"] |= {
        "blend": {"formula": "zscore(x, 500) + z / 2"},
        "unseen": {"formula": "abs(z)"},
    }
    stating(lab, {"series": "blend"}, {"series": "unseen"})
    assert plan(lab.load(), lab.workspace).seen_hypotheses == ["idea 1"]
    found = idea(lab)
    assert (found["failed_questions"], found["holdout"], lab.reads) == ([], "unread", 1)
    assert lab.results.findings.drop_nulls("hypothesis")["trials"].to_list() == [6, 2]


def test_it_may_name_a_basket_whose_member_a_grid_then_sees(tmp_path):
    lab = BasketLab(tmp_path).with_basket()
    del lab.study["pairs"]
    found = idea(stating(lab, {}), holdout=False)
    assert (found["failed_questions"], found["answers"]["breadth"], found["seen_by_grid"]) == ([], "pass", False)
    lab.study["pairs"] = [{"family": "signal", "classes": ["asset"], "series": ["x.A"], "reason": "Synthetic."}]
    assert plan(lab.load(), lab.workspace).seen_hypotheses == ["idea 1"]
    with pytest.raises(InputError, match=r"'x' is a group, and 'y.A' is no basket"):
        stating(lab.separately(), {"target": "y.A"}).load()


def test_a_long_horizon_hides_no_leak(lab):
    random = np.random.default_rng(0)
    leak = random.standard_normal(DAYS)
    lab.feature("x", leak).target("y", prices(random, leak, 0.3))
    found = idea(stating(without_a_grid(lab), {"horizon": 10}))
    assert found["gross_sharpe"] < 2.5
    assert found["answers"]["look_ahead"] == "fail"


def test_the_plan_goes_by_its_horizon_and_not_the_grids(lab):
    without_a_grid(lab.with_edge(days=300))
    assert plan(stating(lab, {"horizon": 1}).load(), lab.workspace).new_specs == 1
    with pytest.raises(InputError, match=r"Hypothesis 'idea 1': .* at a horizon of 21"):
        plan(stating(lab, {"horizon": 21}).load(), lab.workspace)


def test_calibration_plants_its_edge_with_the_stated_sign(lab):
    stating(without_a_grid(with_edge(lab)), {"sign": "-"})
    world = OwnData(lab.load(), lab.workspace).draw(np.random.default_rng(0), 0.15)
    assert mine_once(world).promising_or_better


def test_withdrawn_hypotheses_and_trials_by_hand_still_count(lab):
    stating(without_a_grid(with_edge(lab)), {"horizon": 3}, {"horizon": 4}).run(holdout=False)
    add_manual_trials(lab.workspace, 10, "a notebook")
    found = idea(stating(lab, {}), holdout=False)
    assert (found["trials"], found["family_size"]) == (13, 3)


def test_no_hypothesis_buys_a_second_read(lab):
    assert with_edge(lab).finding()["grade"] == "robust"
    found = idea(stating(lab, {"horizon": 3}), presentation=True)
    assert (found["grade"], found["holdout"], lab.reads) == ("promising", "unread", 1)
    assert lab.results.findings["grade"].to_list() == ["robust", "promising"]


def test_a_new_name_or_reason_is_the_same_hypothesis(lab):
    first = idea(stating(without_a_grid(with_edge(lab)), {}))
    second = idea(stating(lab, {"name": "renamed", "reason": "Another."}), "renamed")
    same = ("finding_id", "grade", "trials", "effect", "oos_r2")
    assert [second[name] for name in same] == [first[name] for name in same]
    assert lab.reads == 1


@pytest.mark.parametrize(
    ("hypotheses", "problem"),
    [
        ([{"series": "xx"}], "hypothesis 'idea 1': there is no series 'xx'; did you mean 'x'"),
        ([{"target": "x"}], "there is no target 'x'"),
        ([{"sign": "up"}], r"hypotheses.1.sign: Input should be '\+' or '-'"),
        ([{"horizon": 0}], "hypotheses.1.horizon"),
        ([{}, {}], "are the same test"),
        ([{}, {"sign": "-"}], "both signs"),
        ([{}, {"name": "idea 1", "lag": 1}], "two hypotheses are called"),
    ],
)
def test_mistakes_are_named(lab, hypotheses, problem):
    with pytest.raises(InputError, match=problem):
        stating(lab.with_edge(days=300), *hypotheses).load()
