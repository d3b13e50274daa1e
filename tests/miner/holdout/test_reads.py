import numpy as np
import polars as pl
import pytest
from scipy import stats

from miner.holdout import stage, verdicts
from miner.holdout.budget import spent_holdouts
from miner.manual_read import read_holdout
from miner.workspace.entries import FROZEN, VERDICTS
from miner.workspace.trials import add_manual_trials
from sources.errors import InputError
from tests.lab import DAYS, STRONG, Lab, comparable, midnight, persistent, prices, weekdays

IN_HOLDOUT = np.arange(DAYS) >= 3750


def test_a_rerun_reuses_the_stored_read(lab):
    first, second = lab.with_edge().run(), lab.run()
    assert second.findings.equals(first.findings)
    assert (second.summary["reads"], second.summary["trials"], second.summary["raw_trials"]) == (1, 4, 9)


def test_a_rename_of_everything_finds_the_same_read(lab):
    before = lab.with_edge().finding()
    lab.study["name"] = "renamed"
    after = lab.drop("x").drop("y").feature("a", lab.signal).target("b", lab.price).finding("a", "b")
    rule = before["rule"].replace("Long y ", "Long b ").replace("when x ", "when a ")
    assert after == before | {"series": "a", "target": "b", "rule": rule}
    assert (lab.reads, lab.results.summary["trials"]) == (1, 4)


@pytest.mark.parametrize("keep_original", [True, False])
@pytest.mark.parametrize("scale", [1, -3.7])
def test_a_copied_or_rescaled_series_gets_no_second_read(lab, scale, keep_original):
    lab.with_edge().run()
    if not keep_original:
        lab.drop("x")
    copy = lab.feature("copy", scale * lab.signal).finding("copy")
    assert lab.reads == 1
    assert copy["grade"] == ("robust" if scale == 1 and not keep_original else "promising")


def test_a_rescaled_and_shortened_target_shares_the_cut_and_the_read(lab):
    cut = lab.with_edge().finding()["holdout_start"]
    copy = lab.drop("y").target("copy", 7 * lab.price[:-500]).finding(target="copy")
    assert (copy["holdout_start"], copy["holdout"], lab.reads) == (cut, "unread", 1)


def test_another_vendors_price_struck_hours_apart_gets_no_second_read(lab):
    lab.with_edge().run()
    later = lab.price * (1 + np.random.default_rng(1).normal(0, 0.004, DAYS))
    copy = lab.drop("y").target("vendor", later).finding(target="vendor")
    assert (copy["holdout"], lab.reads) == ("unread", 1)
    assert "one idea gets one holdout read" in copy["reason"]


def test_the_ends_of_a_chain_of_kin_share_a_cut_and_not_a_read(lab):
    first = lab.with_edge().finding()
    apart = np.exp(np.cumsum(np.random.default_rng(1).normal(0, 0.0025, DAYS)))
    lab.drop("y").target("between", lab.price * apart).ingest()
    far = lab.drop("between").target("far", (lab.price * apart**2)[:-100]).finding(target="far")
    assert (far["holdout_start"], lab.reads) == (first["holdout_start"], 2)


def test_an_added_transform_gets_no_second_read(lab):
    before = lab.with_edge().feature("x", lab.signal, transforms=["zscore:63"]).finding()
    after = lab.feature("x", lab.signal, transforms=["zscore:63", "level"]).finding()
    assert lab.results.specs["dev_t"].max() > after["dev_t"]
    assert after == before | {"survivors": 8}
    alone = lab.feature("x", lab.signal).finding()
    assert (alone["transform"], alone["holdout"], alone["grade"], lab.reads) == ("level", "unread", "promising", 1)


def test_another_transform_does_not_revive_a_contradicted_idea(lab):
    finding = lab.with_edge(edge=np.where(IN_HOLDOUT, -STRONG, STRONG)).finding()
    assert (finding["holdout"], finding["grade"]) == ("contradicts", "weak")
    assert lab.feature("x", lab.signal, transforms=["mean:2"]).finding()["grade"] == "weak"


def test_an_edge_that_was_there_and_has_gone_is_faded(lab):
    finding = lab.with_edge(edge=np.where(IN_HOLDOUT, 0.02, STRONG)).finding()
    assert (finding["holdout"], finding["grade"]) == ("faded", "weak")
    assert "It was there and has gone" in finding["reason"]
    assert lab.feature("x", lab.signal, transforms=["mean:2"]).finding()["grade"] == "weak"


