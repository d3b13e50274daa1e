"""Findings: the survivors of one series and target, or one hypothesis; and the lead that speaks for each."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from grid.layout import CALENDAR
from grid.registration import Registration
from grid.specs import Spec
from miner.checklist.case import FeatureCase
from miner.checklist.flips import opposite_of
from miner.checklist.leads import HypothesisFigures, Lead, Peers, Standing
from miner.checklist.provenance import Provenance, provenance_of
from miner.checklist.questions import answer
from miner.checklist.revisions import revisions_of
from miner.checklist.standings import standings_of
from miner.registrations import Registrations
from miner.run import Run
from miner.search.evaluation import Evaluated
from miner.search.evidence import Evidence
from miner.search.hypotheses import Measured


class Survivor(NamedTuple):
    spec: Spec
    evidence: Evidence
    standing: Standing


@dataclass(frozen=True, kw_only=True)
class Finding:
    """As the checklist leaves it. Each later stage has a type of its own that adds to this one."""

    id: str
    series_id: str
    target_id: str
    lead: Lead
    survivors: int
    tags: tuple[str, ...]
    provenance: Provenance


def find(run: Run, registration: Registration, evaluated: Evaluated) -> list[Finding]:
    """Put the checklist to every survivor, and choose each finding's lead, all on development data."""
    grid, earlier, standings = run.grid, Registrations(run), standings_of(run, evaluated)
    members: dict[str, list[Survivor]] = defaultdict(list)
    for row, (spec, evidence) in evaluated.measured.items():
        members[grid.finding_id(spec)].append(Survivor(spec, evidence, standings[row]))

    findings = []
    for finding_id, survivors in members.items():
        spec = survivors[0].spec
        series, definition = grid.members_of(spec)
        series_id, target_id = grid.id_of(series), grid.id_of(definition)
        provenance = provenance_of(run, earlier, registration, (series_id, target_id))
        if stated := evaluated.hypotheses.get(spec.spec_id):
            provenance = replace(provenance, opposite_of=opposite_of(run, spec, stated.payoffs))
        findings.append(
            Finding(
                id=finding_id,
                series_id=series_id,
                target_id=target_id,
                lead=_lead_of(run, survivors, provenance, stated),
                survivors=sum(each.standing.q < definition.protocol.q for each in survivors),
                tags=definition.tags,
                provenance=provenance,
            )
        )
    return findings


def _figures_of(stated: Measured) -> HypothesisFigures:
    effect = stated.effect
    return HypothesisFigures(effect.size, effect.low, effect.high, stated.oos_r2, seen_by_grid=stated.seen is not None)


def _lead_of(run: Run, survivors: list[Survivor], provenance: Provenance, stated: Measured | None) -> Lead:
    """Of those that fail the fewest questions, the one with the highest t."""
    backtests = [each.evidence.backtest for each in survivors]
    if stated:
        backtests.append(stated.at_one_row)
    strongest = max(backtests, key=lambda backtest: backtest.t)
    peers = Peers(max(backtest.gross_sharpe for backtest in backtests), strongest.late_share)
    leads = []
    for (spec, evidence, standing), case in zip(survivors, cases_of(run, survivors, peers, provenance), strict=True):
        mended = sorted({remark.check for remark in evidence.remarks if remark.changes_the_reading})
        leads.append(Lead(spec, standing, peers, evidence.figures, evidence.breakdown, answer(case), mended))
    best = min(leads, key=lambda lead: (len(lead.failures), -lead.dev_t))
    return replace(best, as_hypothesis=_figures_of(stated)) if stated else best


def cases_of(run: Run, survivors: list[Survivor], peers: Peers, provenance: Provenance) -> list[FeatureCase]:
    """They are all of one series and target."""
    first = survivors[0]
    series, target = run.grid.features[first.spec.series], run.grid.targets[first.spec.target]
    revisions = revisions_of(run, series, first.evidence.thirds[0].first if first.evidence.thirds else 0)
    return [
        FeatureCase(
            backtest=evidence.backtest,
            search=standing.search,
            peers=peers,
            protocol=target.protocol,
            provenance=provenance,
            remarks=evidence.remarks,
            obstacles=evidence.obstacles,
            is_edge=not target.tags,
            timing_is_sure=series.timing_is_sure and (target.timing_is_sure or CALENDAR in series.made_of),
            standing=standing,
            evidence=evidence,
            revisions=revisions,
            stated_sign=spec.sign,
        )
        for spec, evidence, standing in survivors
    ]
