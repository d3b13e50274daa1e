"""`miner ingest`."""

from typing import Annotated

import typer

from flows.commands.options import Direct, Home, StudyArgument


def ingest(
    study: StudyArgument = "public",
    home: Home = None,
    direct: Direct = False,
    restate: Annotated[
        list[str] | None,
        typer.Option(metavar="SERIES", help="Its changed values are mended typos, not revisions. Logged."),
    ] = None,
) -> None:
    """Bring a study's sources into the store, and test nothing."""
    from threadpoolctl import threadpool_limits

    from flows.job import Job
    from flows.launch import run_ingest
    from flows.terminal.inspection import show_remarks
    from flows.terminal.printing import progress, say
    from flows.terminal.summary import show_arrivals
    from miner.inspection.reading import remarks_on_stored
    from miner.known_studies import find_study
    from miner.workspace.home import Workspace

    loaded = find_study(study, home, needs_sources=True)
    workspace = Workspace.locate(home, remember=True)
    with progress() as show_progress:
        arrivals = run_ingest(
            Job(loaded, workspace, restate=tuple(restate or ()), progress=show_progress), direct=direct
        )
        with threadpool_limits(1, "blas"):  # its threads would only spin between the checks' small products
            remarks = remarks_on_stored(loaded, workspace.store, show_progress)
    show_arrivals(arrivals)
    show_remarks(map(vars, remarks))
    say(f"Workspace: {workspace.path}")
