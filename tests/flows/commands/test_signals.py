"""`miner signals`."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from typer.testing import CliRunner

from flows.cli import app
from grid.study import load_study
from miner.ingestion import ingest
from miner.pipeline import mine
from miner.workspace.home import Workspace
from sources.errors import InputError
from tests.operations.study import run_night, write_current_study, write_study


def signals(workspace, *study):
    return CliRunner().invoke(app, ["signals", *study, "--home", str(workspace.path)], catch_exceptions=False).output


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


def test_a_live_signal_says_what_to_do_and_by_when(tmp_path, workspace, monkeypatch):
    path = write_current_study(tmp_path, asset="[red]x")
    ingest(study := load_study(path), workspace)
    results = mine(study, workspace)
    signal = results.table("signals").row(0, named=True)
    assert timedelta(0) < signal["act_by"] - datetime.now(UTC) <= timedelta(days=1)
    heading, _, line, rule = signals(workspace).splitlines()
    assert rule.startswith(f"  {signal['finding_id']}: Long [red]x for ")
    assert heading.endswith("1 live signal") and signals(workspace, str(path)) == signals(workspace, "small")
    assert line.split()[:4] == [signal["finding_id"], "[red]x", signal["side"], f"{signal['size']:.3g}"]
    assert f"{signal['act_by']:%Y-%m-%d} 16:00" in line and line.endswith("hours")

    bet = results.table("signals").with_columns(worst_odds=1.91)
    gone = bet.with_columns(instrument=pl.lit("played"), act_by=pl.col("act_by") - timedelta(days=2))
    tables = {
        "run": results.table("run"),
        "findings": results.findings.with_columns(tilt=True),
        "signals": pl.concat([gone, bet]),
    }
    monkeypatch.setattr(type(results), "table", lambda self, name: tables[name])
    shown = signals(workspace)
    assert "worst odds" in shown and "1.91" in shown and "played" not in shown
    assert f"{signal['side']} (a tilt)" in shown


def test_a_signal_whose_time_has_passed_is_not_shown(tmp_path, workspace):
    given = run_night(write_study(tmp_path), workspace).table("signals")
    shown = signals(workspace)
    assert "0 live signals" in shown and "the time to act has passed" in shown
    assert given["side"].item() not in shown


def test_a_stale_input_gives_no_signal(tmp_path, workspace):
    stopped = (write_study(tmp_path).parent / "signal.csv").read_bytes()
    study = write_study(tmp_path, night=60)
    (tmp_path / "signal.csv").write_bytes(stopped)
    results = run_night(study, workspace, night=60)
    assert results.summary["robust_edges"] == 1 and results.table("signals").is_empty()
    assert "an input is stale" in signals(workspace)


def test_only_a_robust_finding_gives_one(tmp_path, workspace):
    with pytest.raises(InputError, match="no study has results"):
        signals(workspace)
    assert run_night(write_study(tmp_path), workspace, holdout=False).table("signals").is_empty()
    assert "no robust edge" in signals(workspace)
