"""What a run says of itself: its headline, its reach, and the state of its files."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from miner.checklist.baselines import baselines_in_words
from miner.grades import _contradiction
from miner.results.schemas import FINDINGS, RUN
from miner.results.wording import below_the_headline, headline, key_figures, scored_block, way_forward
from miner.vocabulary import AS_GIVEN
from miner.workspace.calibrations import Conditions, keep_calibration, standing_calibration
from miner.workspace.home import Workspace
from miner.workspace.trials import add_manual_trials
from tests.lab import DAYS, midnight, persistent, weekdays
from tests.miner.targets.panels.bench import PanelLab

END = midnight(weekdays(DAYS)[-1]) + timedelta(days=1)


def told(**counts):
    zeros = dict.fromkeys(["robust", "promising", "weak", "failed", "robust_edges", "promising_edges"], 0)
    run = dict.fromkeys(RUN.columns) | zeros | {"registered": 90, "tested": 90, "tradable_specs": 50} | counts
    return headline(run), " ".join(below_the_headline(run))


def test_findings_that_cannot_be_bet_on_are_not_offered():
    answer, rest = told(robust=1, promising=10)
    assert answer == "Nothing to trade: a search of 90 specs found no robust edge."
    assert rest.startswith("11 findings cannot be traded or bet on") and "could be traded" not in rest
    assert told(promising=10, promising_edges=3)[1].startswith("3 findings that could be traded are only promising")
    assert "no target that was tested can be traded" in told(tradable_specs=0)[0]


def test_a_leak_is_not_put_down_to_luck():
    answer, rest = told(weak=1, leaks=1)
    assert "luck" not in answer and "It looks like a leak" in rest


def test_a_run_that_read_no_holdout_is_no_null_result(lab):
    answer = headline(lab.with_edge().run(holdout=False).summary)
    assert answer.startswith("Nothing to trade yet: ") and answer.endswith("its holdout is unread.")
    assert lab.feature("x", lab.signal, revised=True).run().summary["unread_edges"] == 0


def test_a_second_run_still_names_the_edge_and_an_old_file_is_no_fault(lab):
    lab.with_edge().run()
    results = lab.run()
    assert headline(results.summary) == "1 robust edge survived a search of 4 specs: x → y."
    assert below_the_headline(results.summary)[0].endswith("so there is nothing to act on now.")
    assert set(results.table("sources")["state"]) == {"history"}
    assert results.findings["tags", "has_ended"].row(0) == ([], True)


@pytest.mark.parametrize("has_grown", [False, True])
def test_a_file_that_was_current_or_has_grown_goes_stale(lab, has_grown):
    lab.with_edge()
    if has_grown:
        lab.feature("x", lab.signal[:-5]).ingest()
        lab.feature("x", lab.signal)
    else:
        lab.ingest(now=END)
    results = lab.run(holdout=False)
    assert results.table("sources").filter(series="x")["state"].item() == "stale"
    assert results.findings["tags"].item().to_list() == ["stale"]


def test_the_reach_follows_the_length_and_the_bar(lab):
    lab.with_edge(edge=0)
    years = DAYS / 261
    # With few trials the holdout is nearly the only hurdle: a t of 2, and 0.84 more to pass four times in five.
    by_the_holdout_alone = 2.84 / np.sqrt(years / 4)
    run = lab.run().summary
    assert by_the_holdout_alone < run["reach"] < 1.05 * by_the_holdout_alone
    assert f"Sharpe ratio of {run['reach']:.1f} before costs" in below_the_headline(run)[0]

    add_manual_trials(lab.workspace, 10**9, "a notebook")
    run = lab.run().summary
    by_the_luck_bar_alone = (run["luck_bar"] + 0.84) / np.sqrt(years * 3 / 4)
    assert by_the_luck_bar_alone < run["reach"] < 1.03 * by_the_luck_bar_alone
    assert "one hypothesis" in run["reach_in_words"]


def test_a_series_that_ends_before_the_holdout_is_named_as_out_of_reach(lab):
    lab.with_edge(edge=0).feature("ended", persistent(np.random.default_rng(1), 3000))
    run = lab.run().summary
    assert run["reach"] < 1.4 and "In 1 of the 2 pairs" in run["reach_in_words"]


def test_no_reach_is_claimed_where_no_payoff_could_be_had(lab):
    run = lab.with_edge(edge=0, days=2000).target("y", lab.price, kind="yield").run().summary
    assert run["reach"] is None and "`attainable`" in run["reach_in_words"]


def test_a_series_that_would_be_blocked_at_any_size_is_no_part_of_the_reach(lab):
    lab.with_edge(edge=0).feature("unsure", persistent(np.random.default_rng(1)), revised=None)
    run = lab.run().summary
    assert (
        run["reach"] and "In 1 of the 2 pairs of series and target, the question `revisions`" in run["reach_in_words"]
    )
    assert lab.drop("x").run().summary["reach"] is None


@pytest.mark.parametrize("least", [0, 0.9])
def test_no_reach_is_claimed_for_a_panel_of_survivors(tmp_path, least):
    run = PanelLab(tmp_path, days=500).with_factor(0).protocol(min_attrition=least).run().summary
    assert ("`survivorship`" in run["reach_in_words"]) == bool(least)


def test_an_edge_on_a_fast_feature_is_harder_to_reach(lab):
    lab.with_edge(edge=0).protocol(q=0.001)
    slow = lab.run().summary["reach"]
    lab.drop("x").feature("fast", np.random.default_rng(1).standard_normal(DAYS))
    run = lab.run().summary
    # Its screen has 1/√5 of the rule's t, and so needs a Sharpe ratio of over 2, which is near the cap.
    assert slow < 1.4 and run["reach"] is None and run["out_of_reach"] == ["y"]


def test_a_backtest_with_no_holdout_is_not_told_of_one():
    end = datetime(2020, 1, 1, tzinfo=UTC)
    seen = {"transform": AS_GIVEN, "grade": "promising", "holdout": "unread", "holdout_start": end, "q": 0.01}
    seen = dict.fromkeys(FINDINGS.columns) | seen | {"data_through": end, "dev_t": 3.5}
    figures = {name: value for name, _, value in key_figures(seen)}
    assert figures == {"adjusted p": 0.01, "rule t on the record as judged": 3.5, "holdout": "none"}
    assert way_forward(seen, [])[0].startswith("It has no holdout")
    assert scored_block(seen | {"holdout_start": end - timedelta(days=400)}) == "before the holdout"


def test_a_short_study_says_that_it_reaches_nothing(lab):
    run = lab.with_edge(edge=0, days=1000).run().summary
    assert run["reach"] is None and "at no size" in run["reach_in_words"]


@pytest.mark.parametrize(
    ("now", "holds"),
    [(("a", 1050, 120), True), (("b", 1000, 100), False), (("a", 1200, 100), False), (("a", 1000, 900), False)],
)
def test_a_calibration_holds_until_the_study_its_length_or_its_bar_changes(tmp_path, now, holds):
    workspace = Workspace(tmp_path / "home")
    keep_calibration(workspace, Conditions("lab", "a", 1000, 100), 40, 1.5, 1.4)
    assert bool(standing_calibration(workspace.ledger, Conditions("lab", *now))) == holds


def test_the_way_forward_gives_the_figure_to_reach():
    luck = {"question": "luck", "fatal": True, "value": 2.0, "threshold": 4.0, "detail": "", "remedy": "more"}
    (step,) = way_forward({"grade": "weak"}, [luck])
    assert "a t of 4.00, where it has 2.00 (at this pace, a record 4 times as long)" in step
    assert (
        "a p under 0.002, where it has 0.003"
        in way_forward({"grade": "weak"}, [luck | {"value": 0.003, "threshold": 0.002}])[0]
    )


def test_a_lead_over_holding_is_called_an_alpha():
    words = baselines_in_words({"holding the target": (0.031, 0), "random timing": (0.99, 0.95)})
    assert words.startswith("alpha over holding the target is +3.1% a year") and "may still have earned more" in words


def test_no_flipped_sign_stands_beside_a_positive_t():
    finding = SimpleNamespace(
        lead=SimpleNamespace(standing=SimpleNamespace(rho=0.1), figures=SimpleNamespace(direction=1))
    )
    assert _contradiction(finding, SimpleNamespace(rho=-0.02, t=-0.8)) == "the sign flipped (t -0.80)"
    assert "was +0.100 and is -0.020" in _contradiction(finding, SimpleNamespace(rho=-0.02, t=0.8))
