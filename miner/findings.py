"""Findings: the survivors of one series and target, and the lead that speaks for them."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from grid.layout import FeatureSeries
from grid.registration import Registration
from grid.specs import Grid
from miner.amendments import Amendments, Provenance
from miner.checklist import Answer, Case, Revisions, Standing, answer
from miner.evaluation import Evaluated
from miner.gauntlet import Evidence
from miner.run import Run
from miner.subject import Spec
from miner.trials import count_trials, tested_specs


@dataclass(frozen=True)
class Lead:
    spec: Spec
    standing: Standing
    evidence: Evidence
    answers: list[Answer]
    highest_sharpe: float

    @property
    def failures(self) -> list[Answer]:
        """Fatal ones first."""
        return sorted(
            (answer for answer in self.answers if answer.verdict == "fail"), key=lambda answer: not answer.fatal
        )

    @property
    def dev_t(self) -> float:
        return self.evidence.backtest.t


@dataclass(frozen=True)
class Verdict:
    holdout: str
    t: float
    p: float
    q: float
    rho: float
    excess: float
    net: float | None
    periods: int
    recorded_at: datetime


@dataclass(frozen=True)
class Finding:
    id: str
    series_id: str
    target_id: str
    lead: Lead
    survivors: int
    tags: tuple[str, ...]
    provenance: Provenance = field(default_factory=Provenance)
    # The stages after the checklist fill in the rest.
    read_id: str | None = None
    """Its frozen record, once it has been read or put on watch."""
    verdict: Verdict | None = None
    unread_because: str | None = None
    twin_contradicted: bool = False
    """The one holdout read of this series and target, or of their copies, went against the idea."""
    forward_periods: int = 0
    forward_ratio: float | None = None
    lifted_at: datetime | None = None
    retired_at: datetime | None = None
    grade: str = ""
    reason: str = ""


def find(run: Run, registration: Registration, evaluated: Evaluated) -> list[Finding]:
    """Put the checklist to every survivor, and choose each finding's lead, all on development data."""
    grid = run.grid
    amendments = Amendments(run.ledger, grid, registration)
    standings = _standings(run, evaluated)
    members: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, (spec, _) in evaluated.measured.items():
        members[spec.series, spec.target].append(row)

    findings = []
    for (series, target), rows in members.items():
        ids = grid.id_of(grid.features[series]), grid.id_of(grid.targets[target])
        provenance = amendments.provenance(*ids)
        highest_sharpe = max(evaluated.measured[row][1].backtest.gross_sharpe for row in rows)
        leads = [question(grid, *evaluated.measured[row], standings[row], provenance, highest_sharpe) for row in rows]
        lead = min(leads, key=lambda lead: (len(lead.failures), -lead.dev_t))
        survivors = sum(standings[row].q < grid.targets[target].protocol.q for row in rows)
        findings.append(
            Finding(grid.finding_id(series, target), *ids, lead, survivors, grid.targets[target].tags, provenance)
        )
    return findings


def question(
    grid: Grid, spec: Spec, evidence: Evidence, standing: Standing, provenance: Provenance, highest_sharpe: float
) -> Lead:
    target, revisions = grid.targets[spec.target], revisions_of(grid, grid.features[spec.series])
    case = Case(standing, evidence, target.protocol, provenance, revisions, not target.tags, highest_sharpe)
    return Lead(spec, standing, evidence, answer(case), highest_sharpe)


def revisions_of(grid: Grid, series: FeatureSeries) -> Revisions:
    holding = grid.holdings[series.feed]
    # A series dated by first sighting holds only what we saw at the time.
    sighted = any(feed.timing.first_seen for feed in grid.layout.feeds if feed.name == series.feed)
    return Revisions(series.revised, holding.has_vintages or sighted, holding.revised_dates / max(holding.dates, 1))


def _standings(run: Run, evaluated: Evaluated) -> dict[int, Standing]:
    if not evaluated.measured:
        return {}
    specs, trials = evaluated.specs, count_trials(run.ledger).for_luck_bar
    features = tested_specs(run.ledger).group_by("target_id").agg(pl.struct("series_id", "transform").n_unique())
    features_tested = dict(features.rows())
    variance = float(specs["implied_sharpe"].drop_nulls().to_numpy().var())
    rho, layout = specs["rho"], run.grid.layout
    family_length = {
        t: sum(len(f.transforms) for f in layout.pairs[t]) * len(d.lags) for t, d in run.grid.targets.items()
    }

    def neighbours(row: int, spec: Spec) -> list[float]:
        """The grid's order puts adjacent lags in adjacent rows, and adjacent horizons one family apart."""
        target = run.grid.targets[spec.target]
        axes = (target.lags, spec.lag, 1), (target.horizons, spec.horizon, family_length[spec.target])
        rows = [
            row + step * stride
            for axis, own, stride in axes
            for step in (-1, 1)
            if 0 <= axis.index(own) + step < len(axis)
        ]
        return [rho[other] for other in rows if rho[other] is not None]

    figures = specs[list(evaluated.measured)].select("target_id", "n", "rho", "p", "q", "family_size").rows()
    return {
        row: Standing(n, own_rho, p, q, size, neighbours(row, spec), trials, features_tested[target_id], variance)
        for (row, (spec, _)), (target_id, n, own_rho, p, q, size) in zip(
            evaluated.measured.items(), figures, strict=True
        )
    }
