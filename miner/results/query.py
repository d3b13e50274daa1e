"""Looking findings up, in the latest run of each study or in a past one."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import polars as pl

from miner.results.runs import Results, runs_of, studies_in
from miner.results.schemas import FINDINGS
from miner.vocabulary import GRADES
from miner.workspace.home import Workspace
from sources.errors import InputError

TAGS = ("baseline_only", "untradable", "stale")
IS_TRADABLE = pl.col("tags").list.set_difference(["stale"]).list.len() == 0
"""Every tag but `stale` says that there is nothing to earn."""
IS_UNWELL = pl.col("state").is_in(["stale", "failed", "empty"])
"""Of a row of `sources`. An old file is history, and no fault."""


def chosen_runs(
    workspace: Workspace, study: str | None = None, *, as_of: datetime | None = None, run: str | None = None
) -> list[Results]:
    """For each study, or for one: the latest run, the one that stood at `as_of`, or the one whose id begins `run`."""
    if as_of and run:
        raise InputError("give a time or a run, not both")
    studies = [study] if study else studies_in(workspace)
    latest = [Results.latest(workspace, name) for name in studies]
    if not latest:
        raise InputError(f"{workspace.path} has no results; run a study first, or pass --home")
    if run:
        named = [each for name in studies for each in runs_of(workspace, name) if each.folder.name.startswith(run)]
        if len(named) != 1:
            problem = "names several runs" if named else "is no run"
            raise InputError(f'{run!r} {problem} of {" or ".join(studies)}; `miner sql "FROM runs"` lists them')
        return named
    if not as_of:
        return latest
    standing = [each for name in studies if (each := _standing_at(runs_of(workspace, name), as_of))]
    if not standing:
        raise InputError(
            f"{' and '.join(studies)} had no run by {as_of:%Y-%m-%d %H:%M:%S} UTC; "
            '`miner sql "FROM runs"` lists the runs'
        )
    return standing


def _standing_at(runs: Sequence[Results], as_of: datetime) -> Results | None:
    # A run's name ends in its as-of time, to the second, so later runs need not be opened.
    candidates = (each for each in reversed(runs) if each.folder.name.partition("-")[2] <= f"{as_of:%Y%m%dT%H%M%SZ}")
    return next((each for each in candidates if each.summary["as_of"] <= as_of and not each.summary["replay"]), None)


def findings_of(runs: Sequence[Results], wanted: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """The findings that match one of the values `wanted` in each of its columns. Best grades come first."""
    _require_known("grade", wanted.get("grade", ()), GRADES)
    _require_known("tag", wanted.get("tags", ()), TAGS)
    labelled = (
        each.findings.with_columns(study=pl.lit(each.summary["study"]), run_id=pl.lit(each.folder.name))
        for each in runs
    )
    findings = pl.concat([FINDINGS.frame(), *labelled], how="diagonal_relaxed")
    for column, values in wanted.items():
        if values and column == "tags":
            findings = findings.filter(pl.col(column).list.eval(pl.element().is_in(values)).list.any())
        elif values:
            findings = findings.filter(pl.col(column).is_in(values))
    best_first = findings.sort(pl.col("grade").cast(pl.Enum(GRADES)), maintain_order=True)
    return best_first.select("study", "run_id", *FINDINGS.columns)


def _require_known(what: str, given: Sequence[str], known: Sequence[str]) -> None:
    if unknown := set(given) - set(known):
        raise InputError(f"there is no {what} {min(unknown)!r}; the choices are {', '.join(known)}")