def test_a_removed_finding_keeps_what_its_holdout_said(lab):
    before = lab.with_edge().feature("other", persistent(np.random.default_rng(1))).finding()
    after = lab.drop("x").finding()
    assert after["grade"] == "failed"
    for column in ("holdout", "holdout_t", "holdout_start", "holdout_read_at"):
        assert after[column] == before[column]


def test_of_variants_only_the_strongest_is_read(lab):
    blurred = lab.with_edge().signal + 0.4 * np.random.default_rng(1).standard_normal(DAYS)
    findings = lab.feature("blurred", blurred).run().findings.sort("dev_t")
    assert findings.select("holdout", "grade").rows() == [("unread", "promising"), ("confirms", "robust")]
    assert "variant" in findings["reason"][0]
    late = lab.feature("late", lab.signal + 0.4 * np.random.default_rng(2).standard_normal(DAYS)).finding("late")
    assert (late["holdout"], lab.reads) == ("unread", 1)
    assert lab.workspace.ledger.table(FROZEN)["purpose"].to_list() == ["read", "watch", "watch"]


def test_a_read_finding_keeps_its_cut_and_bars(lab):
    before = lab.with_edge().finding(as_of=midnight("2018-01-01"))
    add_manual_trials(lab.workspace, 10**12, "by hand")
    after = lab.finding()
    assert lab.results.specs["holdout_start"][0] > before["holdout_start"]
    for column in ("holdout_start", "luck_bar", "dev_t", "q", "holdout_t", "holdout_q", "answers", "grade"):
        assert after[column] == before[column]


def test_a_cost_corrected_upwards_still_counts_after_the_read(lab):
    lab.with_edge().run()
    finding = lab.target("y", lab.price, cost_bps=500).finding()
    assert (finding["grade"], finding["answers"]["costs"], finding["holdout"]) == ("promising", "fail", "undecided")


def test_holdout_q_is_over_every_read_in_its_pool(lab):
    for seed in range(4):
        random = np.random.default_rng(seed)
        signal = persistent(random)
        lab.feature(f"x{seed}", signal).target(f"y{seed}", prices(random, signal), tradable=seed != 2)
        lab.run()
    verdicts = lab.workspace.ledger.table(VERDICTS)
    p, q = verdicts["p"].to_numpy(), verdicts["q"].to_numpy()
    assert p == pytest.approx(stats.norm.sf(verdicts["t"]))
    expected = [p[0], stats.false_discovery_control(p[:2])[1], p[2], stats.false_discovery_control(p[[0, 1, 3]])[2]]
    assert q == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("change", "q", "verdict"),
    [
        ({}, 0.09, "confirms"),
        ({"net": None}, 0.09, "confirms"),
        ({}, 0.1, "undecided"),
        ({"t": 1.99}, 0.01, "undecided"),
        ({"net": 0.0}, 0.01, "undecided"),
        # The forecast is 4, and the two samples' noise together has a deviation of 1.155: 1% lies under 1.31.
        ({"t": 1.32}, 0.1, "undecided"),
        ({"t": 1.3}, 0.1, "faded"),
        ({"rho": 0.01}, 0.01, "contradicts"),
        ({"excess": 0.0}, 0.01, "contradicts"),
    ],
)
def test_the_verdict(change, q, verdict):
    from types import SimpleNamespace

    from grid.protocol import Protocol

    score = verdicts.Score(**{"t": 2.0, "rho": -0.1, "excess": 1.0, "net": 1.0, "periods": 500} | change)
    terms = SimpleNamespace(lead=SimpleNamespace(figures=SimpleNamespace(periods=1500)))
    assert verdicts.judge(SimpleNamespace(direction=-1, expected_t=4, terms=terms), score, q, Protocol()) == verdict


def test_a_read_cut_off_by_a_crash_is_finished_on_its_frozen_data(tmp_path, monkeypatch):
    calm, crashed = (Lab(tmp_path / name).with_edge() for name in "ab")
    as_of = midnight("2018-01-01")
    expected = calm.finding(as_of=as_of)
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(stage, "score", lambda *_: 1 / 0)
        crashed.run(as_of=as_of)
    assert crashed.reads == 1
    assert crashed.finding(as_of=as_of, holdout=False)["holdout"] == "unread"
    found = crashed.target("y", np.where(IN_HOLDOUT, crashed.price[::-1], crashed.price)).finding()
    assert (found["holdout_t"], found["holdout"], crashed.reads) == (expected["holdout_t"], "confirms", 1)


