"""What a run shows in Prefect's UI: its report, the funnel, the findings, what changed, and its sources' health."""

import os
import re
import shlex
import string
from collections.abc import Iterable, Sequence

import polars as pl
from prefect.artifacts import create_markdown_artifact

from flows.orchestration.occasion import Occasion
from flows.server.environment import SERVES_REPORTS
from flows.server.reports import REPORT, report_address
from flows.terminal.printing import cell
from grid.specs import digest
from miner.results.query import IS_UNWELL
from miner.results.runs import Results
from miner.results.wording import below_the_headline, funnel, headline, placebo_sentence, spec_in_words, spent

ROWS_SHOWN = 200
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def create_artifacts(results: Results, changes: pl.DataFrame, occasion: Occasion) -> None:
    """`changes` are the changes of grade that have not yet gone out as events."""
    top = [f"**{_text(occasion.notice)}**"] if occasion.notice else []
    top.append(_way_to_the_report(results))
    for name, page, description in (
        ("sources", _sources(results), "The health of each source"),
        ("changes", _changes(results, changes), "What changed since the last run on the server"),
        ("findings", _findings(results), "Each finding, its rule, its grade and why"),
        ("funnel", _funnel(results), "From registered specs to grades"),
        ("report", _answer(results), "The link to the whole report"),
    ):
        if occasion.label:
            description = f"{occasion.label.capitalize()}. {description}"  # first, since a card cuts it short
        create_markdown_artifact("\n\n".join([*top, page]), _key(results, name), description)


def _key(results: Results, name: str) -> str:
    """Keys take only a-z, digits and dashes. A replay has its own, as it must not pass for the latest."""
    study = results.summary["study"]
    slug = "-".join(re.findall("[a-z0-9]+", study.lower()))
    parts = [slug] if slug else []
    if slug != study:
        parts.append(digest(study, length=6))
    if results.summary["replay"]:
        parts.append("replay")
    return "-".join([*parts, name])


def _text(value: object) -> str:
    """Markdown shows any escaped ASCII punctuation as itself. The word joiner stops an address becoming a link."""
    unlinked = re.sub(r"(?i)(?<=www)(?=\.)|(?=://)|(?=@)", "\u2060", cell(value))
    return _PUNCTUATION.sub(r"\\\g<0>", unlinked).strip()  # four spaces in front would begin a block of code


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    rows = list(rows)
    lines = [header, ["---"] * len(header)]
    lines += [[_text(value) for value in row] for row in rows[:ROWS_SHOWN]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + _how_many_more(len(rows))


def _how_many_more(rows: int) -> str:
    return f"\n\nAnd {rows - ROWS_SHOWN:,} more, in the run's tables." if rows > ROWS_SHOWN else ""


def _way_to_the_report(results: Results) -> str:
    run = results.summary
    if os.environ.get(SERVES_REPORTS):
        return f"**[Open this run's report]({report_address(run['study'], results.hashes[REPORT])})**"
    command = shlex.join(["miner", "report", run["study"], "--run", run["run_id"]])
    return _text(f"This server shows no reports. This run's is {results.folder / REPORT}; to open it, run: {command}")


def _answer(results: Results) -> str:
    run = results.summary
    return "\n\n".join([f"**{_text(headline(run))}**", *map(_text, below_the_headline(run))])


def _funnel(results: Results) -> str:
    run = results.summary
    placebo = f"Placebo: {placebo_sentence(run)}" if run["placebo_share"] is not None else ""
    steps, counts = zip(*funnel(run), strict=True)
    return "\n\n".join([_answer(results), _table(steps, [counts]), placebo, f"Spent: {spent(run)}."])


def _findings(results: Results) -> str:
    """Paragraphs, since the UI's page is too narrow for sentences in a table."""
    paragraphs = [_answer(results)]
    for row in results.findings.head(ROWS_SHOWN).iter_rows(named=True):
        about = [row["finding_id"], f"t {cell(row['dev_t'])}", *row["tags"]]
        title = f"**{row['grade']}**: {_text(spec_in_words(row))} ({_text(about)})"
        paragraphs.append("  \n".join([title, *(_text(words) for words in (row["rule"], row["reason"]) if words)]))
    return "\n\n".join(paragraphs) + _how_many_more(results.findings.height)


def _changes(results: Results, changes: pl.DataFrame) -> str:
    rows = [
        [row["previous"] or "new", row["grade"], row["finding_id"], spec_in_words(row), row["cause"], row["as_of"]]
        for row in changes.reverse().iter_rows(named=True)
    ]
    page = "No grade changed since the last run."
    if rows:
        page = _table(["was", "is", "finding", "lead", "cause", "as of (UTC)"], rows)
    amendment = results.summary["amendment"]
    return f"{page}\n\nThe study was amended, {_text(amendment)}" if amendment else page


def _sources(results: Results) -> str:
    sources = results.table("sources").sort(~IS_UNWELL, maintain_order=True)
    rows = sources.select("series", "state", pl.col("last").dt.date(), "fetched_at", "error").rows()
    return _table(["series", "state", "last date", "fetched (UTC)", "error"], rows)
