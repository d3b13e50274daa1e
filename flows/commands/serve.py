"""`miner serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from flows.commands.options import Home
from flows.commands.run import Dask, KeepRuns
from sources.errors import InputError
from sources.paths import user_path

AFTER_NEW_YORKS_EVENING = "30 6 * * *"
"""In UTC, all year. Yahoo's last close is reported missing from 20:00 to 22:00 there, and others count from 23:59."""


def serve(
    studies: Annotated[
        list[str] | None, typer.Argument(metavar="[STUDY]...", help="Studies' files or names. By default public.")
    ] = None,
    home: Home = None,
    cron: Annotated[str, typer.Option(help="When each study is run.")] = AFTER_NEW_YORKS_EVENING,
    timezone: Annotated[str, typer.Option(help="The time zone of --cron, such as America/New_York.")] = "UTC",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The UI's port on 127.0.0.1; 0 takes a free one.")] = 4200,
    keep_runs: KeepRuns = 30,
    dask: Dask = None,
) -> None:
    """Run studies every night, with Prefect's UI. Uses the server in PREFECT_API_URL, or starts its own."""
    import asyncio
    from contextlib import ExitStack
    from datetime import UTC, datetime

    from flows.nightly.schedule import Schedule
    from flows.orchestration.workers import require_dask
    from flows.server.environment import prepare_prefect, users_server
    from flows.server.loading import loading_for_good
    from flows.server.serve_folder import ServeFolder
    from flows.server.starting import started_server
    from flows.terminal.printing import say
    from miner.runner import thread_count
    from miner.workspace.home import Workspace

    if os.name == "nt":
        raise InputError("`miner serve` needs Linux, macOS or WSL; on Windows, have Task Scheduler start `miner run`")
    paths, schedule = _by_name(studies or ["public"], home), Schedule(cron, timezone)
    thread_count()
    if dask:
        require_dask()
    workspace = Workspace.locate(home, remember=True)
    serve_folder = ServeFolder(workspace)
    with ExitStack() as stack:
        stack.enter_context(serve_folder.claimed())
        server, access = None, users_server()
        if not access:
            folder = serve_folder.prefect_folder()
            server = stack.enter_context(started_server(folder, workspace.path, serve_folder.login(), port=port))
            access = server.access
            say("Starting Prefect.")
        _move_to(serve_folder.path)
        prepare_prefect(access, log_level="ERROR")
        with loading_for_good():
            from flows.nightly.forms import ServedStudies
            from flows.nightly.loop import serve_until_stopped
            from flows.server.connection import require_server

        if server:
            server.wait_until_ready()
        require_server()
        workspace.create()

        def on_ready(deployments: dict[str, str], paused: list[str]) -> None:
            serve_folder.announce(access, deployments)
            login = f"the user:password in {serve_folder.login_file}" if server else "that server's own login"
            elsewhere = None if server else os.environ.get("PREFECT_UI_URL")
            say(f"UI:        {elsewhere or access.api_url.removesuffix('/api')}", "bold")
            say(f"Log in:    with {login}")
            say(f"Workspace: {workspace.path}")
            if active := [study for study in deployments if study not in paused]:
                say(f"Next run:  {schedule.next_after(datetime.now(UTC)):%Y-%m-%d %H:%M %Z}, of {', '.join(active)}")
            if paused:
                say(f"Paused:    {', '.join(paused)}; no night is run until you switch it on in the UI", "yellow")
            say("Serving. Ctrl-C stops it.")

        served = ServedStudies(workspace.path, paths, keep_runs, dask)
        asyncio.run(serve_until_stopped(served, schedule, serve_folder, server, on_ready))


def _move_to(folder: Path) -> None:
    """Runs start in the current folder, where a user's own flows.py or sources.py could be taken for ours."""
    plugins = filter(None, os.environ.get("MINER_PLUGINS", "").split(os.pathsep))
    os.environ["MINER_PLUGINS"] = os.pathsep.join(str(user_path(path).absolute()) for path in plugins)
    os.chdir(folder)


def _by_name(studies: list[str], home: Path | None) -> dict[str, Path]:
    from miner.known_studies import find_study

    paths: dict[str, Path] = {}
    for called in studies:
        study = find_study(called, home, needs_sources=True)
        name, path = study.name, study.file
        assert path, "a study whose sources can be read has a file"
        if (first := paths.setdefault(name, path)) != path:
            raise InputError(f"{first} and {path} are both called {name!r}; give one another `name`")
    return paths
