"""Keeping Prefect's runs true to what happened, and to the nights that were asked for."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import State
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.states import Cancelled, Crashed

from flows.nightly.deployments import tagged
from flows.nightly.naming import CATCH_UP
from flows.nightly.schedule import Schedule
from flows.server.connection import is_paused
from flows.server.serve_folder import ServeFolder
from flows.terminal.printing import say

WAS_PAUSED = "The study's nights were paused."


@dataclass(frozen=True)
class Upkeep:
    client: PrefectClient
    serve_folder: ServeFolder
    deployments: dict[str, UUID]
    """Each study's nightly deployment."""

    async def after_downtime(self, schedule: Schedule) -> None:
        await self._undo_late_cancels()
        # No other runner can be serving this workspace, so whatever claims to be under way is dead.
        for run in await self._runs_in("PENDING", "RUNNING"):
            await self._end(run, Crashed(message="`miner serve` stopped under it."))
        for run in await self._runs_in("CANCELLING"):
            await self._end(run, Cancelled(message="It was being cancelled when `miner serve` stopped."))
        for study in self.deployments:
            await self._catch_up(study, schedule)

    async def follow_the_ui(self) -> None:
        """Prefect tells nobody of a pause, and keeps the nights that were already waiting."""
        await self._undo_late_cancels()
        active_since = await self._active_since()
        for study in self.deployments:
            if study not in active_since:
                self.serve_folder.waive_nights(study)
                for run in await self._overdue(study):
                    if run.auto_scheduled or CATCH_UP in run.tags:
                        await self._end(run, Cancelled(message=WAS_PAUSED))
            elif not self.serve_folder.settled(study):
                self.serve_folder.settle(study, active_since[study])

    async def paused_studies(self) -> list[str]:
        active_since = await self._active_since()
        return [study for study in self.deployments if study not in active_since]

    async def _active_since(self) -> dict[str, datetime]:
        """For each study that is not paused, when one of its switches was last touched."""
        studies = {deployment: study for study, deployment in self.deployments.items()}
        times: dict[str, datetime] = {}
        for deployment in await self.client.read_deployments(deployment_filter=tagged(self.serve_folder.tag())):
            if deployment.id in studies and not is_paused(deployment):
                updates = [deployment.updated] + [schedule.updated for schedule in deployment.schedules]
                times[studies[deployment.id]] = max(filter(None, updates))
        return times

    async def _undo_late_cancels(self) -> None:
        """The UI forces `Cancelling` even on a run that has just ended. There is nothing left to cancel."""
        for run in await self._runs_in("CANCELLING"):
            states = [state for state in await self.client.read_flow_run_states(run.id) if not state.is_cancelling()]
            before = max(states, key=lambda state: state.timestamp, default=None)
            if before and before.is_final():
                await self._end(run, State(type=before.type, name=before.name, message=before.message))

    async def _catch_up(self, study: str, schedule: Schedule) -> None:
        """One run for all the nights missed, however many of them the server had got round to scheduling."""
        now, settled = datetime.now(UTC), self.serve_folder.settled(study)
        if not settled:
            # No night is owed: the study is new, or it was paused or not served.
            for run in await self._overdue(study):
                await self._end(run, Cancelled(message=WAS_PAUSED))
            self.serve_folder.settle(study, now)
        elif (missed := schedule.next_after(settled)) <= now:
            for run in await self._overdue(study):
                await self._end(run, Cancelled(message="One run catches up for all."))
            await self.client.create_flow_run_from_deployment(self.deployments[study], tags=[CATCH_UP])
            say(f"{study}: the run of {missed:%Y-%m-%d %H:%M %Z} was missed; catching up now.")

    async def _runs_in(self, *states: str, **conditions: Any) -> list[FlowRun]:
        wanted = FlowRunFilter.model_validate({"state": {"type": {"any_": states}}, **conditions})
        return await self.client.read_flow_runs(
            deployment_filter=tagged(self.serve_folder.tag()), flow_run_filter=wanted
        )

    async def _overdue(self, study: str) -> list[FlowRun]:
        return await self._runs_in(
            "SCHEDULED",
            deployment_id={"any_": [self.deployments[study]]},
            expected_start_time={"before_": datetime.now(UTC)},
        )

    async def _end(self, run: FlowRun, state: State[Any]) -> None:
        await self.client.set_flow_run_state(run.id, state, force=True)
