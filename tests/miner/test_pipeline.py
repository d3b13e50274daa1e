import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

from miner.audit.rows import Audit
from miner.checklist.questions import QUESTIONS
from miner.results.schemas import TABLES
from sources.errors import InputError
from tests.lab import DAYS, Lab, comparable, midnight, persistent, prices, weekdays


def screen_rows(lab, **spec):
    spec_id = lab.results.specs.filter(**{"horizon": 5, "lag": 0} | spec)["spec_id"].item()
    return Audit(lab.load(), lab.workspace).rows(spec_id)


def test_a_planted_edge_is_robust_and_noise_is_not(lab):
    random = np.random.default_rng(1)
    finding = lab.with_edge().feature("noise", persistent(random)).finding(presentation=True)
    assert (finding["grade"], finding["holdout"], finding["failed_questions"]) == ("robust", "confirms", [])
    assert list(finding["answers"]) == list(QUESTIONS)
    assert finding["net_sharpe"] < finding["gross_sharpe"]
    assert finding["bonferroni_p"] == pytest.approx(8 * finding["p"])
    assert set(lab.results.findings.filter(pl.col("grade") != "weak")["series"]) == {"x"}
    assert lab.results.summary["placebo_median"] < lab.results.summary["survivors"]


@pytest.mark.parametrize(("edge", "survivors"), [(0.0, 0), (0.125, 4)])
def test_no_survivors_and_all_survivors_are_normal_runs(lab, edge, survivors):
    results = lab.with_edge(edge=edge).run(presentation=True)
    assert results.summary["survivors"] == survivors
    for name, table in TABLES.items():
        assert results.table(name).schema == pl.Schema(table.dtypes)


def test_a_feature_with_no_value_is_refused(lab):
    with pytest.raises(InputError, match="has no value in column 'value'"):
        lab.with_edge().feature("empty", np.full(DAYS, np.nan)).run()


def test_constant_and_short_features_have_their_own_status(lab):
    lab.with_edge().feature("flat", np.ones(DAYS)).feature("short", lab.signal[::-1][:300])
    specs = lab.target("stub", [100, 101]).run(presentation=True).specs
    assert set(specs.filter(target="stub")["status"]) == {"too_short"}
    specs = specs.filter(target="y")
    assert set(specs.select("series", "status").rows()) == {
        ("x", "survivor"),
        ("flat", "constant"),
        ("short", "too_short"),
    }
    assert specs["q"].drop_nulls().is_finite().sum() == 4
    assert set(specs["family_size"]) == {2}


def test_row_order_and_thread_count_change_nothing(tmp_path, monkeypatch):
    runs = []
    for threads, order in (
        (1, np.arange(DAYS)),
        (2, np.arange(DAYS)[::-1]),
        (5, np.random.default_rng(0).permutation(DAYS)),
    ):
        monkeypatch.setenv("MINER_THREADS", str(threads))
        lab = Lab(tmp_path / str(threads)).with_edge()
        lab.feature("x", lab.signal[order], weekdays(DAYS)[order], transforms=["level", "zscore:63"])
        lab.target("y", lab.price[order], weekdays(DAYS)[order]).target(
            "z", prices(np.random.default_rng(9), lab.signal)
        )
        runs.append(lab.run(as_of=midnight("2020-01-01"), presentation=True))
    for name in ("specs", "findings", "checklist", "details", "curves", "payoffs", "placebo", "history"):
        assert all(comparable(run.table(name)).equals(comparable(runs[0].table(name))) for run in runs[1:]), name


@pytest.mark.parametrize("seed", range(3))
def test_holdout_outcomes_change_nothing_but_the_verdict_and_the_grade(tmp_path, seed):
    first, second = (Lab(tmp_path / name).with_edge(seed) for name in "ab")
    cut = DAYS * 3 // 4
    second.target("y", np.append(first.price[:cut], 3 * prices(np.random.default_rng(50), first.signal[cut:], -0.2)))
    a, b = first.run(presentation=True), second.run(presentation=True)
    assert a.specs["holdout_start"][0].date() == weekdays(DAYS)[cut]
    assert (a.findings["holdout"].item(), b.findings["holdout"].item()) == ("confirms", "contradicts")
    may_differ = [
        "forward_fall",
        "grade",
        "reason",
        "holdout",
        "holdout_t",
        "holdout_q",
        "holdout_read_at",
        "forward_ratio",
    ]
    assert a.findings.drop(may_differ).equals(b.findings.drop(may_differ))
    for name in ("specs", "checklist", "placebo"):
        assert a.table(name).equals(b.table(name))


def test_no_table_shows_an_unread_holdout(tmp_path):
    first, second = (Lab(tmp_path / name).with_edge().protocol(holdout="manual") for name in "ab")
    second.target("y", np.append(first.price[:3750], first.price[3750:][::-1]))
    a, b = (lab.run(as_of=midnight("2020-01-01"), presentation=True) for lab in (first, second))
    assert a.table("curves").height
    for name in TABLES.keys() - {"run", "sources"}:
        assert a.table(name).equals(b.table(name)), name


def test_the_rows_recompute_rho_and_stop_at_the_cut(lab):
    lab.results = lab.with_edge().run()
    rows, spec = screen_rows(lab, lag=1, horizon=10), lab.results.specs.filter(lag=1, horizon=10).row(0, named=True)
    assert stats.spearmanr(rows["feature"], rows["outcome"]).statistic == pytest.approx(spec["rho"], abs=1e-12)
    assert rows["end"].max() < spec["holdout_start"]
    assert (rows["start"][1:] == rows["end"][:-1]).all()
    # The first row has no feature a day earlier. The second starts on a Monday, and reads the Friday.
    assert rows.select("feature", "outcome").row(0) == pytest.approx((lab.signal[9], lab.price[20] / lab.price[10] - 1))


