import io

import numpy as np
import polars as pl
import pytest
from scipy import stats

from miner.workspace.trials import count_trials
from tests.lab import files_in, prices


@pytest.fixture
def miner(lab, cli):
    lab.with_edge()
    return lambda *arguments: cli(*arguments, "--home", lab.home)


def latest(lab, table):
    return pl.read_parquet(lab.home / "results/lab/latest" / f"{table}.parquet")


def test_a_run_shows_the_funnel_the_findings_and_the_files(lab, miner):
    code, out, progress = miner("run", lab.path, "--direct")
    assert code == 0
    assert "4 registered → 4 tested → 4 survivors → 1 finding: 1 robust" in out
    assert "4 survivors; noise gives a median of 0, and this many or more" in out
    assert latest(lab, "findings")["reason"].item() in out
    assert str(lab.home / "results/lab/latest") in out
    assert "4 distinct trials" in out
    assert "1 holdout read" in out
    assert "screen" in progress


def test_every_command_says_that_an_old_edge_cannot_be_acted_on(lab, miner):
    lab.run()
    assert "there is nothing to act on now" in miner("status")[1]
    assert "left out: its data has ended" in miner("book")[1]


def test_what_can_be_traded_is_listed_first_and_a_remark_is_made_once(lab, miner):
    lab.price[100:2000:20] = lab.price[99:1999:20]
    stronger = prices(np.random.default_rng(1), lab.signal, 0.2)
    lab.target("y", lab.price).target("index", stronger, tradable=False)
    out = miner("run", lab.path, "--direct")[1]
    assert "2 robust (1 tradable)" in out
    assert out.count("only repeat the last price") == 1
    assert latest(lab, "findings")["target"].to_list() == ["index", "y"]
    assert [line.split()[4] for line in miner("findings")[1].splitlines()[1:3]] == ["y", "index"]


def test_finding_nothing_is_a_result(lab, miner):
    code, out, _ = miner("run", lab.with_edge(edge=0).path, "--direct")
    assert (code, "Nothing to trade" in out) == (0, True)


def test_a_plan_writes_nothing_and_shows_the_bar_before_and_after(lab, miner):
    lab.target("coin", lab.price[::-1], **{"class": "crypto"})
    _, out, _ = miner("plan", lab.path)
    assert not lab.home.exists()
    assert all(words in out for words in ("4 specs", "pruned 4 specs", "crypto 4", "before: 0.00", "after:  1.05"))
    lab.run()
    before = files_in(lab.home)
    assert "before: 1.05" in miner("plan", lab.path)[1]
    assert files_in(lab.home) == before


def test_rows_recompute_rho(lab, miner):
    spec = lab.run().specs.row(1, named=True)
    rows = pl.read_csv(io.StringIO(miner("rows", lab.path, spec["spec_id"])[1]), try_parse_dates=True)
    assert rows.columns == ["start", "end", "known_at", "feature", "outcome"]
    assert stats.spearmanr(rows["feature"], rows["outcome"]).statistic == pytest.approx(spec["rho"], abs=1e-12)
    assert (rows["known_at"] < rows["start"].dt.offset_by("-1d")).all()


def test_explain_shows_the_evidence_and_the_way_forward(lab, miner):
    finding_id = lab.target("y", lab.price, cost_bps=500).finding(presentation=True)["finding_id"]
    code, out, _ = miner("explain", lab.path, finding_id)
    assert code == 0
    assert miner("explain", "lab", finding_id[:4])[1] == out
    for words in (
        "  survivorship",
        "FAIL",
        "Walk-forward",
        "thirds",
        "lag 1",
        "net a year",
        "Break-even",
        "costs (blocking) needs",
    ):
        assert words in out
    assert "holdout " not in out.split("Gross against net")[1].split("Sharpe")[0]


def test_reading_and_listing_holdouts(lab, miner):
    finding_id = lab.protocol(holdout="manual").finding()["finding_id"]
    assert "0 holdout reads" in miner("holdout", "list")[1]
    assert "It is robust" in miner("holdout", "read", lab.path, finding_id, "--prediction", "[red]It holds.")[1]
    listed = miner("holdout", "list")[1]
    assert all(words in listed for words in ("Predicted: [red]It holds.", "Outcome:   confirms", "4.8 years"))


