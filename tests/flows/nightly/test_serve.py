"""`miner serve`: its guards, its deployments, and what it does after a stop or a power cut."""

import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import pytest

from flows.server.serve_folder import ServeFolder
from grid.study import load_study
from miner.ingestion import ingest
from miner.results.runs import Results, runs_of, studies_in
from miner.workspace.home import Workspace
from tests.operations.processes import Api, assert_guarded, environment, eventually, is_alive, miner, started
from tests.operations.receivers import Webhook, add_automation, receiver
from tests.operations.study import ZONE, evening_of, half_a_day_away, write_study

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


def test_manual_runs_follow_their_form_and_show_stale_sources(serving, tmp_path):
    api, workspace = serving.api, Workspace(serving.home)
    ingest(
        load_study(write_study(tmp_path, name="old", night=-1)), workspace, now=evening_of(-1)
    )  # it was current once
    assert api.ended(api.trigger("ingest now", study="old"))["message"] == "Ingested 4 series: 4 new values."
    run = api.trigger("mine now", study="old", as_of="20210601", skip_ingest=True, no_holdout=True)
    state = api.ended(run)
    assert (state["type"], state["name"]) == ("COMPLETED", "Stale")
    assert "Stale: signal, noise, asset, other" in state["message"]
    assert "| signal | stale |" in api.artifacts(run)["old-sources"]
    results = Results.latest(workspace, "old")
    assert results.summary["as_of"] == datetime(2021, 6, 1, tzinfo=UTC)
    assert results.findings["holdout"].to_list() == ["unread"]
    assert "ingest" not in eventually(lambda: "publish" in api.tasks(run) and api.tasks(run))


def test_a_bad_parameter_is_explained_in_the_name_and_alerts_nobody(serving):
    """The page that opens on a new run keeps its name up to date, and does not load the log of a quick failure."""
    api = serving.api
    path = f"/deployments/{api.deployment('mine now')['id']}/create_flow_run"
    run = api.post(path, name="{mine} · today", parameters={"study": "old", "as_of": "yesterday"})["id"]
    state = api.ended(run)
    assert (state["type"], state["name"]) == ("FAILED", "Refused")
    assert state["message"].startswith("as_of 'yesterday' is no time; write it as")
    assert api.name(run) == f"{{mine}} · today · {state['message']}"


def test_a_request_to_start_a_run_waits_for_another_writer(serving):
    """With Prefect's own transactions, SQLite refuses it at once, and the answer is 503."""
    database = serving.home / "serve/prefect/miner.db"
    with closing(sqlite3.connect(database, isolation_level=None, check_same_thread=False, timeout=60)) as writer:
        writer.execute("begin immediate")
        done = threading.Timer(0.5, writer.commit)
        done.start()
        run = serving.api.trigger("ingest now", due_days_ago(-1))
        done.join()
    assert serving.api.state(run)["type"] == "SCHEDULED"


def test_a_cancel_that_comes_too_late_is_undone(serving):
    api = serving.api
    run = api.trigger("ingest now", {"type": "COMPLETED", "name": "Stale", "message": "Published."})
    api.cancel(run)
    state = api.ended(run)
    assert (state["type"], state["name"], state["message"]) == ("COMPLETED", "Stale", "Published.")


def test_a_pause_drops_the_night_that_was_waiting_and_none_is_owed_for_it(serving):
    api, serve_folder = serving.api, ServeFolder(Workspace(serving.home))
    path = f"/deployments/{api.deployment('old nightly')['id']}/create_flow_run"
    with Workspace(serving.home).writing("a test"):
        ahead = api.trigger("ingest now", study="Odd one")
        eventually(lambda: "in use by a test" in api.logs(ahead))
        waiting = api.post(path, tags=["catch-up"])["id"]
        api.switch_schedule("old nightly", active=False)
        assert api.ended(waiting)["type"] == "CANCELLED" and serve_folder.settled("old") is None
    api.ended(ahead)
    resumed = datetime.now(UTC)
    api.switch_schedule("old nightly", active=True)
    assert eventually(lambda: serve_folder.settled("old")) > resumed - timedelta(seconds=1)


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
def test_what_cannot_be_served_is_one_message(arguments, message, serving, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path), write_study(tmp_path / "twin")
    actual = {"TAKEN": serving.api.address.rsplit(":", 1)[1], "SERVED": serving.home}
    command = ["serve", "study.toml", "--home", "home", "--port", 0, *(actual.get(word, word) for word in arguments)]
    status, _, errors = cli(*command)
    assert status == 2 and message in errors and len(errors.splitlines()) == 1


@pytest.fixture
def crash_notices():
    with receiver(Webhook) as hook:
        yield hook