def test_new_data_keeps_the_phase_and_rolls_the_cut_forward(lab):
    lab.with_edge().protocol(holdout="manual")
    lab.results = lab.run(as_of=midnight("2016-03-03"))
    before, cut = screen_rows(lab), lab.results.specs["holdout_start"][0]
    lab.results = lab.run()
    assert screen_rows(lab).head(before.height).equals(before)
    assert (later := lab.results.specs["holdout_start"][0]) > cut
    assert lab.protocol(holdout="manual", holdout_share=0.5).run().specs["holdout_start"][0] == later


@pytest.mark.parametrize(
    ("feature_clock", "target_clock", "rows_back"),
    [
        ("16:00 America/New_York", "15:00 Asia/Tokyo", 1),
        ("15:00 Asia/Tokyo", "16:00 America/New_York", 0),
        ("16:15 America/New_York", "16:00 America/New_York", 1),
        ("16:00 America/New_York", "16:00 America/New_York", 1),
        (None, None, 1),
    ],
)
def test_a_row_reads_only_what_was_out_strictly_before_it(lab, feature_clock, target_clock, rows_back):
    lab.with_edge().feature("x", np.arange(DAYS), clock=feature_clock).target("y", lab.price, clock=target_clock)
    lab.results = lab.run()
    assert screen_rows(lab)["feature"][-1] == 3740 - rows_back


def test_each_target_keeps_its_own_calendar(lab):
    every_day = np.datetime64("2000-01-03") + np.arange(7000)
    open_days = np.delete(weekdays(DAYS), [2, 30, 31])
    lab.with_edge().feature("x", np.arange(7000), every_day).target("y", lab.price[3:], open_days)
    lab.results = lab.target("coin", prices(np.random.default_rng(3), np.zeros(7000)), every_day).run()
    assert screen_rows(lab, target="y")["feature"].head(3).to_list() == [0, 8, 15]
    assert screen_rows(lab, target="coin")["feature"].head(3).to_list() == [0, 5, 10]


def test_an_empty_price_is_as_if_its_row_were_absent(tmp_path):
    blank, absent = (Lab(tmp_path / name).with_edge() for name in "ab")
    blank.target("y", np.where(np.arange(DAYS) == 7, np.nan, blank.price))
    absent.target("y", np.delete(blank.price, 7), np.delete(weekdays(DAYS), 7))
    assert blank.run().specs.equals(absent.run().specs)


def test_no_return_is_invented_across_a_negative_price_or_a_relisting(lab):
    lab.with_edge()
    price = np.append(lab.price[:2002], 177_400 * lab.price[2002:])
    price[1002] = -37
    lab.results = lab.target("y", price, np.append(weekdays(2002), weekdays(DAYS + 15)[2017:])).run()
    rows = screen_rows(lab)
    assert rows["outcome"].abs().max() < 0.2
    assert rows.height == 749 - 2
    assert set(lab.results.specs.filter(horizon=5)["dropped_windows"]) == {6 + 5}
    assert lab.results.specs["gross_sharpe"].drop_nulls().is_between(0, 2.5).all()


def test_a_yields_outcome_is_its_difference(lab):
    level = np.log(lab.with_edge().price / 100)  # it crosses zero
    finding = lab.target("y", level, kind="yield", cost_bps=0.01).finding()
    assert screen_rows(lab)["outcome"][0] == pytest.approx(level[5] - level[0])
    assert (finding["grade"], finding["failed_questions"]) == ("promising", ["attainable"])
    assert "carry" in finding["reason"]


def test_a_target_begins_at_its_start(lab):
    lab.results = lab.with_edge().target("y", lab.price, start=midnight("2004-01-01").date()).run()
    assert screen_rows(lab)["start"][0].date().isoformat() == "2004-01-01"


def test_a_replay_counts_its_trials_and_changes_nothing_else(lab):
    latest = lab.with_edge().run(holdout=False)
    replay = lab.feature("x", lab.signal, transforms=["level", "mean:3"]).run(as_of=midnight("2015-01-01"))
    assert replay.summary["replay"]
    assert replay.specs["holdout_start"][0] < latest.specs["holdout_start"][0]
    assert replay.findings["data_through"].item() < midnight("2015-01-01")
    assert (replay.summary["trials"], lab.reads) == (8, 0)
    assert (lab.home / "results/lab/latest").resolve() == latest.folder
    assert replay.table("history").is_empty()


def test_a_replay_stops_at_the_stored_cut_if_that_is_earlier(lab):
    stored = lab.with_edge().protocol(holdout_share=0.5).run(holdout=False).specs["holdout_start"][0]
    assert lab.protocol().run(as_of=midnight("2018-01-01")).specs["holdout_start"][0] == stored


def test_a_future_time_is_refused(lab):
    with pytest.raises(InputError, match="in the future"):
        lab.with_edge().run(as_of=midnight("2999-01-01"))


def test_ten_times_the_specs_take_little_more_memory(lab):
    from benchmarks.timing import process

    random = np.random.default_rng(0)
    for number in range(10):
        lab.with_edge(edge=0).feature(f"x{number}", persistent(random), transforms=[f"mean:{n}" for n in range(1, 11)])
    lab.run(presentation=True)  # so that neither process compiles anything
    peaks = []
    for lags in (10, 100):
        lab.study["grid"]["lags"] = list(range(lags))
        peaks.append(
            process(Path(sys.executable).with_name("miner"), "run", lab.path, "--direct", "--home", lab.home)[1]
        )
    assert peaks[1] < 1.3 * peaks[0]
