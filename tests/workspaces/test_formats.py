"""A workspace written by any release opens, whole, in this one."""

import tarfile
from pathlib import Path

import pytest

from miner.results.runs import Results, studies_in
from miner.workspace.home import Workspace
from miner.workspace.marker import FORMAT
from miner.workspace.trials import count_trials

FIXTURES = sorted(Path(__file__).parent.glob("format-*.tar.xz"))
KEPT = ["finding_id", "spec_id", "grade", "dev_t", "holdout", "holdout_t", "holdout_q", "holdout_read_at"]


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_it_opens_and_runs_again_with_nothing_spent_twice(fixture, tmp_path, cli, monkeypatch):
    with tarfile.open(fixture) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setenv("MINER_HOME", str(tmp_path / "home"))
    workspace = Workspace(tmp_path / "home")
    before = count_trials(workspace.ledger)
    assert (before.reads, before.manual, studies_in(workspace)) == (3, 5, ["games", "panel", "prices"])
    for command in ("verify", "status", "findings", "signals", "book", "holdout list", "trials", "data list"):
        assert cli(*command.split())[0] == 0, command

    for name in studies_in(workspace):
        study, then = tmp_path / name / "study.toml", Results.latest(workspace, name)
        finding = then.findings.row(0, named=True)
        assert cli("explain", name, finding["finding_id"])[0] == cli("rows", study, finding["spec_id"])[0] == 0
        assert cli("run", study, "--direct")[0] == 0
        now = Results.latest(workspace, name)
        assert now.findings.select(KEPT).equals(then.findings.select(KEPT))
        assert now.specs["spec_id"].equals(then.specs["spec_id"])
        assert now.specs["rho"].to_list() == pytest.approx(then.specs["rho"].to_list(), abs=1e-9)
    after = count_trials(workspace.ledger)
    assert (after.reads, after.for_luck_bar) == (before.reads, before.for_luck_bar)
    assert cli("verify")[0] == 0
    assert workspace.marker().format == FORMAT


def test_a_false_robust_of_the_release_falls_with_its_cause(tmp_path, cli):
    """Release 0.1.0 wrote this workspace. Its one series is its synthetic target's own price, dated a day early."""
    with tarfile.open(Path(__file__).with_name("misled-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    workspace = Workspace(tmp_path / "home")
    then = Results.latest(workspace, "lab").findings
    assert cli("run", tmp_path / "study.toml", "--direct", "--home", workspace.path)[0] == 0
    now = Results.latest(workspace, "lab").findings
    assert (then["grade"].item(), now["grade"].item()) == ("robust", "failed")
    assert "It fails foresight" in now["reason"].item()
    assert now.select(KEPT).drop("grade").equals(then.select(KEPT).drop("grade"))
    assert count_trials(workspace.ledger).reads == 1