def test_restarts_do_only_what_was_asked_and_ctrl_c_leaves_no_child(tmp_path, dead_address, crash_notices):
    """One story, since each start of a server takes seconds."""
    home, env = tmp_path / "home", environment(tmp_path, dead_address, PREFECT_SERVER_UI_ENABLED="false")
    workspace, log = Workspace(home), tmp_path / "log"
    others = {name: write_study(tmp_path / name, name=name) for name in ("off", "held", "dropped", "both")}
    options = ["--home", home, "--port", 0, "--cron", half_a_day_away()]
    command = ["miner", "serve", write_study(tmp_path), others["off"], others["held"], *options]
    with_all_studies = [*command, others["dropped"], others["both"]]

    with started(with_all_studies, log, env=env) as first:
        api = Api.of(first, home)
        crashes = {"type": "event", "posture": "Reactive", "expect": ["prefect.flow-run.Crashed"], "threshold": 1}
        add_automation(api, "crashes", crashes, "{{ flow_run.id }}", "webhook", url=crash_notices.url)
        api.switch_schedule("off nightly", active=False)
        api.switch_schedule("both nightly", active=False)
        api.patch(f"/deployments/{api.deployment('held nightly')['id']}", paused=True)
        api.patch(f"/deployments/{api.deployment('mine now')['id']}", parameters={"study": "off", "no_holdout": True})
        api.patch(f"/deployments/{api.deployment('ingest now')['id']}", parameters={"study": "dropped"})
        published, stopping = (api.trigger("mine now", {"type": state}) for state in ("COMPLETED", "RUNNING"))
        with workspace.writing("a test"):
            cut_short = api.trigger("small nightly")
            eventually(lambda: "in use by a test" in api.logs(cut_short))
            missed = [api.trigger("small nightly", due_days_ago(days)) for days in (3, 2, 1)]
            missed.append(api.trigger("off nightly", due_days_ago(1)))
            queued = api.trigger("ingest now", study="off")
            for name, flow in (("small nightly", "nightly"), ("ingest now", "ingest")):  # as 0.1.0 left them
                api.patch(f"/deployments/{api.deployment(name)['id']}", entrypoint=f"flows.served.{flow}")
            family = first.family()
            first.process.suspend()  # so that these cancels are left for the next start
            api.cancel(published), api.cancel(stopping)
            first.process.kill()  # its server and its run must follow
            eventually(lambda: not any(map(is_alive, family)), 60)
    for name in ("small", *others):
        ServeFolder(workspace).settle(name, datetime.now(UTC) - timedelta(days=10))

    with started(command, log, env=env) as second:
        login, api = api.login, Api.of(second, home)
        second.wait_for("small: 1 robust edge")
        assert api.login == login
        assert api.name(api.run_called("small nightly")) == "small nightly"
        assert api.ended(queued)["type"] == "COMPLETED"
        assert [api.state(run)["type"] for run in (cut_short, *missed)] == ["CRASHED", *["CANCELLED"] * 4]
        assert [api.state(run)["type"] for run in (published, stopping)] == ["COMPLETED", "CANCELLED"]
        assert eventually(lambda: crash_notices.received, 60) == [cut_short]

        assert ", of small\nPaused:    off, held;" in second.output and second.output.count("catching up") == 1
        assert not api.is_scheduled("off nightly") and api.deployment("held nightly")["paused"]
        assert not api.is_scheduled("dropped nightly") and api.deployment("dropped nightly")["paused"]
        assert api.deployment("mine now")["parameters"] == {"study": "off", "no_holdout": True}
        assert "ingest now: dropped is not served, so the form now starts with small" in second.output

        # A machine that slept through some nights wakes to a backlog with no restart.
        assert api.ended(api.trigger("small nightly", due_days_ago(1)))["name"] == "Skipped"
        assert len(runs_of(workspace, "small")) == 1 and studies_in(workspace) == ["small"]

        (tmp_path / "noise.csv").unlink()
        assert api.ended(api.trigger("small nightly"))["type"] == "FAILED"
        status = miner("status", "--home", home, env=env).stdout
        assert "noise.csv" in status.split("Trouble:")[1] and status.count("Next run:  paused") == 2

        with workspace.writing("a test"):
            under_way = api.trigger("mine now")
            eventually(lambda: "in use by a test" in api.logs(under_way))
            family = second.family()
            second.press_ctrl_c()
            assert second.process.wait(120) == 0
        eventually(lambda: not any(map(is_alive, family)), 5)
        assert "Traceback" not in second.output, second.output
    assert "not running this study" in miner("status", "--home", home, env=env).stdout

    # A study that comes back resumes unless the user had paused it, and is owed none of the nights between.
    with started(with_all_studies, log, env=env) as third:
        api = Api.of(third, home)
        assert ", of small, dropped\nPaused:    off, held, both;" in third.output and "catching up" not in third.output
        assert api.is_scheduled("dropped nightly") and not api.deployment("dropped nightly")["paused"]
