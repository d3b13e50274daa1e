"""`miner signals`."""

from typing import TYPE_CHECKING, Annotated

import typer

from flows.commands.options import Home, study_name
from sources.errors import InputError

if TYPE_CHECKING:
    from miner.results.runs import Results


def signals(
    study: Annotated[
        str | None, typer.Argument(metavar="[STUDY]", help="A study's file or name. By default every study.")
    ] = None,
    home: Home = None,
) -> None:
    """What each robust edge says to do next, and by when."""
    from miner.results.runs import Results, studies_in
    from miner.workspace.home import Workspace

    workspace = Workspace.locate(home)
    if not (names := [study_name(study)] if study else studies_in(workspace)):
        raise InputError(f"no study has results in {workspace.path}; run one first, or pass --home")
    for name in names:
        _show(Results.latest(workspace, name))


def _show(results: "Results") -> None:
    from datetime import UTC, datetime

    import polars as pl

    from flows.commands.status_lines import age
    from flows.terminal.printing import say, table
    from miner.results.wording import counted

    run, given = results.summary, results.table("signals")
    live = given.filter(pl.col("act_by") > datetime.now(UTC)).sort("act_by", maintain_order=True)
    say(f"{run['study']}, as of {run['as_of']:%Y-%m-%d %H:%M} UTC: {counted(live.height, 'live signal')}", "bold")
    if live.height:
        headings = {"finding_id": "finding", "instrument": "instrument", "side": "side", "size": "size"}
        if live["worst_odds"].count():
            headings["worst_odds"] = "worst odds"
        headings |= {"act_by": "act by (UTC)", "input_known_at": "input age"}
        rules = results.findings.join(live, on="finding_id", how="semi").drop_nulls("rule")
        is_tilt = pl.col("finding_id").is_in(rules.filter("tilt")["finding_id"].to_list())
        marked = live.with_columns(side=pl.when(is_tilt).then(pl.col("side") + " (a tilt)").otherwise("side"))
        header, rows = list(headings.values()), marked.select(*headings).rows()
        table(header, ([*row[:-1], age(row[-1])] for row in rows), indent="  ")
        for finding_id, rule in rules.select("finding_id", "rule").rows():
            say(f"  {finding_id}: {rule}")
    if lapsed := given.height - live.height:
        say(f"  {counted(lapsed, 'signal')} not shown: the time to act has passed. Run the study again.", "yellow")
    if not run["robust_edges"]:
        say("  It has no robust edge.")
    elif silent := run["robust_edges"] - given["finding_id"].n_unique():
        because = "an input is stale or has ended, or there is nothing to act on"
        say(f"  No signal from {counted(silent, 'robust edge')}: {because}.")