def test_a_read_waits_while_the_feature_sits_on_one_side(lab):
    finding = lab.with_edge().feature("x", lab.signal + 9 * IN_HOLDOUT).finding()
    assert (finding["grade"], lab.reads) == ("promising", 0)
    assert "one side" in finding["reason"]


def test_a_read_waits_for_a_feature_that_stopped_before_the_holdout(lab):
    finding = lab.with_edge().feature("x", lab.signal[:3760], weekdays(3760)).finding()
    assert (finding["grade"], lab.reads) == ("promising", 0)
    assert finding["has_ended"]


def test_a_read_waits_for_a_back_fill(lab, monkeypatch):
    from sources.errors import SourceError
    from sources.own.file import FileSource

    fetch = FileSource.fetch

    def cut_off(self, request):
        yield from fetch(self, request)
        raise SourceError("the next page did not come")

    with monkeypatch.context() as patched:
        patched.setattr(FileSource, "fetch", cut_off)
        assert "back-fill" in lab.with_edge().finding()["reason"]
    assert lab.finding()["grade"] == "robust"


def test_no_holdout_spends_nothing_and_changes_no_later_result(tmp_path):
    explored, direct = (Lab(tmp_path / name).with_edge() for name in "ab")
    assert (explored.finding(holdout=False)["grade"], explored.reads) == ("promising", 0)
    assert comparable(explored.run().findings).equals(comparable(direct.run().findings))


def test_a_manual_read_spends_one_holdout_after_a_written_prediction(lab):
    lab.with_edge().protocol(holdout="manual").target("z", prices(np.random.default_rng(7), lab.signal))
    finding = lab.finding()
    assert (finding["grade"], lab.reads) == ("promising", 0)
    results, _ = read_holdout(lab.load(), lab.workspace, finding["finding_id"][:6], "It holds.")
    assert results.findings.select("target", "grade").rows() == [("y", "robust"), ("z", "promising")]
    ledger = lab.workspace.ledger
    assert ledger.table(FROZEN)["entry"].item() < ledger.table(VERDICTS)["entry"].item()
    (spent,) = spent_holdouts(lab.workspace).to_dicts()
    assert (spent["prediction"], spent["holdout"]) == ("It holds.", "confirms")
    assert 0 < spent["expected_t"] < finding["dev_t"]
    assert spent["rebuilt_at"] - spent["window_end"] == spent["window_end"] - spent["cut"]
    with pytest.raises(InputError, match="was read"):
        read_holdout(lab.load(), lab.workspace, finding["finding_id"], "Again.")


def test_a_manual_read_refuses_a_finding_that_fails_a_question(lab):
    finding = lab.with_edge().protocol(holdout="manual").finding()
    add_manual_trials(lab.workspace, 10**12, "by hand")
    lab.protocol(holdout="manual", min_dev_t=20)
    for _ in range(2):  # first found out during the read's own run, then known from the last results
        with pytest.raises(InputError, match="luck"):
            read_holdout(lab.load(), lab.workspace, finding["finding_id"], "It holds.")
        lab.run()
    assert lab.reads == 0


def test_kin_targets_in_one_study_share_the_earlier_cut(lab):
    specs = lab.with_edge().target("late", 2 * lab.price[1000:], weekdays(DAYS)[1000:]).run().specs
    assert specs.select(pl.col("holdout_start").dt.date().unique()).item() == weekdays(DAYS)[3750]
    assert lab.reads == 1


def test_a_quite_different_transform_gets_no_second_read_either(lab):
    random = np.random.default_rng(0)
    slow, fast = persistent(random, persistence=0.98), persistent(random, persistence=0.5)
    lab.study["grid"] = {"horizons": [1], "lags": [0]}
    lab.target("y", prices(random, (slow + fast) / 2**0.5, 0.17))
    assert lab.feature("x", slow + fast, transforms=["mean:21"]).finding()["holdout"] != "unread"
    finding = lab.feature("x", slow + fast, transforms=["zscore:21"]).finding()
    assert (finding["failed_questions"], finding["holdout"], lab.reads) == ([], "unread", 1)
