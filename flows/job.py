"""What `miner run` is asked to do, and doing it directly or through Prefect."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime

from flows.environment import prepare_prefect, users_prefect_folder, users_server
from flows.service import Service
from grid.study import Study
from miner.ingestion import check_local_files, ingest
from miner.results import Results
from miner.run import DirectRunner, Options, Runner, thread_count
from miner.workspace import Workspace
from sources.errors import InputError
from sources.ingest import Arrival


@dataclass(frozen=True)
class Job:
    study: Study
    workspace: Workspace
    as_of: datetime | None = None
    options: Options = field(default_factory=Options)
    restate: tuple[str, ...] = ()
    progress: Callable[[str], None] = lambda _: None
    on_arrivals: Callable[[list[Arrival]], None] = lambda _: None
    skip_ingest: bool = False
    dask: str | None = None
    """A scheduler's address, or "local"."""
    watched: bool = True
    """Whether the Prefect server outlives the run, so that someone may see its artifacts and events."""

    def ingest(self, runner: Runner) -> list[Arrival]:
        arrivals = runner.call("ingest", ingest, self.study, self.workspace, restate=self.restate, progress=runner.say)
        self.on_arrivals(arrivals)
        return arrivals

    def mine(self, runner: Runner) -> Results:
        from miner.pipeline import mine

        if not self.skip_ingest:
            self.ingest(runner)
        return mine(self.study, self.workspace, self.as_of, runner, self.options)


def run_ingest(job: Job, *, direct: bool) -> list[Arrival]:
    if direct:
        return job.ingest(DirectRunner(job.progress))
    with _with_prefect(job) as job:
        from flows.mining import ingest_in_a_flow

        return ingest_in_a_flow(job)


def run_mining(job: Job, *, direct: bool) -> Results:
    """Ingest, then mine."""
    thread_count()  # refuses a bad MINER_THREADS before anything is written
    if job.dask:
        from flows.cluster import require_dask

        if direct:
            raise InputError("--dask runs through Prefect; leave out --direct or --dask")
        require_dask()
    if direct:
        return job.mine(DirectRunner(job.progress))
    with _with_prefect(job) as job:
        from flows.mining import mine_in_a_flow

        return mine_in_a_flow(job)


@contextmanager
def _with_prefect(job: Job) -> Iterator[Job]:
    """The user's server, else that of this workspace's `miner serve`, else one for this run alone."""
    serving = Service(job.workspace).running()
    if access := users_server() or (serving and serving[0]):
        prepare_prefect(access)
        from flows.connection import require_server

        require_server()
        yield job
        return

    from flows.server import new_login, started_server

    with started_server(users_prefect_folder(), new_login(), temporary=True) as server:
        check_local_files(job.study, job.workspace, job.restate)  # while it starts, and without waiting for it
        job.progress("starting Prefect (--direct does without it)")
        prepare_prefect(server.access)
        from flows.connection import flush

        server.wait_until_ready()
        try:
            yield replace(job, watched=False)
        finally:
            flush()
