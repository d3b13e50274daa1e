"""Prefect's UI in a real browser."""

import shutil

import pytest

from miner.results.runs import Results
from miner.results.wording import headline
from miner.workspace.home import Workspace
from tests.operations.processes import eventually
from tests.operations.receivers import receiver, tunnel_to
from tests.operations.study import ODD_ASSET, ODD_SIGNAL

pytest_plugins = ["tests.operations.fixtures"]
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_context(viewport={"width": 1400, "height": 1000}).new_page()
        page.context.set_default_timeout(90_000)
        yield page
        browser.close()


WHAT_A_SCRIPT_REACHES = """async login => {
    const works = async attempt => { try { await attempt(); return true } catch { return false } };
    return [
        await works(() => localStorage.getItem("prefect-password")),
        await works(() => fetch("/api/admin/version", {headers: {Authorization: `Basic ${btoa(login)}`}})),
        await works(() => fetch("/api/health", {mode: "no-cors"})),
        await works(() => open().close()),
    ];
}"""


@pytest.fixture
def address(serving):
    """The far end of a tunnel, with another name and port than the server knows of."""
    with receiver(tunnel_to(serving.api.address)) as tunnel:
        yield tunnel.url.replace("127.0.0.1", "localhost")


def log_in(page, api):
    page.fill("input[type=password]", api.login)
    page.keyboard.press("Enter")
    page.wait_for_url("**/dashboard*")


def submit_the_form(page, api, address, screenshot):
    """The new run's id."""
    page.goto(f"{address}/v2/deployments/deployment/{api.deployment('mine now')['id']}")
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Custom run").click()
    page.get_by_role("button", name="Select study").click()
    page.get_by_role("option", name="Odd one").wait_for()
    assert {"old", "Odd one"} <= set(page.get_by_role("option").all_inner_texts())
    page.get_by_role("option", name="Odd one").click()
    page.get_by_role("switch", name="no_holdout").click()
    assert page.get_by_role("switch", name="skip_ingest").is_visible()
    assert page.get_by_role("tab", name="date-time").is_visible()
    page.get_by_label("Run Name").fill("my {own} name")
    page.screenshot(path=screenshot)
    with page.expect_response("**/create_flow_run") as created:
        page.get_by_role("button", name="Submit").click()
    return created.value.json()["id"]


def test_log_in_trigger_a_run_and_follow_it_to_its_report(serving, page, address, tmp_path):
    api, requested = serving.api, []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address)
    log_in(page, api)

    run = submit_the_form(page, api, address, tmp_path / "form.png")
    assert api.ended(run)["name"] == "Completed"
    results = Results.latest(Workspace(serving.home), "Odd one")
    assert api.name(run) == f"my {{own}} name · Odd one by hand, no holdout, as of {results.summary['as_of']:%Y-%m-%d}"
    eventually(lambda: "publish" in api.tasks(run))

    page.goto(f"{address}/v2/runs/flow-run/{run}")
    page.get_by_role("tab", name="Task Runs").click()
    page.get_by_text(f"screen {ODD_ASSET}").first.wait_for()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("Each finding, its rule").click()
    finding = results.findings.row(0, named=True)
    paragraph = page.get_by_role("paragraph").filter(has_text=finding["finding_id"])
    title, rule, _ = paragraph.inner_text().replace("\u2060", "").splitlines()
    page.screenshot(path=tmp_path / "findings.png")
    assert title.startswith(f"promising: {ODD_SIGNAL} level → {ODD_ASSET}") and rule == finding["rule"]
    assert paragraph.locator("img, a, em").count() == 0

    assert page.evaluate(WHAT_A_SCRIPT_REACHES, api.login) == [True] * 4
    page.get_by_role("link", name="Open this run's report").click()
    page.get_by_label("Grade").select_option("promising")
    page.wait_for_url("**grade=promising*", wait_until="commit")  # its scripts work in the sandbox
    page.screenshot(path=tmp_path / "report.png")
    assert page.url.startswith(f"{address}/reports/Odd%20one/{results.hashes['report.html']}")
    assert page.get_by_role("heading", level=1).inner_text() == headline(results.summary)
    assert page.evaluate(WHAT_A_SCRIPT_REACHES, api.login) == [False] * 4
    assert [url for url in requested if url.startswith("http") and not url.startswith(address)] == []

    # Someone who is sent that address must log in, and then gets the report.
    visitor = page.context.browser.new_context().new_page()
    visitor.goto(page.url)
    with visitor.context.expect_page() as opened:
        visitor.get_by_role("link", name="Log in to Prefect").click()
    log_in(opened.value, api)
    assert visitor.get_by_role("heading", level=1).inner_text() == headline(results.summary)
