import re
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup
from polars.testing import assert_frame_equal

import miner
from miner.checklist.questions import QUESTIONS
from miner.results.query import TAGS
from miner.results.report import axes, glossary, listing, overview
from miner.results.report.page import report_page
from miner.results.report.printing import with_code
from miner.results.schemas import TABLES
from miner.results.wording import below_the_headline, headline
from miner.vocabulary import GRADES
from tests.lab import Lab, midnight, persistent, weekdays
from tests.miner.results.report.pages import AWKWARD, bar_values, card_of, crowded, page_of, stretches, tables_of

TERMS = {term for terms in glossary.GLOSSARY.values() for term in terms}


@pytest.fixture(scope="module")
def page(found):
    return page_of(found)


def on_watch(results, holdout):
    return results.findings.filter(pl.col("forward_periods") > 0, holdout=holdout).row(0, named=True)


def test_what_stands_between_backticks_is_code_and_stays_text():
    assert with_code("<i> `a<b>` `") == "&lt;i&gt; <code>a&lt;b&gt;</code> `"


def test_the_page_leads_with_the_verdict_and_holds_every_answer(found, page):
    assert page.h1.text == headline(found.summary)
    assert all(sentence.replace("`", "") in page.header.text for sentence in below_the_headline(found.summary))
    for finding in found.findings.to_dicts():
        words = card_of(page, finding["finding_id"]).text
        answers = found.checklist.filter(finding_id=finding["finding_id"])["detail"]
        assert all(each in words for each in (finding["rule"], finding["reason"], *answers))
    assert AWKWARD in page.text and not page.find("img")


def test_every_term_is_in_the_glossary_and_the_manual_has_the_same(page):
    used = {term.get("data-term", term.text) for term in page.select("dfn, [data-term]")}
    assert {*QUESTIONS, *GRADES, *TAGS, *used} <= TERMS
    manual = (Path(miner.__file__).parents[1] / "docs/glossary.md").read_text("utf-8")
    assert manual == glossary.as_markdown() + "\n", "run the command at the top of docs/glossary.md"
    assert len(manual.split()) <= 750


def test_charts_show_the_figures_of_the_tables_by_their_own_labels(found, page):
    placebo, p_values = page.select("#search .chart")
    draws, survivors = found.table("placebo")["survivors"], found.summary["survivors"]
    edges = [0, *2 ** np.arange(len(bar_values(placebo)))]
    assert bar_values(placebo) == pytest.approx(np.histogram(draws, edges)[0] / len(draws), abs=1e-3)
    marked = placebo.select("rect.mark").index(placebo.select_one("rect.marked"))
    assert edges[marked] <= survivors < edges[marked + 1]
    assert bar_values(p_values)[0] == pytest.approx((found.specs["p"] < 0.05).mean(), abs=1e-3)

    finding_id = on_watch(found, "confirms")["finding_id"]
    payoff, *small = card_of(page, finding_id).select(".chart")
    ((_, drawn),) = stretches(payoff, "net")
    stored = found.table("curves").filter(finding_id=finding_id, line="net")
    assert drawn == pytest.approx(stored["cumulative"].to_numpy(), abs=1e-3)
    assert [band["class"][1] for band in payoff.select(".plot .band")] == ["holdout", "forward"]
    for chart, section in zip(small, ("quantile", "fold", "third"), strict=True):
        stored = found.table("details").filter(finding_id=finding_id, section=section)["value"].to_numpy()
        assert bar_values(chart) == pytest.approx(stored, abs=np.abs(stored).max() / 500)


def test_each_block_has_the_figures_that_the_grade_rests_on(found):
    finding = on_watch(found, "confirms")
    details = found.table("details").filter(finding_id=finding["finding_id"])
    shown = {(section, label): value for section, label, value in details.select("section", "label", "value").rows()}
    assert shown["development", "gross t"] == pytest.approx(finding["dev_t"])
    assert shown["development", "net Sharpe"] == pytest.approx(finding["net_sharpe"])
    assert shown["holdout", "gross t"] == pytest.approx(finding["holdout_t"])
    net = found.table("payoffs").filter(finding_id=finding["finding_id"], block="holdout")["net"]
    assert shown["holdout", "net Sharpe"] == pytest.approx(net.mean() / net.std() * (365.25 * 5 / 7) ** 0.5, rel=0.01)


