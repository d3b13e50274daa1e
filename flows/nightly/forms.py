"""The flows that `miner serve` deploys. Their parameters are the form that the UI shows."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from prefect import Flow, State
from prefect.runtime import flow_run
from prefect.states import Completed
from pydantic import Field

from flows.job import Job
from flows.nightly.naming import renamed, run_name
from flows.orchestration.bodies import ingesting, mining
from flows.orchestration.endings import failed, refused
from flows.orchestration.occasion import Occasion
from flows.orchestration.runner import USERS_FAULTS
from flows.orchestration.workers import task_runner
from flows.server.serve_folder import ServeFolder
from flows.terminal.printing import say
from grid.study import Study, load_study
from miner.run import Options, parse_as_of
from miner.workspace.home import Workspace
from sources.errors import InputError

TimeAsText = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
"""The form offers a calendar, and the flow gets the text: as a `datetime`, "20150115" would be seconds since 1970."""


@dataclass(frozen=True)
class ServedStudies:
    home: Path
    studies: Mapping[str, Path]
    keep_runs: int
    dask: str | None

    def nightly_flow(self) -> Flow[..., Any]:
        def nightly(study: str) -> State[Any]:
            """Ingest and mine a study. Of several missed nights, only the first is run.

            Args:
                study: One of the studies being served.
            """
            serve_folder, due = ServeFolder(Workspace(self.home)), flow_run.scheduled_start_time
            if (settled := serve_folder.settled(study)) and due <= settled:
                return Completed(name="Skipped", message="A later run has already caught up with this night.")
            began = datetime.now(UTC)
            state = self._do(mining, study)
            if state.is_completed():
                serve_folder.settle(study, began)
            return state

        return self._flow(nightly, "nightly", self.dask)

    def mining_flow(self) -> Flow[..., Any]:
        def mine(
            study: str, as_of: TimeAsText | None = None, skip_ingest: bool = False, no_holdout: bool = False
        ) -> State[Any]:
            """Ingest a study's sources, test its grid and grade what survives.

            Args:
                study: One of the studies being served.
                as_of: Hide all that was not known by this time. Leave it out to use the present.
                skip_ingest: Use what is stored, and fetch nothing.
                no_holdout: Explore without spending a holdout.
            """
            try:
                time = parse_as_of(as_of)
            except InputError as error:
                return refused(error, renamed(flow_run.name, str(error)))
            return self._do(mining, study, as_of=time, skip_ingest=skip_ingest, holdout=not no_holdout)

        return self._flow(mine, "by hand", self.dask)

    def ingest_flow(self) -> Flow[..., Any]:
        def ingest(study: str) -> State[Any]:
            """Bring a study's sources into the store, and test nothing.

            Args:
                study: One of the studies being served.
            """
            return self._do(ingesting, study)

        return self._flow(ingest, "ingest", None)

    def _flow(self, function: Callable[..., Any], kind: str, dask: str | None) -> Flow[..., Any]:
        function.__annotations__["study"] = Literal[tuple(self.studies)]  # a choice in the form, and never a path
        return Flow(function, flow_run_name=lambda: run_name(kind), persist_result=False, task_runner=task_runner(dask))

    def _do(
        self,
        body: Callable[[Job], State[Any]],
        name: str,
        *,
        as_of: datetime | None = None,
        skip_ingest: bool = False,
        holdout: bool = True,
    ) -> State[Any]:
        _follow_the_runner()
        gc.freeze()  # this process ends with the run, and the next run waits while it sweeps up Prefect's models
        try:
            study, workspace = self._study(name), Workspace(self.home)
        except USERS_FAULTS as error:
            return failed(error, Occasion())
        options = Options(holdout=holdout, keep_runs=self.keep_runs)
        state = body(Job(study, workspace, as_of, options, skip_ingest=skip_ingest, dask=self.dask))
        say(f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC  {name}: {state.message}")
        return state

    def _study(self, name: str) -> Study:
        """It is read anew for each run, so that an edit needs no restart."""
        study = load_study(self.studies[name])
        if study.name != name:
            raise InputError(f"{self.studies[name]} is now called {study.name!r}; restart `miner serve`")
        return study


def _follow_the_runner() -> None:
    """If the runner is killed, this run must not go on holding the workspace's lock with no server to report to."""

    def follow(runner: multiprocessing.process.BaseProcess) -> None:
        runner.join()
        os.kill(os.getpid(), signal.SIGKILL)

    if runner := multiprocessing.parent_process():
        threading.Thread(target=follow, args=[runner], daemon=True).start()
