"""The protocol, a stage a line. Every way of running a study comes through here."""

from datetime import datetime

from threadpoolctl import threadpool_limits

from grid.layout import LaidOut
from miner.checklist.findings import find
from miner.grades import former_leads, grade
from miner.holdout.cuts import cut
from miner.holdout.market import Market, inspect
from miner.holdout.stage import read_holdouts
from miner.holdout.watch import watch
from miner.live.recording import record_signals
from miner.register import register
from miner.results.portraits import portray_all
from miner.results.publishing import publish
from miner.results.runs import Results
from miner.results.tables.mined import Mined
from miner.run import Options, Run, begin
from miner.runner import DirectRunner, Runner
from miner.search.evaluation import evaluate
from miner.strategies.reading import read_books
from miner.strategies.stage import apart, enter_all, findings_of, for_the_rest, judge_all
from miner.workspace.home import Workspace


def mine(
    study: LaidOut,
    workspace: Workspace,
    as_of: datetime | None = None,
    runner: Runner | None = None,
    options: Options | None = None,
) -> Results:
    """Test a study on what the workspace's store knew at `as_of`, and publish the graded tables."""
    runner = runner or DirectRunner()
    # Targets are spread over threads. BLAS adds none of its own, which would make sums depend on their number.
    with workspace.writing(f"a run of {study.name}", runner.say), threadpool_limits(1, "blas"):
        return _stages(begin(study, workspace, as_of, options or Options()), runner)


def _stages(run: Run, runner: Runner) -> Results:
    stage = runner.call
    entered = enter_all(run, read_books(run))  # strategies that were made elsewhere
    registered = stage("register", register, run)
    market = stage("features", Market.load, run.grid, run.workspace.store, run.as_of)
    subjects = stage("cut", cut, run, market)
    remarks = inspect(market, subjects)
    evaluated = evaluate(run, registered.specs_entry, subjects, former_leads(run), runner)  # screen and gauntlet
    findings = stage("checklist", find, run, registered.registration, evaluated)
    judged = stage("judge", judge_all, run, entered, former_leads(run)) if entered else []
    run = for_the_rest(run, judged)
    tried, reads = stage("holdout", read_holdouts, run, registered.registration, market, subjects, evaluated, findings)
    watched = stage("forward watch", watch, run, market, reads, tried)
    graded, strategies = apart(stage("grade", grade, run, watched + findings_of(judged)))
    portraits = portray_all(market, subjects, graded.findings, runner) if run.options.presentation else []
    mined = Mined(run, registered, market, subjects, remarks, evaluated, reads, graded, portraits, judged, strategies)
    results = stage("publish", publish, mined)
    record_signals(run, market, reads, graded.findings, results.table("signals"))
    return results