def test_no_line_crosses_an_unread_holdout(found, page):
    finding = on_watch(found, "unread")
    net = found.table("curves").filter(finding_id=finding["finding_id"], line="net")
    assert net.select("block", "stretch").unique(maintain_order=True).rows() == [("development", 0), ("forward", 1)]
    assert not net["time"].is_between(finding["holdout_start"], finding["holdout_end"], "left").any()
    chart = card_of(page, finding["finding_id"]).select_one(".chart")
    left, width = (float(chart.select_one(".plot .unread")[side][:-1]) for side in ("x", "width"))
    (before, _), (after, _) = stretches(chart, "net")
    assert width > 20 and before.max() <= left + 0.02 and after.min() >= left + width - 0.02


def test_no_line_crosses_years_in_which_the_feature_was_missing(lab):
    lab.with_edge().feature("x", np.delete(lab.signal, slice(1000, 1600)), np.delete(weekdays(5000), slice(1000, 1600)))
    net = lab.run(presentation=True).table("curves").filter(line="net")
    ends, begins = net.filter(stretch=0)["time"].max().date(), net.filter(stretch=1)["time"].min().date()
    assert (
        net["stretch"].max() == 1 and ends < weekdays(1030)[-1] and weekdays(1600)[-1] <= begins <= weekdays(1603)[-1]
    )


def test_an_unread_holdout_leaves_no_trace_on_the_card_even_once_the_cut_has_moved_into_it(tmp_path):
    """Two worlds differ in the signs of returns early in the holdout. A doubt about revisions keeps it unread."""

    def nights(name, sign):
        lab = Lab(tmp_path / name).with_edge(days=5600)
        returns = lab.price[1:] / lab.price[:-1] - 1
        returns[3500:4000] *= sign
        lab.target("y", np.cumprod(np.append(100, 1 + returns))).feature("x", lab.signal, revised=True)
        return lab.run(midnight(weekdays(4600)[-1]), presentation=True), lab.run(presentation=True)

    def evidence(results):
        figures = page_of(results).select(".finding :is(figure, .figures)")
        return [re.sub(r"\s+", " ", str(figure)) for figure in figures]

    (first, later), (first_flipped, later_flipped) = nights("a", 1), nights("b", -1)
    assert later.findings["holdout"].to_list() == ["unread"] and not later.specs["rho"].equals(
        later_flipped.specs["rho"]
    )
    assert evidence(first) == evidence(first_flipped) and evidence(later) == evidence(later_flipped)
    for table in ("details", "curves"):
        assert_frame_equal(later.table(table), later_flipped.table(table))

    def neighbourhood(results):
        return page_of(results).select_one(".finding .map").text.split()

    assert neighbourhood(later) == neighbourhood(first), "the screen of the first night, at the same cut"


@pytest.mark.parametrize(("days", "said"), [(5000, "Nothing to trade"), (100, "Nothing could be tested")])
def test_a_null_result_gets_a_whole_page(lab, days, said):
    words = page_of(lab.with_edge(edge=0, days=days).run(presentation=True)).text
    assert said in words and "No grade has changed" in words and "Source health" in words
    assert ("against the placebo" in words) == ("x level → y" in words) == (days == 5000)


def test_a_finding_that_left_the_study_is_shown_with_its_cause(lab):
    lab.with_edge().feature("other", persistent(np.random.default_rng(5))).run()
    lab.study["grid"] = {"horizons": [5], "lags": [0]}
    page = page_of(lab.drop("x").run(presentation=True))
    assert "failed" in page.select_one(".changes").text
    assert "taken out of the study" in page.article.text and "Checklist" not in page.article.text


