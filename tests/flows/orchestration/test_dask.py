"""The same tables from a real Dask cluster on loopback."""

import json
import signal
from contextlib import ExitStack
from importlib.util import find_spec
from unittest import mock

import pytest
import typer
from typer.testing import CliRunner

from flows.commands.run import Dask, WithOptionalDaskAddress
from miner.results.runs import Results
from miner.workspace.home import Workspace
from tests.operations.processes import eventually, is_alive, started
from tests.operations.study import assert_same_tables, run_directly, write_study

pytest_plugins = ["tests.operations.fixtures"]
pytestmark = pytest.mark.skipif(not find_spec("prefect_dask"), reason="the dask extra is not installed")

AS_OF = ["--as-of", "2021-01-01"]
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SABOTEUR = """
import os, signal
from distributed import WorkerPlugin

class DieOnce(WorkerPlugin):
    def transition(self, key, start, finish, **_):
        if finish == "executing":
            print("took a task", flush=True)
            try:
                os.unlink("kill-a-worker")
            except FileNotFoundError:
                return
            os.kill(os.getpid(), signal.SIGKILL)

async def dask_setup(worker):
    await worker.plugin_add(DieOnce())
"""


@pytest.fixture(scope="module")
def direct(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    study = write_study(folder, name="spread")
    return study, run_directly(study, folder / "home", AS_OF[1])


def test_two_workers_give_the_same_tables_even_if_one_is_killed(serving, through_prefect, direct, tmp_path):
    (study, expected), how = direct, {"env": serving.env, "cwd": tmp_path}
    (tmp_path / "saboteur.py").write_text(SABOTEUR)

    def run_in(home):
        status, _, errors = through_prefect("run", study, "--home", tmp_path / home, "--dask", address, *AS_OF)
        assert status == 0, errors
        assert_same_tables(Results.latest(Workspace(tmp_path / home), "spread"), expected)

    with ExitStack() as stack:
        command = ["dask", "scheduler", "--port", 0, "--scheduler-file", "scheduler.json", *ON_LOOPBACK]
        stack.enter_context(started(command, tmp_path / "scheduler.log", **how))
        written = tmp_path / "scheduler.json"
        address = json.loads(eventually(lambda: written.exists() and written.read_text()))["address"]
        command = ["dask", "worker", address, "--no-nanny", "--nthreads", 1, "--preload", "saboteur.py", *ON_LOOPBACK]
        workers = [stack.enter_context(started(command, tmp_path / f"{name}.log", **how)) for name in "ab"]
        for worker in workers:
            worker.wait_for("Registered to")

        run_in("whole")
        assert sum(worker.output.count("took a task") for worker in workers) >= 3
        (tmp_path / "kill-a-worker").touch()
        run_in("maimed")
        assert {worker.process.poll() for worker in workers} == {None, -signal.SIGKILL}

        with mock.patch("flows.orchestration.runner.code_digest", lambda: "of other code"):
            status, _, errors = through_prefect("run", study, "--home", tmp_path / "mixed", "--dask", address)
        assert status == 2 and "a worker has another version" in errors


def test_a_local_cluster_stays_on_loopback_and_leaves_no_child(serving, direct, tmp_path):
    (study, expected), home = direct, tmp_path / "home"
    env = serving.env | serving.api.variables | {"MINER_THREADS": "1"}
    with started(["miner", "run", "--dask", study, "--home", home, *AS_OF], tmp_path / "log", env=env) as run:
        with Workspace(home).writing("a test"):
            run.wait_for("in use by a test")
            family = run.family()
            assert {address.ip for address in run.listening()} == {"127.0.0.1"}
        assert run.process.wait() == 0 and "Traceback" not in run.output, run.output
        eventually(lambda: not any(map(is_alive, family)), 5)
    assert_same_tables(Results.latest(Workspace(home), "spread"), expected)


def test_a_missing_scheduler_is_one_message_and_spends_no_trial(through_prefect, direct, tmp_path, dead_address):
    import dask

    command = ["run", direct[0], "--home", tmp_path / "home", "--dask", dead_address.replace("http", "tcp")]
    with dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        status, _, errors = through_prefect(*command)
    assert status == 2 and "found no scheduler" in errors and "Traceback" not in errors
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("words", "understood"),
    [
        ("a.toml", "a.toml None"),
        ("a.toml --dask", "a.toml local"),
        ("--dask a.toml", "a.toml local"),
        ("--dask tcp://host:1 a.toml", "a.toml tcp://host:1"),
        ("a.toml --dask host:1", "a.toml host:1"),
    ],
)
def test_the_address_is_optional(words, understood):
    app = typer.Typer()

    @app.command(cls=WithOptionalDaskAddress)
    def run(study: str, dask: Dask = None):
        print(study, dask)

    assert CliRunner().invoke(app, words.split()).output.strip() == understood
