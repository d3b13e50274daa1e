"""`miner serve`: its guards, its deployments, and what it does after a stop or a power cut."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import pytest

from flows.service import Service
from miner.results import Results, runs_of
from miner.workspace import Workspace
from tests.operations.processes import Api, assert_guarded, environment, eventually, is_alive, miner, started
from tests.operations.study import ZONE, half_a_day_away, write_study

pytest_plugins = ["tests.operations.fixtures"]


def due_days_ago(days):
    return {"type": "SCHEDULED", "state_details": {"scheduled_time": (datetime.now(UTC) - timedelta(days)).isoformat()}}


def test_it_is_on_loopback_behind_a_private_password(serving):
    assert {address.ip for address in serving.started.listening()} == {"127.0.0.1"}
    assert_guarded(serving.api.address)
    assert (serving.home / "serve/login").stat().st_mode & 0o777 == 0o600
    assert (serving.home / "serve").stat().st_mode & 0o777 == 0o700
    password = serving.api.login.split(":")[1]
    assert password not in serving.started.output and str(serving.home / "serve/login") in serving.started.output
    assert not any(password in " ".join(process.cmdline()) for process in serving.started.family())
    assert serving.api.get("/admin/settings")["server"]["analytics_enabled"] is False


def test_each_study_has_a_night_in_the_given_zone(serving):
    deployments = {each["name"]: each["schedules"] for each in serving.api.post("/deployments/filter")}
    assert set(deployments) == {"old nightly", "Odd one nightly", "mine now", "ingest now"}
    (night,) = deployments["old nightly"]
    assert night["schedule"]["cron"] in serving.started.process.cmdline() and night["schedule"]["timezone"] == ZONE


def test_a_manual_run_takes_only_a_served_study(serving):
    with pytest.raises(httpx.HTTPStatusError, match="409"):
        serving.api.trigger("mine now", study=str(serving.folder / "old/study.toml"))


def test_manual_runs_follow_their_form_and_show_stale_sources(serving):
    api, workspace = serving.api, Workspace(serving.home)
    assert api.ended(api.trigger("ingest now", study="old"))["message"] == "New values: 28,000."
    run = api.trigger("mine now", study="old", as_of="2021-06-01T00:00:00Z", skip_ingest=True, no_holdout=True)
    state = api.ended(run)
    assert (state["type"], state["name"]) == ("COMPLETED", "Stale")
    assert "Stale: signal, noise, asset, other" in state["message"]
    assert "| signal | stale |" in api.artifacts(run)["old-sources"]
    results = Results.latest(workspace, "old")
    assert results.summary["as_of"] == datetime(2021, 6, 1, tzinfo=UTC)
    assert results.findings["holdout"].to_list() == ["unread"]
    assert "ingest" not in eventually(lambda: "publish" in api.tasks(run) and api.tasks(run))


def test_a_command_in_a_served_workspace_shows_in_its_ui(serving):
    assert miner("ingest", "odd/study.toml", "--home", "home", env=serving.env, cwd=serving.folder).returncode == 0
    assert serving.api.state(serving.api.run_called("Odd one by command"))["type"] == "COMPLETED"


def test_status_asks_the_server_for_the_next_run(serving):
    def next_run():
        lines = miner("status", "--home", serving.home, env=serving.env).stdout.splitlines()
        return next((line.split(":  ")[1] for line in lines if "Next run:  2" in line), None)

    due = datetime.strptime(eventually(next_run, 60), "%Y-%m-%d %H:%M UTC").replace(tzinfo=UTC)
    there = due.astimezone(ZoneInfo(ZONE))
    assert f"{there.minute} {there.hour} * * *" in serving.started.process.cmdline()
    assert timedelta(hours=10) < due - datetime.now(UTC) < timedelta(hours=13)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--cron", "61 2 * * *"], "bad minute"),
        (["--cron", "nightly"], "five fields"),
        (["--timezone", "America/New York"], "did you mean 'America/New_York'"),
        (["twin/study.toml"], "both called 'small'"),
        (["--port", "TAKEN"], "pass another --port"),
        (["--home", "SERVED"], "already being served"),
    ],
)
def test_what_cannot_be_served_is_one_message(arguments, message, serving, tmp_path):
    write_study(tmp_path), write_study(tmp_path / "twin")
    actual = {"TAKEN": serving.api.address.rsplit(":", 1)[1], "SERVED": serving.home}
    command = ["serve", "study.toml", "--home", "home", "--port", 0, *(actual.get(word, word) for word in arguments)]
    done = miner(*command, env=serving.env, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr and len(done.stderr.splitlines()) == 1


def test_after_a_power_cut_it_catches_up_once_and_ctrl_c_leaves_no_child(tmp_path, dead_address):
    home, env = tmp_path / "home", environment(tmp_path, dead_address)
    workspace, log = Workspace(home), tmp_path / "log"
    command = ["miner", "serve", write_study(tmp_path), "--home", home, "--port", 0, "--cron", half_a_day_away()]

    with started([*command, write_study(tmp_path / "dropped", name="dropped")], log, env=env) as first:
        api = Api.of(first, home)
        with workspace.writing("a test"):
            cut_short = api.trigger("small nightly")
            eventually(lambda: "in use by a test" in api.logs(cut_short))
            missed = [api.trigger("small nightly", due_days_ago(days)) for days in (3, 2, 1)]
            family = first.family()
            first.process.kill()  # its server and its run must follow
            eventually(lambda: not any(map(is_alive, family)), 60)
    Service(workspace).settle("small", datetime.now(UTC) - timedelta(days=10))

    with started(command, log, env=env) as second:
        login, api = api.login, Api.of(second, home)
        second.wait_for("small: 1 robust edge")
        assert api.login == login and api.deployment("dropped nightly")["paused"]
        assert [api.state(run)["type"] for run in (cut_short, *missed)] == ["CRASHED", *["CANCELLED"] * 3]
        # A machine that slept through some nights wakes to a backlog with no restart.
        assert api.ended(api.trigger("small nightly", due_days_ago(1)))["name"] == "Skipped"
        assert len(runs_of(workspace, "small")) == 1

        (tmp_path / "noise.csv").unlink()
        assert api.ended(api.trigger("small nightly"))["type"] == "FAILED"
        assert "noise.csv" in miner("status", "--home", home, env=env).stdout.split("Trouble:")[1]

        with workspace.writing("a test"):
            under_way = api.trigger("mine now")
            eventually(lambda: "in use by a test" in api.logs(under_way))
            family = second.family()
            second.press_ctrl_c()
            assert second.process.wait(120) == 0
        eventually(lambda: not any(map(is_alive, family)), 5)
        assert "Traceback" not in second.output, second.output
    assert "not running this study" in miner("status", "--home", home, env=env).stdout
