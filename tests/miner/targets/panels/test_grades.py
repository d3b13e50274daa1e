"""Panels whose truth is known, from their files to their grades."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from miner.api import read_holdout
from miner.audit.rows import Audit
from miner.results.runs import Results
from miner.simulation.calibration import mine_once
from miner.simulation.own_data import OwnData
from miner.workspace.trials import count_trials
from sources.errors import InputError
from tests.miner.results.payoff_oracle import assert_payoffs_give_the_figures
from tests.miner.targets.panels.bench import DAYS, STRONG, PanelLab, day

EXPLORE, VALIDATE, HOLDOUT = slice(732), slice(732, 966), slice(966, None)


def edge(**blocks):
    sizes = np.zeros(DAYS)
    for block, name in ((EXPLORE, "explore"), (VALIDATE, "validate"), (HOLDOUT, "holdout")):
        sizes[block] = blocks.get(name, 0)
    return sizes


def test_a_steady_factor_is_robust_once_its_holdout_is_read_by_hand(tmp_path, cli):
    lab = PanelLab(tmp_path).with_factor()
    found = lab.finding(presentation=True)
    assert (found["grade"], found["holdout"], found["failed_questions"], lab.reads) == ("promising", "unread", [], 0)
    assert abs(lab.results.specs["holdout_start"][0] - day(HOLDOUT.start)) <= timedelta(days=1)
    assert not any(section == "holdout" for section, _ in lab.details(found))
    assert_payoffs_give_the_figures(lab.results)

    read = ("holdout", "read", lab.path, found["finding_id"], "--prediction", "It holds.", "--home", lab.home)
    code, printed, _ = cli(*read)
    assert code == 0 and "It is robust." in printed
    assert_payoffs_give_the_figures(Results.latest(lab.workspace, "lab"))
    assert cli(*read)[0] == 2 and lab.reads == 1

    details = lab.details(lab.finding(presentation=True))
    for block in ("explore", "validate", "holdout"):
        assert details[block, "gross t"] > details[block, "net t"] > 2
        assert {"Long leg alone", "Fee gap", "Round trip"} <= {label for section, label in details if section == block}
    assert not any(label == "Unsteady" for _, label in details)
    explained = cli("explain", "lab", found["finding_id"], "--home", lab.home)[1]
    assert all(f"Fee gap ({block})" in explained for block in ("explore", "validate", "holdout"))


def test_each_look_at_validate_is_a_trial(tmp_path):
    lab = PanelLab(tmp_path, names=30, days=700).with_factor()
    for runs in (1, 2):
        assert (lab.run().specs["status"] == "survivor").sum() == 2
        count = count_trials(lab.workspace.ledger)
        assert (count.validations, count.raw, count.distinct) == (2 * runs, 4 * runs, 2)


def test_a_factor_that_lives_only_in_validate_is_not_robust(tmp_path):
    lab = PanelLab(tmp_path).with_factor(edge(validate=STRONG)).protocol(holdout="auto")
    assert "robust" not in lab.run().findings["grade"]


def test_an_effect_that_is_gone_in_the_holdout_has_failed(tmp_path):
    lab = PanelLab(tmp_path).with_factor(edge(explore=STRONG, validate=STRONG))
    read_holdout(lab.path, lab.finding()["finding_id"], "It holds.", home=lab.home)
    found = lab.finding(presentation=True)
    assert found["grade"] == "failed" and found["holdout_t"] < 2
    assert "flat in holdout" in lab.details(found)["holdout", "Unsteady"]


def test_an_effect_that_is_flat_in_one_block_and_strong_in_the_next_is_flagged(tmp_path):
    """On explore the factor orders the middle names alone, which the screen sees and the deciles do not."""
    lab = PanelLab(tmp_path)
    factor = lab.factor()
    drift = lab.drift(factor * (np.abs(factor) < 0.9), edge(explore=2 * STRONG))
    found = lab.bars(drift + lab.drift(factor, edge(validate=STRONG)), x=factor).finding(presentation=True)
    assert re.fullmatch(
        "the effect is flat in explore .* and strong in validate .*", lab.details(found)["validate", "Unsteady"]
    )


def test_the_direction_is_fixed_on_explore(tmp_path):
    lab = PanelLab(tmp_path).with_factor(edge(explore=STRONG, validate=-STRONG, holdout=-STRONG))
    found = lab.protocol(holdout="auto").finding(presentation=True)
    assert (found["grade"], lab.reads) == ("weak", 0)
    assert "reversed in validate" in lab.details(found)["validate", "Unsteady"]
    assert found["dev_t"] < -3 and {"luck", "neighbours", "costs"} <= set(found["failed_questions"])


def test_a_factor_must_clear_the_bar_net_as_well_as_gross(tmp_path):
    lab = PanelLab(tmp_path).with_factor()
    lab.keys["cost_bps"] = 200
    found = lab.finding()
    assert found["dev_t"] > 3 and found["grade"] == "weak" and "luck" in found["failed_questions"]


def test_turnover_that_works_through_the_fee_gap_is_thrown_out_for_that(tmp_path):
    """Thin names earn, before costs, what a round trip in them costs. That is all that turnover knows."""
    lab = PanelLab(tmp_path).protocol(holdout="auto")
    lab.keys |= {"features": ["turnover"], "spread_bps": 150, "min_dollar_volume": 0}
    round_trip = 2 * 150e-4 * np.sqrt(1e6 / lab.panel.dollar_volume.mean(axis=0))
    lab.bars(round_trip, size=np.log(lab.panel.dollar_volume))
    found = lab.finding("turnover", presentation=True)
    assert found["dev_t"] > 3 and found["grade"] == "weak"
    assert "cost_collinearity" in found["reason"] and "dollar volume, which also sets the costs" in found["reason"]
    assert lab.details(found)["validate", "Fee gap"].startswith("-")
    assert lab.finding("columns.size")["answers"]["cost_collinearity"] == "fail"
    with pytest.raises(InputError, match="stays shut"):
        read_holdout(lab.path, found["finding_id"], "It holds.", home=lab.home)
    assert lab.reads == 0


def test_a_long_leg_that_only_rides_a_rising_market_fails_the_baselines(tmp_path):
    lab = PanelLab(tmp_path).protocol(holdout="auto")
    lab.bars(0.02 * lab.panel.beta, x=lab.panel.beta + 0.01 * lab.factor())
    found = lab.finding(presentation=True)
    details = lab.details(found)
    assert details["validate", "Long leg alone"].startswith("+") and found["dev_t"] > 3
    assert found["answers"]["baselines"] == "fail" and found["grade"] != "robust" and lab.reads == 0
    baselines = lab.results.table("details").filter(section="baseline", label="random picks of as many names")
    assert baselines["value"].item() < 0.95


def test_a_long_leg_must_beat_holding_the_benchmark(tmp_path):
    lab = PanelLab(tmp_path)
    factor, lab.keys["exclude"] = lab.factor(), ["N000"]
    found = lab.bars(lab.drift(factor) + 0.025 * (np.arange(factor.shape[1]) == 0), x=factor).finding()
    assert found["failed_questions"] == ["baselines"] and "lead over holding N000 is -" in found["reason"]


def test_a_panel_in_which_no_name_ever_leaves_is_blocked(tmp_path):
    lab = PanelLab(tmp_path, churn=False).with_factor().protocol(holdout="auto")
    found = lab.finding()
    assert (found["grade"], found["failed_questions"], lab.reads) == ("promising", ["survivorship"], 0)
    assert "0 of 50 names ever leave" in found["reason"]


@pytest.mark.parametrize("horizon", ["1d", "7d"])
def test_a_column_that_holds_tomorrows_return_is_too_good_to_be_true(tmp_path, horizon):
    lab = PanelLab(tmp_path, days=1600).protocol(holdout="auto")
    lab.keys["horizons"] = [horizon]
    found = lab.bars(x=np.roll(lab.panel.returns, -1, axis=0)).finding()
    assert found["grade"] == "weak" and "foresight" in found["reason"]
    assert lab.reads == 0


def test_another_universe_is_a_looser_study(tmp_path):
    lab = PanelLab(tmp_path, names=30, days=500).with_factor()
    assert lab.finding()["answers"]["preregistration"] == "pass"
    lab.keys["exclude"] = ["N007"]
    assert lab.finding()["answers"]["preregistration"] == "fail"


def test_candidates_are_read_together_and_the_block_then_takes_no_new_one(tmp_path):
    lab = PanelLab(tmp_path, names=80)
    factors = {name: lab.factor() for name in "xyz"}
    lab.bars(lab.drift(sum(factors.values()), 0.8 * STRONG), **factors)
    lab.keys["columns"] = ["x", "y"]
    read = read_holdout(lab.path, lab.finding()["finding_id"], "Both hold.", home=lab.home)
    assert read.findings["grade"].to_list() == ["robust"] * 2 and lab.reads == 2

    lab.keys["columns"] = ["x", "y", "z"]
    late = lab.finding("columns.z")
    assert (late["grade"], late["holdout"], late["failed_questions"]) == ("promising", "unread", [])
    with pytest.raises(InputError, match="takes no new candidate"):
        read_holdout(lab.path, late["finding_id"], "It holds too.", home=lab.home)
    assert lab.reads == 2


@pytest.mark.parametrize(("later_edge", "grade"), [(STRONG, "robust"), (-STRONG, "failed")])
def test_the_forward_watch_follows(tmp_path, later_edge, grade):
    lab = PanelLab(tmp_path, days=DAYS + 300).protocol(holdout="auto")
    lab.with_factor(np.where(np.arange(DAYS + 300) < DAYS, STRONG, later_edge))
    first = lab.finding(as_of=day(DAYS))
    later = lab.finding()
    assert (first["grade"], later["grade"], lab.reads) == ("robust", grade, 1)
    assert later["holdout_t"] == first["holdout_t"]
    assert ("forward watch retired" in later["reason"]) == (grade == "failed")


def test_signals_are_the_deciles_of_the_newest_bar(tmp_path, cli):
    lab = PanelLab(tmp_path).with_factor().protocol(holdout="auto")
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    bars = pl.read_parquet(lab.folder / "bars.parquet").with_columns(pl.col("time") + (today - day(DAYS)))
    lab.keys |= {"min_dollar_volume": 0}
    found, signals = lab.save(bars).finding(), lab.results.table("signals")
    seasoned = bars.filter(pl.len().over("symbol") > 30, time=today - timedelta(days=1)).sort("x")["symbol"]
    for side, names in (("long", seasoned.reverse()), ("short", seasoned)):
        orders = signals.filter(side=side)
        assert set(orders["instrument"]) == set(names[: -(-len(names) // 10)])
        assert orders["size"].sum() == pytest.approx(1)
    assert (
        found["rule"].startswith("Long a name of ") and "is in the top tenth of the names, and short" in found["rule"]
    )
    assert today < signals["act_by"][0] <= today + timedelta(days=found["horizon"])
    assert seasoned[0] in cli("signals", "lab", "--home", lab.home)[1]


def test_hourly_bars_and_funding(tmp_path):
    lab = PanelLab(tmp_path, names=40, days=400, per_day=24).protocol(holdout="auto")
    factor = lab.factor()
    lab.keys |= {"horizons": ["16h", "24h"], "features": ["funding"]}
    found = lab.bars(lab.drift(factor, -STRONG), funding=1e-5 * factor).finding("funding")
    assert found["grade"] == "robust" and found["rho"] < 0
    assert (
        found["span"] == f"next {found['horizon']} hours"
        and "in the bottom tenth of the names, and short" in found["rule"]
    )
    assert (found["direction"], found["t_needed"], found["scored_on"]) == (-1, 3, "validate")
    assert lab.results.specs.select("transform", "horizon").n_unique() == 4
    n = dict(lab.results.specs.select("horizon", "n").rows())
    assert n[24] == pytest.approx(0.6 * 370, abs=3) and n[16] == pytest.approx(1.5 * n[24], abs=3)


def test_calibration_destroys_a_real_factor_and_finds_a_planted_one(tmp_path):
    lab = PanelLab(tmp_path, days=1500, churn=False).with_factor()
    worlds = OwnData(lab.load(), lab.workspace)
    assert not mine_once(worlds.draw(np.random.default_rng(0), 0.0)).promising_or_better
    assert mine_once(worlds.draw(np.random.default_rng(0), worlds.edge_sizes[-1])).planted_robust == 1
    assert not lab.home.exists()


def test_the_real_panel(tmp_path, shared):
    lab = PanelLab(tmp_path, names=3, days=3)
    lab.study["panels"]["coins"] = {
        "source": "file",
        "path": str(shared / "realdata/crypto/panel/*"),
        "benchmark": "BTC/USDT",
    }
    results = lab.run()
    assert results.specs["rho"].count() == 39 and "robust" not in results.findings["grade"] and lab.reads == 0
    assert set(results.checklist.filter(question="survivorship")["verdict"]) == {"fail"}

    luna = luna_rows(lab.load(), lab.workspace)
    assert luna.filter(pl.col("outcome") < -0.99)["start"].dt.date().cast(pl.String).to_list() == ["2022-05-12"]
    assert luna.filter(pl.col("start").is_between(datetime(2022, 5, 15), datetime(2022, 6, 30))).is_empty()
    assert luna["outcome"].max() < 5


def luna_rows(study, workspace):
    audit = Audit(study, workspace)
    target = audit.subject(audit.market([], ["coins"]), "coins").target
    rows = target.rows(1)
    rows = rows[rows.place == target.universe.tickers.index("LUNA/USDT")]
    return pl.DataFrame({"start": rows.start.astype("datetime64[us]"), "outcome": rows.outcome})


def test_scrambling_turns_no_crash_into_a_fortune(tmp_path):
    lab = PanelLab(tmp_path, names=15, days=200, churn=False)
    lab.panel.returns[40:140:10, 5] = -0.99
    worlds = OwnData(lab.bars(x=lab.factor()).load(), lab.workspace)
    closes = next(worlds.draw(np.random.default_rng(0), 0.0).layout.feeds[0].source.fetch(None)).rows
    moves = closes.filter(entity="N005")["value"].pct_change()
    assert (moves.min(), moves.max()) == pytest.approx((-0.9, 0.9))


def test_a_study_of_prices_can_take_the_same_protocol(lab):
    settings = {"validate_share": 0.2, "holdout_share": 0.2, "undecided_fails": True, "read_together": True}
    found = lab.with_edge(days=6500).protocol(**settings).finding(presentation=True)
    assert found["grade"] == "robust" and count_trials(lab.workspace.ledger).validations == 4
    assert {"explore", "validate", "holdout"} <= set(lab.results.table("details")["section"])
