"""`miner columns`."""

from typing import Annotated

import typer

from sources.errors import InputError


def columns(
    tables: Annotated[list[str] | None, typer.Argument(metavar="[TABLE]...", help="By default, all.")] = None,
) -> None:
    """Say what each table of a run's results, or of the book, holds, and what its columns mean."""
    from flows.terminal.printing import say, table
    from miner.results.columns import read_meanings
    from miner.results.schemas import TABLES
    from sources.model import suggestion

    meanings = read_meanings()
    names = [name.removesuffix(".parquet") for name in tables or meanings.tables]
    for name in names:
        if name not in meanings.tables:
            raise InputError(f"there is no table {name!r}; {suggestion(name, meanings.tables)}")
    for name in names:
        say(f"{name}.parquet" if name in TABLES else name, "bold")
        say(meanings.tables[name].about)
        table(["column", "meaning"], meanings.tables[name].columns.items(), indent="  ")
        say()
    say(meanings.units)
