"""The report in Chromium: what a reader sees and does, on a desk, on a phone and on paper."""

import shutil

import polars as pl
import pytest

import miner
from miner.results.report.glossary import GLOSSARY
from miner.results.report.page import report_page
from tests.miner.results.report.pages import AWKWARD, crowded

QUIET_BROWSER = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
PHONE, A4_WITHIN_MARGINS = 360, 695
CROWD = 31

IS_CUT_OFF = """(selector) => [...document.querySelectorAll(selector)].filter((each) => {
    const box = each.getBoundingClientRect(), holder = each.closest(".scroll") ?? document.documentElement;
    const juts = box.left < 0 || box.right > innerWidth || holder.scrollWidth > holder.clientWidth;
    return juts && each.checkVisibility();
}).map((each) => each.outerHTML.slice(0, 80))"""

OVERLAPPING_LABELS = """() => [...document.querySelectorAll(".plot text + text")].filter((each) => {
    const [a, b] = [each.previousElementSibling, each].map((label) => label.getBoundingClientRect());
    return a.right > b.left && a.bottom > b.top && b.bottom > a.top;
}).map((each) => each.textContent)"""

# WCAG's ratio of each text to what lies behind it. A canvas blends the colours, in whatever form they are given.
LOWEST_CONTRAST = """() => {
    const paint = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const luminance = (colours) => {
        for (const colour of colours) { paint.fillStyle = colour; paint.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
            .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const hasText = (each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    const texts = [...document.querySelectorAll("main *")].filter((each) => hasText(each) && each.checkVisibility());
    return texts.map((each) => {
        const layers = [], style = getComputedStyle(each);
        for (let at = each; at; at = at.parentElement) layers.unshift(getComputedStyle(at).backgroundColor);
        const [behind, ink] = [luminance(layers), luminance([each.matches("text") ? style.fill : style.color])];
        return [Math.max(behind, ink) / Math.min(behind, ink), each.outerHTML.slice(0, 80)];
    }).sort(([a], [b]) => a - b)[0];
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)


@pytest.fixture(scope="module")
def shared_tab(browser):
    """One tab, since a new one costs more than any test here. It keeps what was logged or asked for."""
    tab, problems = browser.new_context(offline=True).new_page(), []
    tab.on("pageerror", problems.append)
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    return tab, problems


@pytest.fixture
def visit(shared_tab):
    """Open a page. It may log no error and ask for nothing."""
    tab, problems = shared_tab
    problems.clear()

    def open_page(path, width=1200, scheme="light", media="screen"):
        tab.set_viewport_size({"width": width, "height": 900})
        tab.emulate_media(color_scheme=scheme, media=media)
        tab.goto(path.as_uri())
        return tab

    yield open_page
    assert not problems


@pytest.fixture(scope="module")
def crowd(found, tmp_path_factory):
    tables, path = crowded(found, CROWD), tmp_path_factory.mktemp("crowd") / "report.html"
    path.write_text(report_page(tables), "utf-8")
    return path, tables["findings"].sort(pl.col("tags").list.len(), maintain_order=True)


def each_visible(tab, selector, attribute):
    script = "(all, name) => all.filter((each) => each.checkVisibility()).map((each) => each.getAttribute(name))"
    return tab.eval_on_selector_all(selector, script, attribute)


def listed(tab):
    return each_visible(tab, "#findings tbody tr", "data-id")


def open_cards(tab):
    return [name.removeprefix("finding-") for name in each_visible(tab, ".finding", "id")]


def ids(findings):
    return findings["finding_id"].to_list()


def test_each_filter_keeps_what_it_says(crowd, visit):
    path, findings = crowd
    tab, tradable = visit(path), findings.filter(pl.col("tags").list.len() == 0)
    assert listed(tab) == ids(findings) and open_cards(tab) == ids(tradable)[:1]
    tab.fill("[name=text]", "Tradable")
    assert listed(tab) == ids(tradable)
    tab.select_option("[name=target]", AWKWARD)
    tab.fill("[name=bound]", "-0.1")
    wanted = tradable.filter(pl.col("net_sharpe") >= -0.1, target=AWKWARD)
    assert 0 < wanted.height < 10 and listed(tab) == ids(wanted) and open_cards(tab) == ids(wanted)[:1]
    assert tab.inner_text("#count") == f"{wanted.height} of {CROWD} shown"
    tab.select_option("[name=grade]", "promising")
    tab.select_option("[name=tradable]", "no")
    assert listed(tab) == open_cards(tab) == []

    tab.press("[type=reset]", "Enter")
    tab.select_option("[name=tradable]", "no")
    tab.select_option("[name=figure]", "q")
    tab.fill("[name=bound]", "1e-5")
    assert listed(tab) == ids(findings.filter(pl.col("tags").list.len() > 0, pl.col("q") <= 1e-5)) != []


def test_sorting_starts_with_the_best_at_the_top(crowd, visit):
    path, findings = crowd
    tab = visit(path)
    for key, worst_last in [("net_sharpe", -pl.col("net_sharpe")), ("q", pl.col("q")), ("rho", -pl.col("rho").abs())]:
        tab.eval_on_selector(".listing:has(#findings)", "list => list.scrollTop = 300")
        for order in (worst_last, -worst_last):
            tab.press(f"[data-key={key}] button", "Enter")
            assert listed(tab) == ids(findings.sort(order, nulls_last=True, maintain_order=True))
        assert tab.eval_on_selector(".listing:has(#findings)", "list => list.scrollTop") == 0


def test_back_and_reload_keep_the_filter_the_list_and_the_card_in_step(crowd, found, visit):
    path, findings = crowd
    tab, gold = visit(path), ids(findings.filter(target="gold"))

    def state():
        return tab.input_value("[name=target]"), listed(tab), open_cards(tab)

    tab.select_option("[name=target]", "gold")
    tab.press(f"[data-id='{gold[3]}'] a", "Enter")
    assert state() == ("gold", gold, gold[3:4]) and tab.evaluate("document.activeElement.id") == f"finding-{gold[3]}"
    tab.select_option("[name=target]", "")
    tab.go_back()
    assert state() == ("gold", gold, gold[:1])
    tab.click(f"[data-id='{gold[2]}'] td:last-child")
    tab.goto((found.folder / "report.html").as_uri())
    tab.go_back()
    assert state() == ("gold", gold, gold[2:3])
    tab.reload()
    assert state() == ("gold", gold, gold[2:3])


def test_print_loses_no_finding_and_cuts_no_chart(crowd, visit):
    path, findings = crowd
    tab = visit(path, scheme="dark")
    tab.select_option("[name=tradable]", "no")
    tab.set_viewport_size({"width": A4_WITHIN_MARGINS, "height": 900})
    tab.emulate_media(media="print")
    assert listed(tab) == ids(findings)
    assert tab.eval_on_selector_all(".scroll", "all => all.every((each) => each.scrollHeight <= each.clientHeight)")
    assert open_cards(tab) == ["0000000001", "0000000000"], "the promising one that can be traded, and the open one"
    assert len(each_visible(tab, "polyline[data-name=net]", "points")) == 2
    assert tab.evaluate(IS_CUT_OFF, "polyline, .plot text, td") == []
    assert tab.evaluate(OVERLAPPING_LABELS) == []
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_shows_the_figures_that_matter_within_its_width_and_legibly(found, visit, scheme):
    tab = visit(found.folder / "report.html", PHONE, scheme)
    first = found.findings.row(0, named=True)
    row = tab.inner_text("#findings tbody tr")
    assert all(each in row for each in (first["grade"], f"{first['net_sharpe']:.2f}", f"{first['dev_t']:.2f}"))
    assert tab.evaluate(IS_CUT_OFF, "polyline, .plot text, td, #filters *") == tab.evaluate(OVERLAPPING_LABELS) == []
    tab.locator("#findings a", has_text=AWKWARD).click()
    assert AWKWARD in tab.inner_text(".finding.chosen h3") and tab.locator("#markup").count() == 0
    assert tab.evaluate(IS_CUT_OFF, "polyline, .plot text, td, h3") == []
    ratio, worst = tab.evaluate(LOWEST_CONTRAST)
    assert ratio >= 4.5, worst


def test_terms_and_curves_explain_themselves(found, visit):
    tab = visit(found.folder / "report.html")
    tab.focus("h4 dfn:text-is('placebo')")
    assert tab.inner_text("#tip") == GLOSSARY["The search"]["placebo"]
    tab.keyboard.press("Escape")
    assert tab.is_hidden("#tip")
    plot = tab.locator(".finding.chosen .plot").first
    plot.scroll_into_view_if_needed()
    tab.evaluate("new Promise(requestAnimationFrame)")  # a scroll hides the tip
    plot.hover(position={"x": plot.bounding_box()["width"] - 1, "y": 20})
    net = found.table("curves").filter(finding_id=found.findings["finding_id"][0], line="net")
    date, reading = tab.inner_text("#tip").splitlines()[:2]
    assert str(net["time"][-1].year) in date
    assert float(reading.removeprefix("net: ").removesuffix("%")) == pytest.approx(
        100 * net["cumulative"][-1], rel=0.02
    )


def test_a_failed_source_is_told_on_the_first_screen_with_its_cause(lab, visit):
    lab.with_edge(edge=0, days=1000)
    lab.study["series"]["mood"] = {"source": "fear_greed", "family": "signal", "transforms": ["level"]}
    results = lab.run(presentation=True)
    tab = visit(results.folder / "report.html", PHONE)
    assert tab.inner_text("h1").startswith("The search is incomplete: mood")
    notice = tab.locator("header a", has_text="1 failed")
    assert notice.bounding_box()["y"] < 800
    notice.click()
    first, cause = tab.locator("#sources tbody tr").all_inner_texts()[:2]
    assert first.split()[:2] == ["mood", "failed"]
    assert cause == results.table("sources").filter(series="mood")["error"].item()
    assert tab.evaluate(IS_CUT_OFF, "#sources td") == []


def test_a_notebook_shows_a_card_with_its_charts(found, visit, tmp_path):
    plot = miner.plot_finding(found, found.findings["finding_id"][0])
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8">{plot._repr_html_()}', "utf-8")
    assert visit(tmp_path / "notebook.html").frame_locator("iframe").locator(".chart").nth(3).is_visible()
