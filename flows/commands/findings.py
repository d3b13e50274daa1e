"""`miner findings`."""

from typing import TYPE_CHECKING, Annotated

import typer

from flows.commands.options import Home, parse_as_of, study_name
from flows.terminal.frames import Format, FormatOption

if TYPE_CHECKING:
    import polars as pl

SHOWN = [
    "finding_id",
    "grade",
    "series",
    "transform",
    "target",
    "span",
    "lag",
    "direction",
    "rho",
    "dev_t",
    "net_sharpe",
    "holdout",
    "tags",
]
AnyStudy = Annotated[str | None, typer.Argument(metavar="[STUDY]", help="A study's file or name. By default, all.")]
PastTime = Annotated[str | None, typer.Option(metavar="TIME", help="Use the run that stood at this ISO time (UTC).")]
PastRun = Annotated[str | None, typer.Option(metavar="RUN_ID", help="Use this run, which may be a replay.")]


def findings(
    study: AnyStudy = None,
    grade: Annotated[list[str] | None, typer.Option(help="robust, promising, weak or failed.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="baseline_only, untradable or stale.")] = None,
    target: Annotated[list[str] | None, typer.Option(help="A target's name.")] = None,
    family: Annotated[list[str] | None, typer.Option(help="A feature family.")] = None,
    series: Annotated[list[str] | None, typer.Option(help="A feature series' name.")] = None,
    as_of: PastTime = None,
    run: PastRun = None,
    form: FormatOption = Format.table,
    home: Home = None,
) -> None:
    """List findings, best first. A filter given twice admits either value. CSV and JSON have every column."""
    from flows.terminal.frames import show_frame
    from flows.terminal.printing import say
    from miner.results.query import chosen_runs, findings_of
    from miner.workspace.home import Workspace

    runs = chosen_runs(Workspace.locate(home), study and study_name(study), as_of=parse_as_of(as_of), run=run)
    filters = {"grade": grade, "tags": tag, "target": target, "feature_family": family, "series": series}
    found = findings_of(runs, {column: values for column, values in filters.items() if values})
    if form is not Format.table:
        show_frame(found, form)
        return
    if found.height:
        columns = SHOWN if len(runs) == 1 else ["study", *SHOWN]
        if found["hypothesis"].is_not_null().any():
            columns = [*columns, "hypothesis"]
        show_frame(_for_reading(found).select(columns), form)
        say()
    for each in runs:
        name, total, time = (each.summary[key] for key in ("study", "findings", "as_of"))
        say(f"{found.filter(study=name).height:,} of {total:,} in study {name}, as of {time:%Y-%m-%d %H:%M} UTC.")


def _for_reading(findings: "pl.DataFrame") -> "pl.DataFrame":
    """What can be traded comes first. A run of release 0.1 has no `span`, and a dash for no direction looks short."""
    import polars as pl

    from miner.results.query import IS_TRADABLE

    return findings.sort(pl.col("grade").is_in(["weak", "failed"]), ~IS_TRADABLE, maintain_order=True).with_columns(
        span=pl.coalesce("span", pl.format("horizon {}", "horizon")),
        direction=pl.col("direction").replace_strict({1: "+1", -1: "-1"}, default=""),
    )
