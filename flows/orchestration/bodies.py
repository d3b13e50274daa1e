"""The bodies of the Prefect flows, and the flows that `miner run` and `miner ingest` start."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl
from prefect import Flow, State

from flows.job import Job
from flows.orchestration.artifacts import create_artifacts
from flows.orchestration.endings import completed, failed, note_in_the_name
from flows.orchestration.events import emit_grade_changes, untold_changes
from flows.orchestration.occasion import Occasion
from flows.orchestration.runner import USERS_FAULTS, PrefectRunner, literal, log
from flows.orchestration.workers import require_workers, task_runner
from flows.server.serve_folder import ServeFolder
from flows.terminal.summary import ingested
from miner.results.arrivals import notes_on
from miner.results.query import IS_UNWELL
from miner.results.runs import Results
from miner.results.wording import below_the_headline, counted, headline, spec_in_words
from sources.ingest import Arrival
from sources.words import some_of

_PENDING: ContextVar[Callable[[], State[Any]]] = ContextVar("pending")
"""A flow and its parameters are pickled with each task sent to Dask, so the job is neither closure nor parameter."""


def mining(job: Job) -> State[Any]:
    occasion, arrivals = Occasion(), list[Arrival]()
    try:
        occasion = Occasion.before(job)
        note_in_the_name(occasion.label)
        require_workers(job.dask)
        results = _logging_arrivals(job, arrivals).mine(PrefectRunner(job.progress, remote=bool(job.dask)))
    except USERS_FAULTS as error:
        return failed(error, occasion)
    occasion = Occasion.after(job, results)
    note_in_the_name(occasion.label)
    _log_results(results, occasion)

    serve_folder = ServeFolder(job.workspace)
    untold = untold_changes(results, serve_folder)
    create_artifacts(results, untold, occasion)
    if job.server_lasts:
        emit_grade_changes(results, untold, serve_folder)
    stale = results.table("sources").filter(IS_UNWELL)["series"].to_list()
    sentences = [occasion.notice, headline(results.summary), _changed(arrivals)]
    return completed(results, sentences, stale, replay=occasion.replay)


def ingesting(job: Job) -> State[Any]:
    try:
        arrivals = _logging_arrivals(job, []).ingest(PrefectRunner(job.progress))
    except USERS_FAULTS as error:
        return failed(error, Occasion())
    stale = [arrival.name for arrival in arrivals if arrival.error]
    return completed(arrivals, [ingested(arrivals), _changed(arrivals)], stale)


def _logging_arrivals(job: Job, kept: list[Arrival]) -> Job:
    def log_them(arrivals: list[Arrival]) -> None:
        for arrival in arrivals:
            if arrival.added:
                log(f"{arrival.name}: {counted(arrival.added, 'new value')}")
        for note in notes_on(arrivals):
            log(note, logging.WARNING)
        kept.extend(arrivals)
        job.on_arrivals(arrivals)

    return replace(job, on_arrivals=log_them)


def _changed(arrivals: list[Arrival]) -> str:
    counts = {arrival.name: count for arrival in arrivals if (count := arrival.changed + arrival.restated)}
    return f"{counted(sum(counts.values()), 'stored value')} changed, in {some_of(list(counts))}." if counts else ""


def _log_results(results: Results, occasion: Occasion) -> None:
    for row in results.findings.filter(pl.col("grade") != "weak").iter_rows(named=True):
        title = f"{row['grade']} {row['finding_id']}: {spec_in_words(row)}."
        log(" ".join(filter(None, [title, row["rule"], row["reason"]])))
    run = results.summary
    log(" ".join(filter(None, [occasion.notice, headline(run), *below_the_headline(run)])))
    log(f"The report is under Artifacts. The tables are in {results.folder}")


def _work(study: str) -> State[Any]:
    return _PENDING.get()()


def _in_a_flow(name: str, body: Callable[[Job], State[Any]], job: Job) -> Any:
    _PENDING.set(partial(body, job))
    run_name = literal(f"{job.study.name} by command")
    flow = Flow(_work, name=name, flow_run_name=run_name, persist_result=False, task_runner=task_runner(job.dask))
    parcel: Any = flow(job.study.name)
    return parcel.content


def mine_in_a_flow(job: Job) -> Results:
    return _in_a_flow("mine", mining, job)


def ingest_in_a_flow(job: Job) -> list[Arrival]:
    return _in_a_flow("ingest", ingesting, job)