def test_trials_three_ways(lab, miner):
    lab.run()
    assert "N is now 34" in miner("trials", "add", "--count", 30, "--note", "in a notebook")[1]
    out = miner("trials")[1]
    counts = {line.split()[0]: line.split()[1] for line in out.splitlines()[3:6]}
    assert (counts["raw"], counts["distinct"]) == ("35", "34")
    assert 30 < int(counts["clustered"]) < 34
    assert all(words in out for words in ("lower bound", "in a notebook"))


def test_calibrate_reports_error_rates_and_power(lab, miner, monkeypatch):
    monkeypatch.setenv("MINER_THREADS", "1")
    code, out, _ = miner("calibrate", lab.path, "--runs", 2, "--edge-runs", 1)
    assert code == 0
    assert all(words in out for words in ("robust finding", "of 2;", "0.12", "four times in five"))
    assert count_trials(lab.workspace.ledger).raw == 0

    assert "`miner calibrate` measured" in lab.run().summary["reach_in_words"]
    assert "`miner calibrate` measured" not in lab.protocol(min_dev_t=4).run().summary["reach_in_words"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.toml", "--direct"], "no such study"),
        (["run", "STUDY", "--direct", "--as-of", "2999-01-01"], "in the future"),
        (["run", "STUDY", "--direct", "--as-of", "yesterday"], "is no time"),
        (["ingest", "STUDY", "--direct", "--restate", "z"], "has no series 'z'"),
        (["rows", "STUDY", "abc"], "is no spec"),
        (["explain", "STUDY", "xyz"], "is no finding"),
        (["explain", "other", "xyz"], "has no results"),
        (["holdout", "read", "STUDY", "xyz", "--prediction", " "], "prediction is empty"),
        (["trials", "add", "--count", "-5", "--note", "undo"], "must be from 1"),
        (["demo", "--direct"], "a folder of its own"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_workspace_as_it_was(lab, miner, arguments, message):
    lab.run()
    before = files_in(lab.home)
    code, _, errors = miner(*(lab.path if word == "STUDY" else word for word in arguments))
    assert (code, errors.count("error:")) == (2, 1)
    assert message in errors
    assert files_in(lab.home) == before


def test_one_bad_date_among_thousands_is_named(lab, miner):
    lines = (lab.folder / "x.csv").read_text().splitlines()
    lines[4320] = "2016-02-30,1"
    (lab.folder / "x.csv").write_text("\n".join(lines))
    code, _, errors = miner("run", lab.path, "--direct")
    assert code == 2
    assert all(words in errors for words in ("x.csv", "4321", "2016-02-30"))
    assert not lab.home.exists()


def test_a_users_text_stays_text_in_the_terminal(lab, miner):
    name = "[bold]=1+1\x1b[2J:smile:"
    lab.study["series"][name] = lab.study["series"].pop("x")
    _, out, progress = miner("run", lab.path, "--direct")
    assert "[bold]=1+1\\x1b[2J:smile: level → y" in out
    assert "\x1b" not in out + progress


def test_the_demo_finds_its_edge_and_catches_its_trap_in_a_workspace_of_its_own(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MINER_HOME", str(tmp_path / "real-work"))
    code, out, _ = cli("demo", "--direct")
    assert code == 0
    lines = out.splitlines()
    assert any(line.startswith("robust") and "synthetic_signal" in line for line in lines)
    assert any(line.startswith("robust") and "synthetic_basket" in line for line in lines)
    assert any(line.startswith("weak") and "synthetic_trap" in line for line in lines)
    assert not (tmp_path / "real-work").exists()
    assert "2 holdout reads" in cli("demo", "--direct")[1]


def test_a_change_of_folder_hands_out_no_fresh_holdout(lab, cli, tmp_path, monkeypatch):
    study = lab.with_edge().path
    for folder in ("here", "there"):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        out = cli("run", study, "--direct")[1]
    assert "1 holdout read" in out
    assert "8 evaluations" in cli("trials")[1]
