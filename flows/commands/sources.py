"""`miner sources`."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime
from textwrap import indent
from typing import Annotated

import typer

from sources.errors import InputError

app = typer.Typer(help="The public sources.", no_args_is_help=True)

STYLES = {"ok": "green", "failed": "red", "skipped": "dim"}
Names = Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help="By default, all.")]


def _chosen(names: list[str] | None, known: Collection[str]) -> list[str]:
    from sources.model import suggestion

    for name in names or ():
        if name not in known:
            raise InputError(f"there is no public source {name!r}; {suggestion(name, known)}")
    return list(dict.fromkeys(names or known))


@app.command("list")
def list_sources(names: Names = None) -> None:
    """Describe each public source of series: its values, when they count as known, its keys and its terms."""
    from flows.terminal.printing import say
    from sources.public.check import public_adapters
    from sources.public.description import describe

    adapters = public_adapters()
    for name in _chosen(names, adapters):
        say(name, "bold")
        say(indent(describe(adapters[name]), "  ") + "\n")


@app.command()
def check(names: Names = None) -> None:
    """Ask each source for its last few weeks, and say which answer as expected. Exits 1 if any does not."""
    from flows.terminal.printing import say
    from sources.public.check import check_sources, checkable_sources

    known = checkable_sources()
    width, results = max(map(len, known)), Counter[str]()
    for checked in check_sources(_chosen(names, known), datetime.now(UTC)):
        say(f"{checked.source:<{width}}  {checked.result:<7}  {checked.detail}", STYLES[checked.result])
        results[checked.result] += 1
    say(f"\n{results['ok']} answered as expected, {results['failed']} did not, {results['skipped']} skipped.")
    if results["failed"]:
        raise typer.Exit(1)
