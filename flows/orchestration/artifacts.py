"""What a run shows in Prefect's UI: the funnel, the findings, what changed, and the health of its sources."""

import re
import string
from collections.abc import Iterable, Sequence

import polars as pl
from prefect.artifacts import create_markdown_artifact

from flows.terminal.printing import cell
from grid.specs import digest
from miner.results.runs import Results
from miner.results.wording import below_the_headline, funnel, headline, placebo_sentence, spec_in_words, spent

ROWS_SHOWN = 200
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def create_artifacts(results: Results, changes: pl.DataFrame) -> None:
    """`changes` are the changes of grade that this run sends as events."""
    for name, page, description in (
        ("sources", _sources(results), "The health of each source"),
        ("changes", _changes(results, changes), "What changed since the last run on the server"),
        ("findings", _findings(results), "Each finding, its grade and why"),
        ("funnel", _funnel(results), "From registered specs to grades"),
    ):
        create_markdown_artifact(page, artifact_key(results, name), description)


def artifact_key(results: Results, name: str) -> str:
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
    return _PUNCTUATION.sub(r"\\\g<0>", unlinked)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    rows = list(rows)
    lines = [header, ["---"] * len(header)]
    lines += [[_text(value) for value in row] for row in rows[:ROWS_SHOWN]]
    more = f"\n\nAnd {len(rows) - ROWS_SHOWN:,} more, in the run's tables." if len(rows) > ROWS_SHOWN else ""
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + more


def _funnel(results: Results) -> str:
    run = results.summary
    placebo = f"Placebo: {placebo_sentence(run)}" if run["placebo_share"] is not None else ""
    answer = [f"**{_text(headline(run))}**", *map(_text, below_the_headline(run))]
    steps, counts = zip(*funnel(run), strict=True)
    return "\n\n".join([*answer, _table(steps, [counts]), placebo, f"Spent: {spent(run)}."])


def _findings(results: Results) -> str:
    if results.findings.is_empty():
        return _text(headline(results.summary))
    rows = (
        [row["grade"], row["finding_id"], spec_in_words(row), row["tags"], row["dev_t"], row["reason"]]
        for row in results.findings.iter_rows(named=True)
    )
    return _table(["grade", "finding", "lead", "tags", "dev_t", "why"], rows)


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
    sources = results.table("sources").sort(pl.col("state") == "fresh", maintain_order=True)
    rows = sources.select("series", "state", pl.col("last").dt.date(), "fetched_at", "error").rows()
    return _table(["series", "state", "last date", "fetched (UTC)", "error"], rows)