def test_what_can_be_traded_comes_first_and_no_cap_drops_a_finding_that_is_not_weak(found, monkeypatch):
    monkeypatch.setattr(listing, "MOST_LISTED", 20)
    monkeypatch.setattr(listing, "MOST_IN_FULL", 2)
    tables = crowded(found, 30)
    page = BeautifulSoup(report_page(tables), "html.parser")
    rows = [(row["data-tradable"], row["data-grade"]) for row in page.select("#findings tbody tr")]
    assert rows == [("yes", "promising")] + [("yes", "weak")] * 9 + [("no", "promising")] * 10
    assert [bool(card.select(".chart")) for card in page.select(".finding")] == ([True] * 2 + [False] * 8) * 2
    assert "stops at 20 of 30" in page.text and "miner explain" in page.select(".finding")[2].text

    tables["findings"] = tables["findings"].with_columns(grade=pl.lit("promising"))
    shown = listing.listed(tables["findings"])
    assert shown.height == 30 and shown.filter("is_tradable")["in_full"].all()


def test_a_lost_grade_is_listed_before_anything_else():
    grades = [(None, "weak")] * 3 + [(None, "promising")] * 20 + [("robust", "failed")]
    rows = [
        {"finding_id": str(n), "previous": old, "grade": new, "is_new": n > 0, "as_of": datetime.now(UTC)}
        for n, (old, new) in enumerate(grades)
    ]
    untradable = TABLES["findings"].frame({"finding_id": str(n), "tags": ["untradable"]} for n in range(6))
    changes = overview.changes(TABLES["history"].frame(rows), untradable)
    assert (changes.notable[0]["grade"], changes.more, changes.new_weak, changes.new_without_edge) == (
        "failed",
        10,
        2,
        3,
    )


def test_a_notebook_shows_a_finding_as_the_report_does(found, page):
    finding_id = found.findings["finding_id"][0]
    alone = BeautifulSoup(miner.plot_finding(found, finding_id[:6]).html, "html.parser")
    assert alone.article == card_of(page, finding_id)


def test_a_run_without_units_or_stretches_is_still_drawn(found):
    tables = tables_of(found)
    tables["details"] = tables["details"].filter(~pl.col("section").is_in(["unit", "neighbour"]))
    tables["curves"] = TABLES["curves"].conformed(tables["curves"].drop("stretch"))
    tables["findings"] = TABLES["findings"].conformed(tables["findings"].drop("holdout_end", "span", "t_needed"))
    card = card_of(BeautifulSoup(report_page(tables), "html.parser"), on_watch(found, "unread")["finding_id"])
    assert len(stretches(card.select_one(".chart"), "net")) == 2
    assert not card.select(".map"), "the newest screen has seen its holdout"


@pytest.mark.parametrize(
    ("low", "high"), [(0, 0), (0, 1e-9), (-3, -3), (-0.004, 0.0071), (0, 900), (-2e9, 5), (7, 7.1)]
)
def test_an_axis_holds_its_range_with_a_few_labels_that_differ(low, high):
    axis = axes.number_axis("", low, high)
    labels = [label for _, label in axis.ticks]
    assert axis.low <= low <= high <= axis.high and 2 <= len(set(labels)) == len(labels) <= axes.MOST_TICKS
    assert all(0 <= axis.percent(value) <= 100 for value, _ in axis.ticks)


@pytest.mark.parametrize("days", [0, 20, 70, 400, 800, 9000, 60_000])
def test_a_time_axis_labels_each_tick_with_its_own_date(days):
    axis = axes.time_axis("", -30_000.5, days - 30_000.5)
    assert 2 <= len(axis.ticks) <= axes.MOST_TICKS + 1
    for value, label in axis.ticks:
        assert str(np.datetime64(int(np.floor(value)), "D")).startswith(label) and 0 <= axis.percent(value) <= 100
