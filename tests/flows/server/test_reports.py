"""What a real server gives out under /reports, and to whom."""

from http.client import HTTPConnection
from urllib.parse import quote

import httpx
import pytest

from flows.server.reports import REPORT, report_address
from miner.workspace.home import Workspace
from tests.operations.study import run_night, write_study

pytest_plugins = ["tests.operations.fixtures"]

STUDY = "shown"


@pytest.fixture(scope="module")
def runs(serving, tmp_path_factory):
    """Three nights, of which the first has lost its report."""
    folder, workspace = tmp_path_factory.mktemp("shown"), Workspace(serving.home)
    return [
        run_night(write_study(folder, name=STUDY, night=night), workspace, night, holdout=False, keep_runs=2)
        for night in range(3)
    ]


def link_to(results, name=REPORT):
    return report_address(STUDY, results.hashes[name])


def ticket(api, login):
    return httpx.get(f"{api.address}/api/reports/ticket", auth=tuple(login.split(":")))


def test_each_run_has_its_own_report_in_a_sandbox(serving, runs):
    for results in runs[1:]:
        reply = serving.api.fetch(link_to(results))
        assert reply.content == results.file(REPORT).read_bytes()
        policy = reply.headers["Content-Security-Policy"]
        assert policy.startswith("sandbox ") and "allow-same-origin" not in policy


def test_it_takes_the_password_and_a_ticket_is_good_once(serving, runs):
    api, page = serving.api, f"{serving.api.address}{link_to(runs[-1])}"
    assert ticket(api, "miner:wrong").status_code == 401
    good = ticket(api, api.login).text
    assert httpx.get(f"{page}?ticket={good}").status_code == 200
    for query in ("", "?ticket=", "?ticket=wrong", f"?ticket={good}"):
        reply = httpx.get(page + query)
        assert reply.status_code == 401 and STUDY not in reply.text


def test_a_pruned_report_says_where_its_findings_are(serving, runs):
    reply = serving.api.fetch(link_to(runs[0]))
    assert reply.status_code == 410 and f"miner findings --run {runs[0].folder.name}" in reply.text


def test_nothing_else_of_the_workspace_can_be_fetched(serving, runs):
    api, results = serving.api, runs[-1]
    paths = [
        link_to(results, "findings.parquet"),
        f"/reports/other/{results.hashes[REPORT]}",
        f"/reports/{STUDY}/runs/{results.folder.name}/findings.parquet",
        f"/reports/{STUDY}/latest",
        "/reports/../serve/login",
        "/reports/../workspace.json",
        "/reports/%2e%2e/workspace.json",
        "/reports/..%2fserve/login",
        "/reports/..%252fserve/login",
        "/reports/..%5cserve/login",
        "/reports/%00/login",
        f"/reports/{quote(str(serving.home / 'serve'), safe='')}/login",
    ]
    for path in paths:
        connection = HTTPConnection(api.address.removeprefix("http://"))  # it sends a path as it is written
        connection.request("GET", f"{path}?ticket={ticket(api, api.login).text}")
        assert connection.getresponse().status == 404, path
        connection.close()


def test_a_link_in_the_place_of_a_report_is_not_followed_to_another_file(serving, runs, tmp_path):
    report = runs[1].file(REPORT)
    original = report.rename(tmp_path / REPORT)
    report.symlink_to(serving.home / "serve/login")
    reply = serving.api.fetch(link_to(runs[1]))
    original.replace(report)
    assert reply.status_code == 409 and serving.api.login not in reply.text
