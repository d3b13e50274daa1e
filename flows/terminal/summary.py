"""What the terminal shows after an ingest and after a run."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from flows.terminal.inspection import show_remarks
from flows.terminal.judgement import show_judgements
from flows.terminal.printing import GRADE_STYLES, say
from miner.results.arrivals import notes_on
from miner.results.query import IS_TRADABLE, IS_UNWELL
from miner.results.runs import Results
from miner.results.wording import (
    Summary,
    counted,
    funnel,
    headline,
    history_in_words,
    hypothesis_in_words,
    of_the_grades,
    of_the_reach,
    placebo_sentence,
    spec_in_words,
    spent,
    untested,
)
from miner.workspace.home import Workspace
from sources.ingest import Arrival
from sources.words import some_of

MOST_WEAK_SHOWN = 10
MOST_UNTRADABLE_SHOWN = 3
INDENT = " " * 11


def show_arrivals(arrivals: Sequence[Arrival]) -> None:
    for note in notes_on(arrivals):
        say(note, "yellow")
    say(ingested(arrivals))


def ingested(arrivals: Sequence[Arrival]) -> str:
    added = sum(arrival.added for arrival in arrivals)
    return f"Ingested {len(arrivals):,} series: {counted(added, 'new value')}."


def show_run(results: Results, workspace: Workspace) -> None:
    run = results.summary
    replay = " (a replay: it reads no holdout and leaves latest/ alone)" if run["replay"] else ""
    say(f"\nStudy {run['study']}, as of {run['as_of']:%Y-%m-%d %H:%M} UTC{replay}", "bold")
    if run["amendment"]:
        say(f"Amended, {run['amendment']}")
    steps = [_step(run, step, count) for step, count in funnel(run)]
    say(f"{' → '.join(steps[:4])}: {', '.join(steps[4:])}")
    if run["tested"] < run["registered"]:
        say(untested(run))
    if run["tested"] and run["placebo_share"] is not None:
        say(f"Placebo: {placebo_sentence(run)}")
    _show_data_problems(results)
    show_judgements(results)
    show_remarks(results.table("inspection").iter_rows(named=True))
    _show_findings(results.findings)
    say(f"\n{headline(run)}", "bold")
    for sentence in of_the_grades(run):
        say(sentence)
    for line in of_the_reach(run):
        say(line.replace("Reach: ", "\nReach:     ") if line.startswith("Reach: ") else f"{INDENT}{line}")
    say(f"\nResults:   {results.folder if run['replay'] else workspace.results / run['study'] / 'latest'}")
    say(f"Workspace: {workspace.path}")
    say(f"Spent:     {spent(run)}")


def _step(run: Summary, step: str, count: int) -> str:
    words = f"{count:,} {step.removesuffix('s') if count == 1 else step}"
    tradable = {"robust": run["robust_edges"], "promising": run["promising_edges"]}.get(step, count)
    if tradable == count:
        return words
    return f"{words} ({f'{tradable:,}' if tradable else 'none'} tradable)"


def _show_data_problems(results: Results) -> None:
    sources = results.table("sources")
    unwell = sources.filter(IS_UNWELL)["series"]
    if missing := results.summary["missing_series"]:
        say(f"Missing: {some_of(missing)}.", "yellow")
    if stale := [name for name in unwell if name not in missing]:
        say(f"Stale: {some_of(stale)}.", "yellow")
    if history := history_in_words(sources):
        say(history)
    dropped = results.specs.group_by("target", maintain_order=True).agg(pl.col("dropped_windows").max())
    if counts := [f"{name} {count:,}" for name, count in dropped.rows() if count]:
        say(f"Windows dropped for a gap or a non-positive price, at the longest horizon: {', '.join(counts)}.")


def _show_findings(findings: pl.DataFrame) -> None:
    """What can be traded comes first, and is never cut short."""
    is_weak = (pl.col("grade") == "weak") & pl.col("hypothesis").is_null()
    for row in findings.filter(~is_weak, IS_TRADABLE).iter_rows(named=True):
        _show_finding(row, with_its_rule=True)
    if (no_edge := findings.filter(~is_weak, ~IS_TRADABLE)).height:
        say("\nThese cannot be traded or bet on, whatever their grade:", "bold")
        _show_some(no_edge, MOST_UNTRADABLE_SHOWN, "more finding", with_its_rule=True)
    # What a weak rule does matters to nobody who is in a hurry, and `miner explain` says it.
    weak = findings.filter(is_weak).sort(~IS_TRADABLE, maintain_order=True)
    if weak.height and no_edge.height:
        say("\nWeak findings:", "bold")
    _show_some(weak, MOST_WEAK_SHOWN, "more weak finding", with_its_rule=False)


def _show_some(findings: pl.DataFrame, most: int, more: str, *, with_its_rule: bool) -> None:
    shown = findings.filter((pl.int_range(pl.len()) < most) | pl.col("hypothesis").is_not_null())
    for row in shown.iter_rows(named=True):
        _show_finding(row, with_its_rule=with_its_rule)
    if left := findings.height - shown.height:
        say(f"\n{counted(left, more)}: see `miner findings`.")


def _show_finding(row: dict[str, Any], *, with_its_rule: bool) -> None:
    """The inspection's remarks stand once, above the findings. One that blocks a finding is in its reason too."""
    tags = f"  [{', '.join(row['tags'])}]" if row["tags"] else ""
    style = GRADE_STYLES[row["grade"]] if set(row["tags"]) <= {"stale"} else "dim"
    say(f"\n{row['grade']:<10} {row['finding_id']}  {spec_in_words(row)}{tags}", style)
    rule = row["rule"] if with_its_rule and row["direction"] else None  # a strategy's rule is its author's own
    for sentence in filter(None, (rule, row["reason"], *hypothesis_in_words(row))):
        say(f"{INDENT}{sentence}")
