"""`miner run` and `miner ingest` through Prefect."""

import sqlite3
from contextlib import closing

import pytest

from flows.server.environment import new_login
from flows.server.starting import started_server
from miner.results.runs import Results
from miner.workspace.home import Workspace
from sources.errors import MinerError
from tests.operations.processes import assert_guarded, environment, eventually, is_alive, started
from tests.operations.receivers import Webhook, add_automation, documented_message, documented_trigger, receiver
from tests.operations.study import (
    ODD_ASSET,
    ODD_SIGNAL,
    assert_same_tables,
    run_directly,
    snapshot,
    write_rival_modules,
    write_study,
)

pytest_plugins = ["tests.operations.fixtures"]

AS_OF = ["--as-of", "2021-01-01"]
STAGES = ["ingest", "register", "features", "cut", "checklist", "holdout", "forward watch", "grade", "publish"]
ARTIFACTS = ("report", "funnel", "findings", "changes", "sources")


def assert_one_message(done, *words):
    status, output, errors = done
    messages = [line for line in errors.splitlines() if line.startswith("error:")]
    assert status == 2 and len(messages) == 1 and "Traceback" not in output + errors, errors
    assert all(word in messages[0] for word in words), messages


def column(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return [value for (value,) in connection.execute(query)]


def test_a_run_needs_no_server_and_its_own_is_closed_to_others(tmp_path, dead_address):
    study, env = write_study(tmp_path), environment(tmp_path, dead_address)
    write_rival_modules(tmp_path)
    half_made = tmp_path / "home/serve/prefect/miner.db"
    half_made.parent.mkdir(parents=True)
    half_made.write_text("left by a first start that was cut short")
    expected = run_directly(study, tmp_path / "direct", AS_OF[1])

    command = ["miner", "run", "study.toml", "--home", "home", *AS_OF]
    with started(command, tmp_path / "log", env=env, cwd=tmp_path) as run:
        with Workspace(tmp_path / "home").writing("a test"):
            run.wait_for("in use by a test")
            (address,), family = run.listening(), run.family()
            assert address.ip == "127.0.0.1"
            assert_guarded(f"http://127.0.0.1:{address.port}")
        assert run.process.wait() == 0, run.output
        assert not any(map(is_alive, family))
    assert half_made.parent.stat().st_mode & 0o777 == 0o700
    assert "Traceback" not in run.output
    results = Results.latest(Workspace(tmp_path / "home"), "small")
    assert_same_tables(results, expected)
    # It is recorded, to its last task, in the database that `miner serve` shows.
    assert set(column(half_made, "select name from task_run where state_type = 'COMPLETED'")) > set(STAGES)
    pages = column(half_made, "select data from artifact")
    assert len(pages) == len(ARTIFACTS) and all(results.hashes["report.html"] in page for page in pages)

    with Workspace(tmp_path / "home").writing("a test"), started(command, run.log, env=env, cwd=tmp_path) as run:
        run.wait_for("in use by a test")
        family = run.family()
        run.press_ctrl_c()
        assert run.process.wait(60) == 130
        assert not any(map(is_alive, family)) and "Traceback" not in run.output
    assert column(half_made, "select state_name from flow_run order by created") == ["Completed", "Crashed"]


def test_a_server_that_cannot_start_is_one_message(tmp_path):
    (tmp_path / "database-made").touch()
    (tmp_path / "miner.db").write_text("no database" * 100)
    with (
        pytest.raises(MinerError, match=r"did not start; see .*server\.log"),
        started_server(tmp_path, tmp_path, new_login(), temporary=True) as server,
    ):
        server.wait_until_ready()
    assert server.process.returncode is not None


def test_each_stage_and_target_is_a_task_and_names_stay_text(serving, through_prefect, tmp_path):
    study = write_study(tmp_path, name="tasks", signal=ODD_SIGNAL + "\x1b[2J", asset=ODD_ASSET)
    assert through_prefect("run", study, "--home", tmp_path / "home", *AS_OF)[0] == 0
    api, run = serving.api, serving.api.run_called("tasks by command")
    expected = sorted([*STAGES, "screen other", f"screen {ODD_ASSET}", f"gauntlet {ODD_ASSET}"])
    eventually(lambda: set(api.tasks(run)) >= set(expected), 60)
    assert api.state(run)["name"] == "Completed"
    assert f"{ODD_SIGNAL}\\x1b[2J: 7,000 new" in api.logs(run) and "\x1b" not in api.logs(run)
    assert set(api.artifacts(run)) == {f"tasks-{name}" for name in ARTIFACTS}
    assert "| 24 | 24 |" in api.artifacts(run)["tasks-funnel"]
    assert "| new | robust |" in api.artifacts(run)["tasks-changes"]
    # A server of the user's own is not known to show this workspace's reports.
    page, folder = api.artifacts(run)["tasks-report"], Results.latest(Workspace(tmp_path / "home"), "tasks").folder
    assert "](/reports" not in page and f"miner report tasks --run {folder.name}" in page.replace("\\", "")


def test_a_replay_or_an_exploring_run_says_so_and_a_replay_alerts_nobody(serving, through_prefect, tmp_path):
    api, study = serving.api, write_study(tmp_path, name="past")
    command = ["run", study, "--home", tmp_path / "home"]
    for options, label, words in (
        (["--no-holdout", *AS_OF], "no holdout, as of 2021-01-01", "no_holdout, as of 2021-01-01"),
        (["--as-of", "2020-06-01"], "replay as of 2020-06-01", "A replay, as of 2020-06-01"),
    ):
        assert through_prefect(*command, *options)[0] == 0
        run = api.run_called("past by command")
        assert api.name(run) == f"past by command, {label}" and words in api.state(run)["message"]
        assert all(words in page.replace("\\", "").splitlines()[0] for page in api.artifacts(run).values())
    assert api.state(run)["name"] == "Replayed"
    assert set(api.artifacts(run)) == {f"past-replay-{name}" for name in ARTIFACTS}

    (tmp_path / "noise.csv").unlink()
    assert_one_message(through_prefect(*command, "--as-of", "2020-06-01"), "noise.csv")
    broken = api.run_called("past by command")
    assert api.name(broken).startswith("past by command, replay as of 2020-06-01: ")
    eventually(lambda: "ReplayFailed" in api.events_of(broken) and "Replayed" in api.events_of(run), 60)
    assert not (api.events_of(run) | api.events_of(broken)) & {"Failed", "Crashed", "Stale"}
    assert {event["payload"]["as_of"][:10] for event in api.grade_events("past")} == {"2021-01-01"}


def test_an_ingest_that_changed_a_value_says_so(serving, through_prefect, tmp_path):
    command, noise = (
        ["ingest", write_study(tmp_path, name="mended"), "--home", tmp_path / "home"],
        tmp_path / "noise.csv",
    )

    def message(*options):
        assert through_prefect(*command, *options)[0] == 0
        return serving.api.state(serving.api.run_called("mended by command"))["message"]

    assert message() == "Ingested 4 series: 28,000 new values."
    for value, options in ((1, []), (2, ["--restate", "noise"])):
        noise.write_text(noise.read_text().rsplit(",", 1)[0] + f",{value}\n")
        assert message(*options) == "Ingested 4 series: 0 new values. 1 stored value changed, in noise."


def test_a_change_of_grade_is_one_event_even_if_no_server_saw_it(serving, through_prefect, tmp_path):
    study = write_study(tmp_path, name="events")
    with receiver(Webhook) as hook:
        trigger = documented_trigger("events")
        add_automation(serving.api, "tell-me", trigger, documented_message(), "webhook", url=hook.url)
        for options in (["--no-holdout"], ["--direct"], [], []):
            assert through_prefect("run", study, "--home", tmp_path / "home", *options)[0] == 0
        (message,) = eventually(lambda: hook.received, 60)
    assert message.startswith("events: signal level → asset") and "went from promising to robust. It passed" in message
    eventually(lambda: len(serving.api.grade_events("events")) >= 2, 60)
    changes = [(each["payload"]["previous"], each["payload"]["grade"]) for each in serving.api.grade_events("events")]
    assert sorted(changes) == [("new", "promising"), ("promising", "robust")]
    assert "No grade changed" in serving.api.artifacts(serving.api.run_called("events by command"))["events-changes"]


@pytest.mark.parametrize("server", ["none", "running"])
def test_bad_input_is_one_message_and_changes_nothing(server, serving, cli, through_prefect, tmp_path):
    study, home = write_study(tmp_path, name="bad"), tmp_path / "home"
    assert cli("ingest", study, "--home", home, "--direct")[0] == 0
    before = snapshot(home)
    with (tmp_path / "noise.csv").open("a") as file:
        file.write("2021-13-45,1.0\n")
    done = (through_prefect if server == "running" else cli)("run", study, "--home", home)
    assert_one_message(done, "noise.csv", "2021-13-45")
    assert "starting Prefect" not in done[2]
    assert snapshot(home) == before
    if server == "running":
        run = serving.api.run_called("bad by command")
        assert serving.api.state(run)["name"] == "Failed"
        assert "noise.csv" in serving.api.logs(run) and "Traceback" not in serving.api.logs(run)


def test_a_wrong_password_or_a_missing_server_is_one_message(through_prefect, tmp_path, dead_address):
    command = ["ingest", write_study(tmp_path), "--home", tmp_path / "home"]
    wrong = through_prefect(*command, PREFECT_API_AUTH_STRING="miner:wrong")
    assert_one_message(wrong, "401", "PREFECT_API_AUTH_STRING")
    assert_one_message(through_prefect(*command, PREFECT_API_URL=f"{dead_address}/api"), "no Prefect server answers")
    assert not (tmp_path / "home").exists()
