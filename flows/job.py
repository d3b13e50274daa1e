"""What `miner run` is asked to do, and doing it directly or through Prefect."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from grid.study import Study
from miner.ingestion import ingest
from miner.results import Results
from miner.run import DirectRunner, Options, Runner
from miner.workspace import Workspace
from sources.ingest import Arrival


@dataclass(frozen=True)
class Job:
    study: Study
    workspace: Workspace
    as_of: datetime | None = None
    options: Options = field(default_factory=Options)
    restate: tuple[str, ...] = ()
    progress: Callable[[str], None] = lambda _: None

    def ingest(self, runner: Runner) -> list[Arrival]:
        return runner.call("ingest", ingest, self.study, self.workspace, restate=self.restate, progress=self.progress)

    def mine(self, runner: Runner) -> Results:
        from miner.pipeline import mine

        return mine(self.study, self.workspace, self.as_of, runner, self.options)


def run_ingest(job: Job, *, direct: bool) -> list[Arrival]:
    if direct:
        return job.ingest(DirectRunner(job.progress))
    _start_prefect(job)
    from flows.mining import Parcel, ingest_flow

    return ingest_flow(Parcel(job)).content


def run_mining(job: Job, *, direct: bool) -> Results:
    if direct:
        return job.mine(DirectRunner(job.progress))
    _start_prefect(job)
    from flows.mining import Parcel, mining_flow

    return mining_flow(Parcel(job)).content


def _start_prefect(job: Job) -> None:
    from flows.environment import prepare_prefect

    job.progress("starting Prefect (--direct does without it)")
    prepare_prefect()
