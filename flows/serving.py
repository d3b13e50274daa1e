"""Deploying the flows, clearing up after downtime, and running what is due until told to stop."""

import asyncio
import signal
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import Flow, get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.states import Cancelled, Crashed
from prefect.types.entrypoint import EntrypointType

from flows.schedule import Schedule
from flows.served import Served
from flows.server import Server
from flows.service import Service
from flows.terminal import say
from sources.errors import MinerError

POLL_SECONDS = 3


async def serve_until_stopped(
    served: Served,
    schedule: Schedule,
    service: Service,
    server: Server | None,
    on_ready: Callable[[dict[str, str]], None],
) -> None:
    # One run at a time, in order. Stopping pauses nothing, so that the schedule is there after a restart.
    runner = Runner(limit=1, pause_on_shutdown=False, query_seconds=POLL_SECONDS, prefetch_seconds=0)
    nightly, by_hand = await _deploy(runner, served, schedule, service.tag(), shared=server is None)
    async with get_client() as client:
        await _clear_up(client, service.tag(), {*nightly.values(), *by_hand})
        for study, deployment in nightly.items():
            await _catch_up(client, service, schedule, study, deployment)
    on_ready({study: str(deployment) for study, deployment in nightly.items()})

    signal.signal(signal.SIGINT, runner.handle_sigterm)
    running = asyncio.create_task(runner.start())
    while not (await asyncio.wait([running], timeout=1))[0]:
        if server and server.process.poll() is not None:
            running.cancel()
            raise MinerError(f"Prefect's server stopped; see {server.folder / 'server.log'}, and start again")
    await running


async def _deploy(
    runner: Runner, served: Served, schedule: Schedule, tag: str, *, shared: bool
) -> tuple[dict[str, UUID], list[UUID]]:
    """The runner is handed the flows themselves, so it runs no code or pull step that the server names."""

    async def add(flow: Flow[..., Any], name: str, study: str, cron: Schedule | None = None) -> UUID:
        return await runner.aadd_flow(
            flow,
            name=f"{name} ({tag})" if shared else name,  # or two workspaces would take each other's runs
            schedule=Cron(cron.cron, timezone=cron.zone) if cron else None,
            parameters={"study": study},
            tags=[tag],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )

    nightly = {study: await add(served.nightly_flow(), f"{study} nightly", study, schedule) for study in served.studies}
    first = next(iter(served.studies))
    by_hand = [await add(served.mining_flow(), "mine now", first), await add(served.ingest_flow(), "ingest now", first)]
    return nightly, by_hand


async def _clear_up(client: PrefectClient, tag: str, current: set[UUID]) -> None:
    """No other runner can be serving this workspace, so whatever claims to be running is dead."""
    ours = DeploymentFilter.model_validate({"tags": {"all_": [tag]}})
    unfinished = FlowRunFilter.model_validate({"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}})
    for run in await client.read_flow_runs(deployment_filter=ours, flow_run_filter=unfinished):
        await client.set_flow_run_state(run.id, Crashed(message="`miner serve` stopped under it."), force=True)
    for deployment in await client.read_deployments(deployment_filter=ours):
        if deployment.id not in current and not deployment.paused:
            await client.pause_deployment(deployment.id)


async def _catch_up(client: PrefectClient, service: Service, schedule: Schedule, study: str, deployment: UUID) -> None:
    """One run for all the nights missed, however many of them the server had got round to scheduling."""
    now, settled = datetime.now(UTC), service.settled(study)
    if not settled:
        service.settle(study, now)
    elif (missed := schedule.next_after(settled)) <= now:
        overdue = {"state": {"type": {"any_": ["SCHEDULED"]}}, "expected_start_time": {"before_": now}}
        late = FlowRunFilter.model_validate(overdue | {"deployment_id": {"any_": [deployment]}})
        for run in await client.read_flow_runs(flow_run_filter=late):
            await client.set_flow_run_state(run.id, Cancelled(message="One run catches up for all."), force=True)
        await client.create_flow_run_from_deployment(deployment, tags=["catch-up"])
        say(f"{study}: the run of {missed:%Y-%m-%d %H:%M %Z} was missed; catching up now.")
