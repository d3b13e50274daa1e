"""Running `miner` as a user does, and seeing what it leaves running."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from flows.server.environment import NO_REPORTING

PROGRAMS = Path(sys.executable).parent
PATIENCE_SECONDS = 240
BRISK = {
    "PREFECT_LOGGING_TO_API_BATCH_INTERVAL": "0.1",
    "PREFECT_RUNNER_POLL_FREQUENCY": "1",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.2",
}


def environment(folder, dead_address, **more):
    """Private user folders, no real source, and no setting of the person who runs the tests."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "MINER_"))}
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)
    folders = {"XDG_CONFIG_HOME": str(folder / "config"), "XDG_DATA_HOME": str(folder / "data")}
    sources = {"MINER_URL_ALL": dead_address, "MINER_HTTP_PACE": "0", "no_proxy": "127.0.0.1,localhost"}
    # One for all the tests, so that Prefect makes its blank database once.
    shared = {"PREFECT_HOME": os.environ.get("PREFECT_HOME", str(folder / "prefect")), "PYTHONUNBUFFERED": "1"}
    return inherited | NO_REPORTING | BRISK | folders | sources | shared | more


def miner(*arguments, **how):
    command = [PROGRAMS / "miner", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False, **how)


def eventually(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@dataclass
class Started:
    process: psutil.Popen
    log: Path

    @property
    def output(self):
        return self.log.read_text("utf-8")

    def wait_for(self, text):
        eventually(lambda: text in self.output or self.process.poll() is not None)
        assert text in self.output, self.output

    def family(self):
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def listening(self):
        addresses = set()
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                addresses |= {each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN}
        return addresses

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def cut_the_power(self):
        family = self.family()
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: not any(map(is_alive, family)))


@contextmanager
def started(command, log, **how):
    with log.open("wb") as file:
        process = psutil.Popen(
            [PROGRAMS / command[0], *map(str, command[1:])],
            stdout=file,
            stderr=file,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ignored, if the tests run as a job
            **how,
        )
    running = Started(process, log)
    try:
        yield running
    finally:
        running.cut_the_power()
        process.wait()


class Api:
    """Prefect's REST interface, as someone who has the password."""

    def __init__(self, address, login):
        self.address, self.login = address, login
        self._client = httpx.Client(base_url=f"{address}/api", auth=tuple(login.split(":", 1)), timeout=60)
        token = self.get("/csrf-token?client=tests")["token"]
        self._client.headers.update({"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": "tests"})

    @classmethod
    def of(cls, serving, home):
        serving.wait_for("Serving.")
        address = next(line.split()[1] for line in serving.output.splitlines() if line.startswith("UI:"))
        return cls(address, (home / "serve/login").read_text().strip())

    @property
    def variables(self):
        return {"PREFECT_API_URL": f"{self.address}/api", "PREFECT_API_AUTH_STRING": self.login}

    def get(self, path):
        return self._answer("GET", path)

    def post(self, path, **body):
        return self._answer("POST", path, json=body)

    def patch(self, path, **body):
        return self._answer("PATCH", path, json=body)

    def _answer(self, method, path, **content):
        reply = self._client.request(method, path, **content).raise_for_status()
        return reply.json() if reply.content else None

    def deployment(self, name):
        return next(each for each in self.post("/deployments/filter") if each["name"].startswith(name))

    def trigger(self, name, state=None, **parameters):
        path = f"/deployments/{self.deployment(name)['id']}/create_flow_run"
        return self.post(path, parameters=parameters, state=state or {"type": "SCHEDULED"})["id"]

    def switch_schedule(self, name, active):
        deployment = self.deployment(name)
        self.patch(f"/deployments/{deployment['id']}/schedules/{deployment['schedules'][0]['id']}", active=active)

    def is_scheduled(self, name):
        return any(schedule["active"] for schedule in self.deployment(name)["schedules"])

    def cancel(self, run):
        """As the UI does it, whatever state the run is in."""
        self.post(f"/flow_runs/{run}/set_state", state={"type": "CANCELLING", "name": "Cancelling"}, force=True)

    def state(self, run):
        return self.get(f"/flow_runs/{run}")["state"]

    def ended(self, run):
        eventually(lambda: self.state(run)["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED"))
        return self.state(run)

    def name(self, run):
        return self.get(f"/flow_runs/{run}")["name"]

    def run_called(self, name):
        """The latest that has these words in its name."""
        return self.post("/flow_runs/filter", flow_runs={"name": {"like_": name}}, sort="START_TIME_DESC")[0]["id"]

    def tasks(self, run):
        tasks = self.post("/task_runs/filter", flow_runs={"id": {"any_": [run]}})
        return sorted(task["name"] for task in tasks if task["state_type"] == "COMPLETED")

    def logs(self, run):
        return "\n".join(log["message"] for log in self.post("/logs/filter", logs={"flow_run_id": {"any_": [run]}}))

    def artifacts(self, run):
        found = self.post("/artifacts/filter", artifacts={"flow_run_id": {"any_": [run]}})
        return {artifact["key"]: artifact["data"] for artifact in found}

    def events_of(self, run):
        wanted = {"resource": {"id": [f"prefect.flow-run.{run}"]}}
        events = self.post("/events/filter", filter=wanted)["events"]
        return {event["event"].removeprefix("prefect.flow-run.") for event in events}

    def report_link(self, run):
        (link,) = {re.search(r"\]\((/reports/.*?)\)", page)[1] for page in self.artifacts(run).values()}
        return link

    def fetch(self, link):
        """What a browser that is logged in gets for it."""
        ticket = self._client.get("/reports/ticket").raise_for_status().text
        return httpx.get(f"{self.address}{link}?ticket={ticket}", timeout=60)

    def grade_events(self, study):
        wanted = {"event": {"name": ["miner.grade.changed"]}, "resource": {"labels": {"miner.study": study}}}
        return self.post("/events/filter", filter=wanted)["events"]


def assert_guarded(address):
    """What a web page, or another user of this machine, can do without the password."""
    assert httpx.get(f"{address}/api/health", timeout=PATIENCE_SECONDS).status_code == 200
    assert httpx.get(f"{address}/api/admin/settings").status_code == 401
    assert httpx.get(f"{address}/api/reports/ticket").status_code == 401
    assert httpx.get(f"{address}/api/csrf-token?client=page").status_code == 401
    assert httpx.post(f"{address}/api/flows/", json={"name": "theirs"}).status_code == 403
    asking = {"Origin": "http://page.invalid", "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in httpx.options(f"{address}/api/flows/", headers=asking).headers
