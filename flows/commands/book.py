"""`miner book`."""

from typing import Annotated

import typer

from flows.commands.options import Home
from flows.terminal.frames import Format, FormatOption


def book(
    record: Annotated[bool, typer.Option("--record", help="Only the live record, with a row for each edge.")] = False,
    form: FormatOption = Format.table,
    home: Home = None,
) -> None:
    """Net the robust edges of all studies into one position for each instrument, and show the live record.

    Each idea gets equal risk. The live record is what the signals that were published in time would have earned, after
    costs, beside what was forecast. CSV and JSON give the positions, or with --record the record.
    """
    from flows.terminal.book import show_positions, show_record, warn_of_gaps
    from flows.terminal.frames import show_frame
    from flows.terminal.printing import say
    from miner.results.book import Book
    from miner.workspace.home import Workspace

    whole = Book.of(Workspace.locate(home))
    if form is not Format.table:
        show_frame(whole.record if record else whole.positions, form)
        warn_of_gaps(whole.uncounted if record else whole.notes)
        return
    if not record:
        show_positions(whole)
        say()
    show_record(whole)
