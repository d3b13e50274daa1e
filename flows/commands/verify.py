"""`miner verify`."""

import typer

from flows.commands.options import Home
from sources.errors import InputError


def verify(home: Home = None) -> None:
    """Check the ledger's hash chain. Exits 1 and names each file that was edited, removed or reordered."""
    from flows.terminal import say
    from miner.results import Results, studies_in
    from miner.workspace import Workspace

    workspace = Workspace.locate(home)
    if not workspace.exists:
        raise InputError(f"{workspace.path} is no workspace yet; pass --home, or run a study")
    published = [Results.latest(workspace, study) for study in studies_in(workspace)]
    ledger = workspace.ledger
    problems = ledger.verify()
    for results in published:
        if not problems and (seen := results.summary["ledger_entries"]) > len(ledger.entries):
            problems.append(
                f"entries after {len(ledger.entries)} were removed: {results.folder} was written after {seen}"
            )
    for problem in problems:
        say(problem, "red")
    if problems:
        raise typer.Exit(1)
    say(f"The ledger of {workspace.path} is whole: {len(ledger.entries):,} entries.")
