"""The holdout stage: bring back what was frozen before, freeze what is ready, and only then read."""

from collections.abc import Mapping
from dataclasses import replace

from grid.registration import Registration
from miner.checklist.findings import Finding
from miner.holdout.eligibility import Choice, choose
from miner.holdout.freezing import freeze
from miner.holdout.market import Market
from miner.holdout.reads import Reads, record_verdicts
from miner.holdout.restoring import Tried, with_frozen
from miner.holdout.verdicts import score
from miner.run import Run
from miner.search.evaluation import Evaluated
from miner.search.subject import Subject
from sources.errors import InputError


def read_holdouts(
    run: Run,
    registration: Registration,
    market: Market,
    subjects: Mapping[str, Subject],
    evaluated: Evaluated,
    findings: list[Finding],
) -> tuple[list[Tried], Reads]:
    may_write = not run.reads_no_holdout_because
    if may_write:
        _read_what_is_frozen(run, market)  # left by a crash
    reads = Reads.of(run)
    measured = {
        (spec, subjects[spec.target].cut, subjects[spec.target].method): evidence
        for spec, evidence in evaluated.measured.values()
    }
    restored = with_frozen(run, registration, market, reads, findings, measured)
    _require_readable(run, restored)
    choices = choose(run, market, subjects, reads, restored)
    _require_chosen(run, choices)
    if may_write and (chosen := [choice for choice in choices if choice.action != "wait"]):
        freeze(run, registration, subjects, reads, chosen)
        _read_what_is_frozen(run, market)
        reads = Reads.of(run)
        restored = with_frozen(run, registration, market, reads, findings, measured)
    waiting = {choice.finding.id: choice.because for choice in choices}
    return [_explained(finding, reads, waiting.get(finding.id)) for finding in restored], reads


def _read_what_is_frozen(run: Run, market: Market) -> None:
    """Each read uses its frozen rule, window and data versions, be it frozen just now or before a crash."""
    reads, scored = Reads.of(run), {}
    for frozen, spec in reads.in_study([each for each in reads.spent if each.read_id not in reads.verdicts]):
        as_frozen = market
        if frozen.stored_by != run.started_at:
            only = [spec.series], [spec.target]
            as_frozen = Market.load(run.grid, run.workspace.store, frozen.as_of, stored_by=frozen.stored_by, only=only)
        opened = as_frozen.targets[spec.target].holdout(frozen, as_frozen.features[spec.series], spec)
        scored[frozen.read_id] = score(frozen, opened), run.grid.targets[spec.target].protocol
    if scored:
        record_verdicts(run.ledger, reads, scored)


def _explained(finding: Tried, reads: Reads, because: str | None) -> Tried:
    twin = reads.of_same_pair(finding)
    # A read of the very spec that was voided by a correction says nothing against the corrected data.
    verdict = reads.verdicts.get(twin.read_id) if twin and twin.spec_id != finding.lead.spec.spec_id else None
    return replace(
        finding,
        unread_because=finding.unread_because or because,
        twin_verdict=verdict.holdout if verdict else None,
    )


def _require_readable(run: Run, findings: list[Tried]) -> None:
    if not (reading := run.options.reading):
        return
    finding = next((finding for finding in findings if finding.id == reading.finding_id), None)
    if run.replay:
        because = "a later run was broken off before it published; run the study first"
    elif not finding:
        because = "it no longer survives the screen"
    elif finding.verdict:
        because = f"it was read on {finding.verdict.recorded_at:%Y-%m-%d}, and the holdout {finding.verdict.holdout}"
    elif finding.lead.failures:
        because = f"it fails {finding.lead.failures[0].question}: {finding.lead.failures[0].detail}"
    elif finding.frozen:
        because = finding.unread_because or "its read is under way"
    else:
        return
    raise InputError(f"the holdout of finding {reading.finding_id} stays shut: {because}")


def _require_chosen(run: Run, choices: list[Choice]) -> None:
    for choice in choices:
        if run.options.reading and choice.finding.id == run.options.reading.finding_id and choice.action != "read":
            raise InputError(f"the holdout of finding {choice.finding.id} stays shut: {choice.because}")
