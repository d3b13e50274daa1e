"""Doing a job directly, or through Prefect."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from flows.job import Job
from flows.server.environment import (
    Access,
    new_login,
    prepare_prefect,
    private_folder,
    users_prefect_folder,
    users_server,
)
from flows.server.loading import loading_for_good
from flows.server.serve_folder import ServeFolder
from miner.ingestion import check_local_files
from miner.results.runs import Results
from miner.runner import DirectRunner, thread_count
from sources.errors import InputError
from sources.ingest import Arrival


def run_ingest(job: Job, *, direct: bool) -> list[Arrival]:
    if direct:
        return job.ingest(DirectRunner(job.progress))
    with _with_prefect(job) as job:
        from flows.orchestration.bodies import ingest_in_a_flow

        return ingest_in_a_flow(job)


def run_mining(job: Job, *, direct: bool) -> Results:
    """Ingest, then mine."""
    thread_count()  # refuses a bad MINER_THREADS before anything is written
    if job.dask:
        from flows.orchestration.workers import require_dask

        if direct:
            raise InputError("--dask runs through Prefect; leave out --direct or --dask")
        require_dask()
    if direct:
        from flows.terminal.compiling import noting_compilation

        with noting_compilation(job.progress) as progress:
            return job.mine(DirectRunner(progress))
    with _with_prefect(job, _load_the_pipeline) as job:
        from flows.orchestration.bodies import mine_in_a_flow
        from flows.terminal.compiling import noting_compilation

        with noting_compilation(job.progress) as progress:
            return mine_in_a_flow(replace(job, progress=progress))


@contextmanager
def _with_prefect(job: Job, load: Callable[[], None] = lambda: None) -> Iterator[Job]:
    """The user's server, else that of this workspace's `miner serve`, else one for this run alone.

    `load` loads what the job will need, while that server starts.
    """
    serving = ServeFolder(job.workspace).serving()
    if access := users_server() or (serving and serving.access):
        _load(access, load)
        from flows.server.connection import require_server

        require_server()
        yield job
        return

    from flows.server.starting import started_server

    if not job.study.is_record:
        check_local_files(job.study, job.workspace, job.restate)  # so that a refused command leaves nothing behind
    with started_server(_folder_for_runs(job), job.workspace.path, new_login(), temporary=True) as server:
        job.progress("starting Prefect (--direct does without it)")
        _load(server.access, load)
        from flows.server.connection import flush

        server.wait_until_ready()
        try:
            yield replace(job, server_lasts=False)
        finally:
            flush()


def _folder_for_runs(job: Job) -> Path:
    """That of `miner serve`, whose UI will show this run too, unless it belongs to another user of the workspace."""
    try:
        return ServeFolder(job.workspace).prefect_folder()
    except PermissionError:
        return private_folder(users_prefect_folder() / "temporary-server")


def _load(access: Access, load: Callable[[], None]) -> None:
    prepare_prefect(access)
    with loading_for_good():
        import_module("flows.orchestration.bodies")
        load()


def _load_the_pipeline() -> None:
    from miner.stats.arrays import start_numba

    import_module("miner.pipeline")
    start_numba()
