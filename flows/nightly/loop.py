"""Running what is due until told to stop."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress

import httpx
from prefect import get_client
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner as DeploymentRunner
from prefect.settings import get_current_settings

from flows.nightly.deployments import Deployer
from flows.nightly.forms import ServedStudies
from flows.nightly.schedule import Schedule
from flows.nightly.upkeep import Upkeep
from flows.server.serve_folder import ServeFolder
from flows.server.starting import Server
from sources.errors import MinerError


async def serve_until_stopped(
    served: ServedStudies,
    schedule: Schedule,
    serve_folder: ServeFolder,
    server: Server | None,
    on_ready: Callable[[dict[str, str], list[str]], None],
) -> None:
    """`on_ready` is given each study's nightly deployment, and the studies that are paused."""
    # One run at a time, in order. Stopping pauses nothing, so that the schedule is there after a restart.
    runner = DeploymentRunner(limit=1, pause_on_shutdown=False, prefetch_seconds=0)
    async with get_client() as client:
        deployments = await Deployer(client, runner, served, serve_folder, shared=server is None).deploy(schedule)
        upkeep = Upkeep(client, serve_folder, deployments)
        await upkeep.after_downtime(schedule)
        await upkeep.follow_the_ui()
        ids = {study: str(deployment) for study, deployment in deployments.items()}
        on_ready(ids, await upkeep.paused_studies())

        signal.signal(signal.SIGINT, runner.handle_sigterm)
        tasks = [asyncio.create_task(runner.start()), asyncio.create_task(_keep_up(upkeep))]
        if server:
            tasks.append(asyncio.create_task(_fail_when_it_stops(server)))
        ended, others = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in others:
            task.cancel()
        await asyncio.gather(*ended)


async def _keep_up(upkeep: Upkeep) -> None:
    while True:
        await asyncio.sleep(get_current_settings().runner.poll_frequency)
        # A shared server may be away for a moment, or a run be deleted under us. The runner reports a lasting fault.
        with suppress(httpx.HTTPError, ObjectNotFound):
            await upkeep.follow_the_ui()


async def _fail_when_it_stops(server: Server) -> None:
    while server.process.poll() is None:
        await asyncio.sleep(1)
    raise MinerError(f"Prefect's server stopped; see {server.folder / 'server.log'}, and start again")
