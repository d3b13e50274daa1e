"""The Prefect flows."""

from prefect import flow
from prefect.task_runners import ThreadPoolTaskRunner

from flows.job import Job
from flows.runner import Parcel as Parcel
from flows.runner import PrefectRunner
from miner.results import Results
from miner.run import thread_count
from sources.ingest import Arrival


@flow(name="ingest", validate_parameters=False, persist_result=False)
def ingest_flow(job: Parcel[Job]) -> Parcel[list[Arrival]]:
    return Parcel(job.content.ingest(PrefectRunner(job.content.progress)))


@flow(name="mine", validate_parameters=False, persist_result=False, task_runner=ThreadPoolTaskRunner(thread_count()))
def mining_flow(job: Parcel[Job]) -> Parcel[Results]:
    return Parcel(job.content.mine(PrefectRunner(job.content.progress)))
