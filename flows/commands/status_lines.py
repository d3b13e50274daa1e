"""What `miner status` prints. It imports Prefect only while `miner serve` is up."""

from datetime import UTC, datetime, timedelta

import polars as pl

from flows.server.environment import prepare_prefect
from flows.server.serve_folder import ServeFolder
from flows.terminal.printing import GRADE_STYLES, say
from miner.results.query import IS_UNWELL
from miner.results.runs import Results, studies_in
from miner.results.wording import (
    calibration_in_words,
    counted,
    ended_in_words,
    headline,
    history_in_words,
    of_the_reach,
    spec_in_words,
)
from miner.workspace.calibrations import CALIBRATIONS
from miner.workspace.entries import BATCHES_OPENED
from miner.workspace.home import Workspace
from miner.workspace.ledger import Ledger
from miner.workspace.trials import count_trials
from sources.errors import InputError

RECENT = timedelta(days=7)
LINES_SHOWN = 10


def age(time: datetime) -> str:
    hours = (datetime.now(UTC) - time) / timedelta(hours=1)
    return f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"


def show_status(workspace: Workspace) -> None:
    say(f"Workspace: {workspace.path}")
    if not workspace.exists:
        say("Nothing has been run here yet. Try `miner demo`, or pass --home.")
        return
    ledger, nights = workspace.ledger, _nights(workspace)
    count = count_trials(ledger)
    say(f"Spent:     {counted(count.for_luck_bar, 'distinct trial')}, {counted(count.reads, 'holdout read')}")
    if holder := workspace.present_writer():
        say(f"Busy:      {holder}")
    opened, published = ledger.table(BATCHES_OPENED).filter(~pl.col("replay")), studies_in(workspace)
    for study in sorted({*published, *nights, *opened["study"]}):
        say(f"\n{study}", "bold")
        results = Results.latest(workspace, study) if study in published else None
        if results:
            as_of = results.summary["as_of"]
            say(f"  Last run:  as of {as_of:%Y-%m-%d %H:%M} UTC, {age(as_of)} ago. {headline(results.summary)}")
            if ended := ended_in_words(results.summary):
                say(f"{'':<13}{ended}")
            _show_reach(results, ledger)
        else:
            say("  Last run:  none has finished")
        later = opened.filter(pl.col("entry") > (results.summary["ledger_entries"] if results else 0), study=study)
        if later.height and not holder:
            say(f"  Broken off: the run of {later['recorded_at'][-1]:%Y-%m-%d %H:%M} UTC; the next one makes up", "red")
        next_run, trouble = nights.get(study, ("none; `miner serve` is not running this study", None))
        if trouble:
            say(f"  Trouble:   {trouble}", "red")
        say(f"  Next run:  {next_run}")
        if results:
            _show_sources(results)
            _show_changes(results)


def _nights(workspace: Workspace) -> dict[str, tuple[str, str | None]]:
    if not (serving := ServeFolder(workspace).serving()):
        return {}
    prepare_prefect(serving.access)
    from flows.server.connection import nightly_outlook, require_server

    try:
        require_server()
    except InputError as error:
        return dict.fromkeys(serving.deployments, (f"unknown: {error}", None))
    return {study: nightly_outlook(deployment) for study, deployment in serving.deployments.items()}


def _show_reach(results: Results, ledger: Ledger) -> None:
    run = results.summary
    for number, line in enumerate(of_the_reach(run)):
        say(f"{'' if number else '  Reach:':<13}{line.removeprefix('Reach: ')}")
    since_the_run = pl.col("entry") > run["ledger_entries"]
    measured = ledger.table(CALIBRATIONS).filter(since_the_run, study=run["study"], registration=run["registration"])
    if measured.height:
        say(f"  Measured:  {calibration_in_words(measured.row(-1, named=True))}")


def _show_sources(results: Results) -> None:
    sources = results.table("sources")
    unwell = sources.filter(IS_UNWELL)
    say(f"  Sources:   {unwell.height} of {sources.height} stale or failed at the last run")
    if history := history_in_words(sources):
        say(f"    {history}")
    for row in unwell.head(LINES_SHOWN).iter_rows(named=True):
        last = f"last date {row['last']:%Y-%m-%d}" if row["last"] else "nothing stored"
        say(f"    {row['series']}: {'; '.join(filter(None, [last, row['error']]))}", "yellow")
    _show_rest(unwell, "sources")


def _show_changes(results: Results) -> None:
    """A week's, so that a rerun by hand does not hide what the night brought. The gravest come first."""
    changes = results.table("history").filter(pl.col("is_new") | (pl.col("as_of") > datetime.now(UTC) - RECENT))
    say(f"  Grades:    {counted(changes.height, 'change')} in the last run and the last {RECENT.days} days")
    minor = pl.col("previous").is_null() & (pl.col("grade") == "weak")
    for row in changes.reverse().sort(minor, maintain_order=True).head(LINES_SHOWN).iter_rows(named=True):
        change = f"{row['as_of']:%Y-%m-%d}  {row['previous'] or 'new'} → {row['grade']}"
        say(f"    {change}  {row['finding_id']}  {spec_in_words(row)}", GRADE_STYLES[row["grade"]])
        say(f"      {row['cause']}")
    _show_rest(changes, "history")


def _show_rest(rows: pl.DataFrame, table: str) -> None:
    if rows.height > LINES_SHOWN:
        say(f"    and {rows.height - LINES_SHOWN:,} more, in {table}.parquet")
