"""Bringing back frozen findings. Each keeps its lead, answers and bars; what is asked again can only lower it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from grid.protocol import Protocol
from grid.registration import Registration
from grid.specs import Spec
from grid.timeline import to_microseconds
from miner.checklist.findings import Finding, Survivor, cases_of
from miner.checklist.leads import Answer, Lead
from miner.checklist.provenance import Provenance
from miner.checklist.questions import QUESTIONS, answer
from miner.holdout.frozen import Frozen, conditions_of, has_other_settings, is_void
from miner.holdout.market import Market
from miner.holdout.reads import Reads
from miner.holdout.sealed import Opened
from miner.holdout.verdicts import Score, Verdict, judge, score
from miner.inspection.remarks import Remark
from miner.method import Method
from miner.run import Run
from miner.search.evidence import Evidence
from miner.search.gauntlet import run_gauntlet
from miner.vocabulary import HOLDOUT_STATES

PRECEDENCE = ("read", "watch", "witness")
Tonights = Mapping[tuple[Spec, int, Method], Evidence]
"""What the gauntlet has measured in this run, by the cut and the method that it measured under."""


@dataclass(frozen=True, kw_only=True)
class Tried(Finding):
    """A finding after the holdout stage."""

    frozen: Frozen | None = None
    """Its record, once it has been read or put on watch."""
    verdict: Verdict | None = None
    unread_because: str | None = None
    twin_verdict: str | None = None
    """Of the one holdout read of this series and target, or of their kin, if that was of another spec."""


def with_frozen(
    run: Run, registration: Registration, market: Market, reads: Reads, findings: list[Finding], measured: Tonights
) -> list[Tried]:
    """Tonight's findings, with each frozen one in its place, even if it survives the screen no longer."""
    by_id, restored = {finding.id: Tried(**vars(finding)) for finding in findings}, set()
    records = sorted(reads.frozen.values(), key=lambda frozen: PRECEDENCE.index(frozen.purpose))
    for frozen, spec in reads.in_study(records):
        conditions, tonight = conditions_of(run.grid, registration, spec), by_id.get(frozen.finding_id)
        if frozen.finding_id in restored or is_void(frozen, run.grid, spec, conditions):
            continue
        if _is_past_doubt(frozen, reads, tonight):
            continue
        restored.add(frozen.finding_id)
        verdict = reads.verdicts.get(frozen.read_id)
        evidence = _evidence_at_its_cut(market, frozen, spec, measured)
        other_settings = has_other_settings(frozen, conditions)
        lead, verdict = _asked_again(run, market, frozen, spec, evidence, verdict, other_settings)
        by_id[frozen.finding_id] = Tried(
            id=frozen.finding_id,
            series_id=frozen.series_id,
            target_id=frozen.target_id,
            lead=lead,
            survivors=tonight.survivors if tonight else 0,
            tags=tuple(sorted({*frozen.tags, *run.grid.targets[spec.target].tags})),
            provenance=tonight.provenance if tonight and frozen.purpose == "witness" else Provenance(),
            frozen=frozen,
            verdict=verdict,
            unread_because=None if verdict else _why_unread(frozen),
        )
    return list(by_id.values())


def _is_past_doubt(frozen: Frozen, reads: Reads, tonight: Finding | None) -> bool:
    """The user has answered what it was frozen to settle, so it goes on towards its holdout like any other."""
    if frozen.purpose != "witness" or tonight is None or (frozen.read_id, "witnessed") in reads.events:
        return False
    doubts = {failure.question for failure in frozen.terms.lead.failures}
    return not doubts <= {failure.question for failure in tonight.lead.failures}


def _why_unread(frozen: Frozen) -> str:
    if frozen.purpose == "read":
        return "its read was interrupted, and the next run that may read a holdout will finish it"
    return frozen.prediction


def _evidence_at_its_cut(market: Market, frozen: Frozen, spec: Spec, measured: Tonights) -> Evidence:
    cut, method = to_microseconds(frozen.cut), frozen.terms.method
    return measured.get((spec, cut, method)) or run_gauntlet(market.subject(spec.target, cut).under(method), [spec])[0]


def _asked_again(
    run: Run,
    market: Market,
    frozen: Frozen,
    spec: Spec,
    evidence: Evidence,
    verdict: Verdict | None,
    other_settings: bool,
) -> tuple[Lead, Verdict | None]:
    """At the frozen cut, and by the frozen method.

    Asked are the questions that are newer than the record, and those about the state of its inputs; and all of them if
    a cost or threshold has changed, or if the inspection now reads an input in another way.
    """
    lead, protocol = replace(frozen.terms.lead, spec=spec), run.grid.targets[spec.target].protocol
    opened = market.targets[spec.target].holdout(frozen, market.features[spec.series], spec) if verdict else None
    if opened:
        evidence = replace(evidence, obstacles=[*evidence.obstacles, *opened.obstacles])
    (case,) = cases_of(run, [Survivor(spec, evidence, lead.standing)], lead.peers, Provenance())
    fresh = answer(case)

    then = {each.question: each for each in lead.answers}
    answers = {}
    for new in fresh:
        is_asked = other_settings or QUESTIONS[new.question].is_asked_again
        answers[new.question] = new if is_asked and new.verdict == "fail" else then.get(new.question, new)

    reread = [remark for remark in evidence.remarks if remark.changes_the_reading and remark.check not in lead.mended]
    if reread and (loss := _lost_by_rereading(frozen, fresh, verdict, opened, protocol)):
        answers["inputs"] = _misread(answers["inputs"], reread[0], loss)
    lead = replace(lead, answers=list(answers.values()))
    if other_settings and lead.failures:
        lead = replace(lead, figures=evidence.figures, breakdown=evidence.breakdown)
    if other_settings and verdict and opened:
        found = Score(verdict.t, verdict.rho, verdict.excess, score(frozen, opened).net, verdict.periods)
        again = judge(frozen, found, verdict.q, protocol)
        verdict = replace(verdict, holdout=min(verdict.holdout, again, key=HOLDOUT_STATES.index))
    return lead, verdict


def _lost_by_rereading(
    frozen: Frozen, fresh: list[Answer], verdict: Verdict | None, opened: Opened | None, protocol: Protocol
) -> Answer | str | None:
    """The worst answer that it passed and now fails; or else the holdout's verdict, if that confirms no longer."""
    passed = {each.question for each in frozen.terms.lead.answers if each.verdict != "fail"}
    if lost := [each for each in fresh if each.verdict == "fail" and each.question in passed - {"inputs"}]:
        return max(lost, key=lambda each: each.fatal)
    if verdict and opened and verdict.holdout == "confirms":
        again = judge(frozen, score(frozen, opened), verdict.q, protocol)
        return None if again == "confirms" else again
    return None


def _misread(inputs: Answer, remark: Remark, loss: Answer | str) -> Answer:
    if isinstance(loss, Answer):
        fatal, outcome = loss.fatal, f"it fails {loss.question}"
    else:
        fatal, outcome = loss != "undecided", "its holdout confirms no longer"
    detail = f"it was frozen on a wrong reading of {remark.series} ({remark.detail}); read rightly, {outcome}"
    remedy = "an effect that holds in the series as it is read now"
    return replace(inputs, verdict="fail", detail=detail, value=1, fatal=fatal, remedy=remedy, is_doubt=False)
