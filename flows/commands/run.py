"""`miner run`."""

from typing import Annotated

import typer

from flows.commands.options import AsOf, Direct, Home, StudyArgument, parse_as_of


def run(
    study: StudyArgument = "public",
    home: Home = None,
    as_of: AsOf = None,
    direct: Direct = False,
    no_holdout: Annotated[bool, typer.Option("--no-holdout", help="Explore without spending a holdout.")] = False,
    reason: Annotated[str | None, typer.Option(help="Why the study was changed; kept with the amendment.")] = None,
    keep_runs: Annotated[int, typer.Option(min=1, help="How many runs keep their full tables and report.")] = 30,
) -> None:
    """Ingest a study's sources, test its grid and grade what survives."""
    from flows.job import Job, run_ingest, run_mining
    from flows.summary import show_arrivals, show_run
    from flows.terminal import progress
    from grid.study import load_study
    from miner.run import Options
    from miner.workspace import Workspace

    loaded, time = load_study(study), parse_as_of(as_of)
    workspace = Workspace.locate(home, remember=True)
    with progress() as report:
        job = Job(loaded, workspace, time, Options(not no_holdout, reason, keep_runs=keep_runs), progress=report)
        show_arrivals(run_ingest(job, direct=direct))
        results = run_mining(job, direct=direct)
    show_run(results, workspace)
