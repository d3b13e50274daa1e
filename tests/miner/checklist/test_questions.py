"""Each question stops a finding, on data wherever data can make it the cause, and passes a sound one."""

from dataclasses import replace

import numpy as np
import pytest

from grid.protocol import Protocol
from miner.checklist.case import Case
from miner.checklist.leads import Peers
from miner.checklist.provenance import Provenance
from miner.checklist.questions import QUESTIONS, answer
from miner.method import current_method
from miner.search.backtest import backtest_of
from miner.search.gauntlet import Gauntlet
from miner.search.splits import Search
from miner.targets.interface import Payoffs
from miner.workspace.trials import add_manual_trials
from tests.lab import DAYS, STRONG, Lab, midnight, persistent, prices, weekdays

DAY_NUMBER = np.arange(DAYS)
FATAL = {1, 3, 4, 5, 7, 9, 11, 13, 15, 20}


def stops(lab, question, alone=False):
    finding = lab.finding()
    assert question in finding["failed_questions"]
    assert not alone or finding["failed_questions"] == [question], finding["failed_questions"]
    assert (finding["holdout"], lab.reads) == ("unread", 0)
    if QUESTIONS[question].fatal:
        assert finding["grade"] in ("weak", "failed")
    elif alone:
        assert finding["grade"] == "promising"
    return finding


def with_evidence(monkeypatch, **changes):
    measure = Gauntlet.measure
    monkeypatch.setattr(Gauntlet, "measure", lambda self, spec: replace(measure(self, spec), **changes))


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("sound")).with_edge().finding()


@pytest.mark.parametrize(("number", "question"), list(enumerate(QUESTIONS, 1)))
def test_a_sound_finding_passes(sound, number, question):
    assert sound["answers"][question] == ("does_not_apply" if question in ("cost_collinearity", "breadth") else "pass")
    assert QUESTIONS[question].fatal == (number in FATAL)


