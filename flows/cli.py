"""The `miner` command: one line for each subcommand, and the one place where errors become messages."""

import atexit
import gc
import io
import sys

import typer

from flows.commands import (
    backup,
    book,
    calibrate,
    columns,
    data,
    demo,
    explain,
    findings,
    holdout,
    ingest,
    init,
    judge,
    plan,
    repair,
    report,
    restore,
    rows,
    run,
    serve,
    signals,
    sources,
    sql,
    status,
    trials,
    verify,
)
from sources.errors import MinerError

INTERRUPTED = 130
"""Typer's exit status after Ctrl-C."""
OBJECTS_BETWEEN_COLLECTIONS = 200_000

app = typer.Typer(
    help="What survives a hostile search of cheap public data?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(init.init)
app.command()(plan.plan)
app.command()(judge.judge)
app.command(cls=run.WithOptionalDaskAddress)(run.run)
app.command(cls=run.WithOptionalDaskAddress)(serve.serve)
app.command()(status.status)
app.command()(signals.signals)
app.command()(book.book)
app.command()(ingest.ingest)
app.command()(report.report)
app.command()(findings.findings)
app.command()(explain.explain)
app.command()(sql.sql)
app.command()(columns.columns)
app.command()(rows.rows)
app.add_typer(data.app, name="data")
app.add_typer(sources.app, name="sources")
app.add_typer(holdout.app, name="holdout")
app.add_typer(trials.app, name="trials")
app.command()(calibrate.calibrate)
app.command()(verify.verify)
app.command()(repair.repair)
app.command()(backup.backup)
app.command()(restore.restore)


def main() -> None:
    # Most objects here are those of libraries, and last as long as the process. Looking for garbage among them took a
    # sixth of a run, part of it at the exit.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows gives a pipe or file an encoding that has no "→"
    try:
        app()
    except (MinerError, OSError) as error:
        from flows.terminal.printing import printable

        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            print("Interrupted. Nothing is lost, and trials that were begun still count.", file=sys.stderr)
        raise
