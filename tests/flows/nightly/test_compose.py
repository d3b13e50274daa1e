"""The compose file, as Compose reads it; and its commands and variables, run as plain processes on loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from miner.results.runs import Results
from miner.workspace.home import Workspace
from tests.operations.processes import PROGRAMS, Api, assert_guarded, environment, eventually, started
from tests.operations.study import write_current_study

ROOT = Path(__file__).parents[3]
INITDB = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
PASSWORD = "a p@ss/word:#%"

pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on PATH")


def compose_config(**variables):
    command = ["docker-compose", "--env-file", os.devnull, "--profile", "dask", "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)


def test_it_needs_a_password():
    for variables in ({}, {"MINER_PASSWORD": ""}):
        done = compose_config(**variables)
        assert done.returncode and "set MINER_PASSWORD" in done.stderr


def test_it_publishes_one_loopback_port_and_runs_nothing_as_root():
    services = json.loads(compose_config(MINER_PASSWORD=PASSWORD).stdout)["services"]
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])]
    assert published == [("server", "127.0.0.1")]
    (seen,) = services["server"]["volumes"]
    assert (seen["source"], seen["target"], seen["read_only"]) == ("workspace", "/workspace", True)
    assert services["runner"]["command"] == ["miner", "serve", "public", "--cron", "30 6 * * *", "--timezone", "UTC"]
    assert {name for name, each in services.items() if "profiles" in each} == {"scheduler", "worker"}
    dockerfile = (ROOT / "Dockerfile").read_text()
    assert re.findall(r"^USER (\w+)", dockerfile, re.MULTILINE) == ["miner"]
    assert all(each.get("user") == "postgres" or each["build"]["context"] == str(ROOT) for each in services.values())
    for line in re.findall(r"^COPY (.*) \S+$", dockerfile, re.MULTILINE):
        for name in line.split():
            assert (ROOT / name).exists() and f"!{name}" in (ROOT / ".dockerignore").read_text().split()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        return str(reserved.getsockname()[1])


@contextmanager
def postgres(settings, port, log):
    """What the official image does with these variables. PostgreSQL refuses to run as root."""
    how = {"user": "nobody"} if os.geteuid() == 0 else {}
    programs, user = Path(INITDB).parent, settings["POSTGRES_USER"]
    with tempfile.TemporaryDirectory() as folder:
        if how:
            shutil.chown(folder, "nobody")
        Path(folder, "password").write_text(settings["POSTGRES_PASSWORD"])
        command = [INITDB, "-D", "data", "-U", user, "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, **how)
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with started(command, log, cwd=folder, **how) as database:
            database.wait_for("ready to accept connections")

            def ask(query, name=settings["POSTGRES_DB"]):
                command = [programs / "psql", "-h", "127.0.0.1", "-p", port, "-U", user, "-Atc", query, name]
                return subprocess.check_output(command, env={"PGPASSWORD": settings["POSTGRES_PASSWORD"]}, text=True)

            ask(f"create database {settings['POSTGRES_DB']}", "postgres")
            yield database, ask
            database.press_ctrl_c()
            database.process.wait()


@pytest.mark.skipif(not INITDB, reason="PostgreSQL is not installed")
def test_its_commands_work_as_plain_processes(tmp_path, dead_address):
    ports, home = {port: free_port() for port in ("5432", "4200", "8786")}, tmp_path / "workspace"
    write_current_study(tmp_path)
    variables = {"MINER_PASSWORD": PASSWORD, "MINER_STUDIES": "study.toml", "MINER_DASK": "1"}
    services = json.loads(compose_config(**variables).stdout)["services"]

    def here(text):
        """Containers' hosts, ports and folders become loopback, free ports and scratch folders."""
        text = re.sub(r"0\.0\.0\.0|^database$|(?<=//)(server|scheduler)", "127.0.0.1", text)
        text = re.sub(r"^/(workspace|home/miner)", lambda found: f"{tmp_path}{found[0]}", text)
        return re.sub("|".join(ports), lambda found: ports[found[0]], text) if str(tmp_path) not in text else text

    def env_of(name):
        given = {key: here(value) for key, value in services[name]["environment"].items() if value is not None}
        path = os.pathsep.join([str(PROGRAMS), str(Path(INITDB).parent), os.environ["PATH"]])
        return environment(tmp_path, dead_address, PATH=path, PREFECT_HOME=str(tmp_path / name), **given)

    def is_healthy(name):
        kind, *check = map(here, services[name]["healthcheck"]["test"])
        command = check if kind == "CMD" else ["sh", "-c", *check]
        return subprocess.run(command, env=env_of(name), capture_output=True, check=False).returncode == 0

    with ExitStack() as stack:
        settings = services["database"]["environment"]
        database, ask = stack.enter_context(postgres(settings, ports["5432"], tmp_path / "db.log"))
        running = {"database": database}
        assert is_healthy("database") and not is_healthy("server") and not is_healthy("runner")
        for name in ("server", "scheduler", "worker", "runner"):
            for needed in services[name].get("depends_on", []):
                eventually(running[needed].listening)  # far cheaper to ask
                eventually(lambda needed=needed: is_healthy(needed))
            command, log = [*map(here, services[name]["command"])], tmp_path / f"{name}.log"
            # Dask listens on every interface unless it is given a host.
            assert name == "runner" or "--host 127.0.0.1" in " ".join(command)
            running[name] = stack.enter_context(started(command, log, env=env_of(name), cwd=tmp_path))
        running["runner"].wait_for("Serving.")
        api = Api(f"http://127.0.0.1:{ports['4200']}", f"miner:{PASSWORD}")
        assert_guarded(api.address)
        run = api.trigger("small nightly")
        assert api.ended(run)["name"] == "Completed", running["runner"].output
        results = Results.latest(Workspace(home), "small")
        assert results.summary["robust"] == 1
        assert api.fetch(api.report_link(run)).content == results.file("report.html").read_bytes()
        assert ask("select count(*) from flow_run where state_type = 'COMPLETED'").strip() == "1"
        eventually(lambda: is_healthy("runner"), 60)
        assert {address.ip for each in running.values() for address in each.listening()} == {"127.0.0.1"}
        running["runner"].process.terminate()
        assert running["runner"].process.wait(60) == 0