def test_sample_size_stops_a_feature_that_switched_a_few_times(lab):
    regime = np.where(DAY_NUMBER // 500 % 2, 1.0, -1.0)
    stops(lab.feature("x", regime).target("y", prices(np.random.default_rng(0), regime)), "sample_size", alone=True)


def test_preregistration_stops_a_finding_whose_costs_were_lowered(lab):
    lab.with_edge().target("y", lab.price, cost_bps=500).run()
    stops(lab.target("y", lab.price, cost_bps=1), "preregistration", alone=True)


def test_multiplicity_stops_an_unread_finding_whose_family_has_grown(lab):
    lab.study["grid"] = {"horizons": [5], "lags": [0]}
    p = lab.with_edge().protocol(holdout="manual").finding()["p"]
    assert lab.protocol(holdout="manual", q=1.5 * p).finding()["grade"] == "promising"
    finding = stops(lab.feature("more", persistent(np.random.default_rng(1))), "multiplicity", alone=True)
    assert (finding["grade"], finding["family_size"], finding["survivors"]) == ("failed", 2, 0)


def test_luck_stops_what_a_large_search_would_turn_up_anyway(lab):
    assert lab.with_edge(edge=0.085).finding(holdout=False)["answers"]["luck"] == "pass"
    add_manual_trials(lab.workspace, 10**12, "by hand")
    stops(lab, "luck", alone=True)


def test_autocorrelation_stops_ranks_that_the_sizes_of_the_outcomes_belie(lab):
    random = np.random.default_rng(0)
    signal = persistent(random)
    # Small gains on most days, given back in rare crashes.
    stops(
        lab.feature("x", signal).target("y", prices(random, signal, np.where(DAY_NUMBER % 100 == 3, -11.9, 0.12))),
        "autocorrelation",
    )


def test_phase_stops_an_effect_of_the_sampling_day(lab):
    lab.study["grid"] = {"horizons": [5], "lags": [0]}
    stops(lab.with_edge().feature("x", np.where(DAY_NUMBER % 5 == 2, -1, 1) * lab.signal), "phase")


def test_out_of_sample_stops_an_edge_that_lived_only_at_the_start(lab):
    stops(lab.with_edge(edge=np.where(DAY_NUMBER < 750, 0.7, -0.05)), "out_of_sample")


def test_regimes_stops_a_sign_that_flips_in_one_third(lab):
    stops(lab.with_edge(edge=np.where(DAY_NUMBER < 2500, 0.17, -0.06)), "regimes", alone=True)


def test_single_observations_stops_a_payoff_made_on_five_days(lab):
    random = np.random.default_rng(0)
    signal, jumps = persistent(random), np.isin(DAY_NUMBER, [500, 1100, 1700, 2300, 2900])
    signal[np.convolve(jumps, np.ones(21), "same") > 0] = 3
    lab.protocol(q=0.999).feature("x", signal).target("y", prices(random, signal, np.where(jumps, 30, 0.0)))
    stops(lab, "single_observations")


@pytest.mark.parametrize("change", [{"weakest_p": 0.05}, {"weakest_rho": -0.2}])
def test_single_observations_stops_a_correlation_that_rests_on_one_row(lab, monkeypatch, change):
    with_evidence(monkeypatch, **change)
    stops(lab.with_edge(), "single_observations", alone=True)


def test_neighbours_stops_a_sign_that_flips_at_the_next_lag(lab):
    lab.study["grid"] = {"horizons": [5], "lags": [0, 28]}
    random = np.random.default_rng(0)
    cycle = np.sin(2 * np.pi * DAY_NUMBER / 40) * 1.4 + 0.3 * random.standard_normal(DAYS)
    stops(lab.feature("x", cycle).target("y", prices(random, cycle)), "neighbours")


def test_confounders_stops_temperature_against_a_seasonal_price(lab):
    random = np.random.default_rng(0)
    season = np.sin(2 * np.pi * weekdays(DAYS).astype(float) / 365.2425) * 1.4
    temperature = season + 0.4 * persistent(random, persistence=0.7)
    stops(lab.feature("x", temperature).target("y", prices(random, season)), "confounders", alone=True)


@pytest.mark.parametrize(("alone", "beside", "verdict"), [(7, 2.5, "fail"), (4, 2.5, "pass"), (12, 5, "pass")])
def test_what_confounders_leave_of_an_effect_that_is_mostly_theirs_must_clear_the_luck_bar(
    lab, monkeypatch, alone, beside, verdict
):
    with_evidence(monkeypatch, hac_t=alone, controlled_t=beside)
    assert lab.with_edge().finding(holdout=False)["answers"]["confounders"] == verdict


def test_confounders_stops_an_echo_of_the_targets_own_past_but_not_the_past_itself(lab):
    random = np.random.default_rng(0)
    price = 100 * np.cumprod(1 + 0.01 * (random.standard_normal(DAYS) + 0.35 * persistent(random, persistence=0.9)))
    echo = np.append(np.zeros(5), price[5:] / price[:-5] - 1) + 0.005 * random.standard_normal(DAYS)
    lab.feature("x", echo, clock="17:00 UTC").target("y", price)
    lab.study["series"]["y"] |= {"family": "signal", "transforms": ["return:5"], "revised": False}
    assert lab.finding()["answers"]["confounders"] == "fail"
    assert lab.finding("y")["answers"]["confounders"] == "pass"


def test_costs_stops_an_edge_smaller_than_its_costs(lab):
    assert stops(lab.with_edge().target("y", lab.price, cost_bps=500), "costs")["grade"] == "promising"


@pytest.mark.parametrize(("shared", "verdict"), [(["dollar_volume"], "fail"), ([], "pass")])
def test_cost_collinearity_asks_whether_the_feature_sets_the_costs(lab, monkeypatch, shared, verdict):
    with_evidence(monkeypatch, shared_with_costs=shared)
    finding = lab.with_edge().finding()
    assert (finding["answers"]["cost_collinearity"], finding["grade"]) == (verdict, "weak" if shared else "robust")


@pytest.mark.parametrize(
    ("drift", "cost_bps", "failed"), [(0.004, 200, ["baselines"]), (0.004, 1, []), (0, 200, ["costs", "baselines"])]
)
def test_baselines_stops_a_rule_that_pays_its_costs_only_by_riding_the_market(lab, drift, cost_bps, failed):
    random = np.random.default_rng(0)
    signal = persistent(random)
    lab.study["grid"] = {"horizons": [5], "lags": [0]}
    lab.feature("x", np.maximum(signal, 0.6))  # most values tie at the floor, so the rule is only ever long
    lab.target("y", prices(random, signal, STRONG) * np.exp(drift * DAY_NUMBER), cost_bps=cost_bps)
    assert lab.protocol(max_sharpe=10).finding()["failed_questions"] == failed
    assert "holding the target" in lab.results.checklist.filter(question="baselines")["detail"].item()


def test_a_question_that_needs_a_feature_does_not_apply_to_bare_payoffs():
    returns = 0.001 + 0.01 * np.random.default_rng(0).standard_normal(DAYS)
    payoffs = Payoffs(DAY_NUMBER, returns, np.zeros(DAYS), np.zeros((1, DAYS)), np.zeros(1), 252, 100)
    case = Case(
        backtest=backtest_of(payoffs, None, [], current_method()),
        search=Search(trials=10, features_tested=1),
        peers=Peers(1.5, None),
        protocol=Protocol(),
        provenance=Provenance(),
        remarks=[],
        obstacles=[],
        is_edge=True,
        timing_is_sure=False,
    )
    verdicts = {each.question: each.verdict for each in answer(case)}
    assert (verdicts["luck"], verdicts["costs"], verdicts["confounders"]) == ("pass", "pass", "does_not_apply")


def test_look_ahead_stops_a_sharpe_ratio_too_good_to_be_true(lab):
    stops(lab.with_edge(edge=0.3), "look_ahead", alone=True)


@pytest.mark.parametrize("revised", [None, True])
def test_revisions_stops_a_series_not_known_to_be_unrevised(lab, revised):
    stops(lab.with_edge().feature("x", lab.signal, revised=revised), "revisions", alone=True)


def test_revisions_stops_a_series_that_was_seen_to_change(lab):
    lab.with_edge().ingest()
    stops(lab.feature("x", lab.signal + (DAY_NUMBER % 10 == 0)), "revisions", alone=True)


def test_revisions_passes_real_vintages(lab):
    dates = np.tile(weekdays(DAYS), 2)
    known_at = dates.astype("datetime64[us]") + np.repeat([15, 500], DAYS).astype("timedelta64[h]")
    lab.with_edge().feature("x", [*lab.signal, *(lab.signal + 0.1)], dates, known_at, revised=True)
    assert lab.finding()["grade"] == "robust"


def test_survivorship_stops_a_sample_cut_short_after_it_was_tested(lab):
    lab.with_edge().run(holdout=False)
    stops(lab.target("y", lab.price, start=midnight("2002-01-01").date()), "survivorship", alone=True)


def test_survivorship_stops_a_pair_that_was_dropped_and_brought_back(lab):
    lab.with_edge().feature("other", persistent(np.random.default_rng(1))).run(holdout=False)
    assert lab.drop("x").finding()["grade"] == "failed"
    finding = lab.feature("x", lab.signal).finding()
    assert (finding["failed_questions"], finding["grade"], lab.reads) == (["survivorship"], "failed", 0)


def test_the_lead_is_the_strongest_of_those_that_fail_the_fewest(lab):
    lab.study["grid"] = {"horizons": [1, 21], "lags": [0]}
    finding = lab.with_edge().target("y", lab.price, cost_bps=60).finding()
    assert lab.results.specs.sort("dev_t")["horizon"].to_list() == [21, 1]
    assert (finding["horizon"], finding["answers"]["costs"]) == (21, "pass")


def test_one_survivor_that_is_too_good_spoils_its_whole_finding(lab):
    lab.study["grid"] = {"horizons": [5], "lags": [0, 20]}
    stops(lab.with_edge(edge=0.25), "look_ahead")
    assert lab.results.specs["gross_sharpe"].min() < 2.5
