"""The forward watch: a frozen rule's payoffs on data that arrived after it was frozen."""

import json
import math
import typing
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from grid.protocol import Protocol
from grid.timeline import to_datetime
from miner.checklist.leads import Lead
from miner.holdout.frozen import Frozen
from miner.holdout.ideas import are_of_one_clan, pairs_of
from miner.holdout.market import Market
from miner.holdout.reads import Reads
from miner.holdout.restoring import Tried
from miner.holdout.witness import witnessed
from miner.run import Run
from miner.stats.arrays import Floats, Mask
from miner.stats.sequential import log_likelihood_ratios
from miner.targets.interface import Obstacle, Payoffs, Portrayal
from miner.workspace.entries import WATCH_EVENTS

Events = dict[tuple[str, str], datetime]
LARGEST_LOG = 700


@dataclass(frozen=True)
class Course:
    log_ratio: float
    log_peak: float
    fall_that_retires: float
    lifted: int | None
    """The first period at which it was lifted, if that came before any retirement."""
    retired: int | None

    @property
    def ratio(self) -> float:
        return math.exp(min(self.log_ratio, LARGEST_LOG))

    @property
    def fall(self) -> float:
        """The ratio, as a share of its own peak."""
        return math.exp(self.log_ratio - self.log_peak)


class NewData(typing.Protocol):
    """What a frozen rule or strategy earned after it was frozen."""

    @property
    def payoffs(self) -> Payoffs: ...

    @property
    def portrayal(self) -> Portrayal: ...

    @property
    def obstacles(self) -> list[Obstacle]: ...


@dataclass(frozen=True)
class Forward:
    opened: NewData
    course: Course
    lifted_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class Watched(Tried):
    """A finding after the forward watch."""

    forward: Forward | None
    """None if it is not on watch."""
    retired_at: datetime | None


def follow(
    payoffs: Payoffs, drift: Floats, deviation: float, per_year: float, sharpe: float, protocol: Protocol
) -> Course:
    """Good years bank no credit: a fall far below the ratio's own peak retires it too."""
    path = log_likelihood_ratios(payoffs.excess(drift), deviation, per_year, sharpe)
    # A higher Sharpe ratio makes the path swing faster. Scaled so, a live edge runs the same risk a year at any size.
    fall = min(protocol.retire_fall / sharpe**2, protocol.retire_at)
    if not len(path):
        return Course(0.0, 0.0, fall, None, None)
    peak = np.maximum.accumulate(np.maximum(path, 0))
    retired = _first((path <= math.log(protocol.retire_at)) | (path - peak <= math.log(fall)))
    lifted = _first(((path >= math.log(protocol.lift_at)) & (np.cumsum(payoffs.net) > 0))[:retired])
    return Course(float(path[-1]), float(peak[-1]), fall, lifted, retired)


def _first(happened: Mask) -> int | None:
    return int(happened.argmax()) if happened.any() else None


def watch(run: Run, market: Market, reads: Reads, findings: list[Tried]) -> list[Watched]:
    """Crossings go into the ledger, so that a later revision of prices cannot take one back."""
    events = dict(reads.events)
    forwards = {
        finding.id: _forward(run, market, finding, finding.frozen, events)
        for finding in findings
        if finding.frozen and is_watched(finding, finding.frozen)
    }
    record_crossings(run, reads, events)

    # A retirement belongs to the series and target, so that a new transform or name does not bring the idea back.
    retired = [
        (reads.frozen[key], at) for (key, event), at in events.items() if event == "retired" and key in reads.frozen
    ]
    watched = []
    for finding in findings:
        forward = forwards.get(finding.id)
        if forward and forward.lifted_at:
            finding = replace(finding, lead=_settled(finding.lead, forward.lifted_at))
        retired_at = max((at for frozen, at in retired if _is_same_idea(run, frozen, finding)), default=None)
        watched.append(Watched(**vars(finding), forward=forward, retired_at=retired_at))
    return watched


def _is_same_idea(run: Run, frozen: Frozen, finding: Tried) -> bool:
    """A basket and its members are retired together, or dropping one would bring the rest back."""
    return are_of_one_clan(run.grid, frozen.pairs, pairs_of(run.grid, finding))


def record_crossings(run: Run, reads: Reads, events: Events) -> None:
    new = [
        {"read_id": read_id, "event": event, "at": at, "as_of": run.as_of}
        for (read_id, event), at in events.items()
        if (read_id, event) not in reads.events
    ]
    if new and not run.replay:
        run.ledger.append(WATCH_EVENTS, WATCH_EVENTS.frame(new))


def is_watched(finding: Tried, frozen: Frozen) -> bool:
    if finding.verdict:
        return finding.verdict.holdout in ("confirms", "undecided")
    return frozen.purpose != "read"


def _forward(run: Run, market: Market, finding: Tried, frozen: Frozen, events: Events) -> Forward:
    """One whose timing or revisions are in doubt is followed on the values that the store held as each row began."""
    lead, spec = finding.lead, finding.lead.spec
    in_doubt = any(failure.is_doubt for failure in lead.failures)
    feature = witnessed(run, spec.series) if in_doubt else market.features[spec.series]
    opened = market.targets[spec.target].forward(frozen, feature, spec)
    protocol = run.grid.targets[spec.target].protocol
    return follow_frozen(finding, frozen, opened, protocol, events, "witnessed" if in_doubt else "lifted")


def follow_frozen(
    finding: Tried, frozen: Frozen, opened: NewData, protocol: Protocol, events: Events, lift: str | None
) -> Forward:
    """Adds its crossings to `events`. `lift` is the event of a crossing upwards; None if these rows may not lift."""
    sharpe = (finding.verdict and finding.verdict.watched_sharpe) or frozen.terms.watched_sharpe
    drift, per_year = np.array(frozen.drift), finding.lead.figures.per_year
    course = follow(opened.payoffs, drift, frozen.deviation, per_year, sharpe, strictest(protocol, frozen))
    for event, period in ((lift, None if opened.obstacles else course.lifted), ("retired", course.retired)):
        if event and period is not None:
            events.setdefault((frozen.read_id, event), to_datetime(opened.payoffs.start[period]))
    lifted_at = events.get((frozen.read_id, lift)) if lift else None
    return Forward(opened, course, lifted_at or events.get((frozen.read_id, "witnessed")))


def _settled(lead: Lead, lifted_at: datetime) -> Lead:
    words = f"values held by the store before each row began bore it out by {lifted_at:%Y-%m-%d}"
    answers = [
        replace(each, verdict="pass", detail=words, value=None, threshold=None, is_doubt=False)
        if each.is_doubt
        else each
        for each in lead.answers
    ]
    return replace(lead, answers=answers)


def strictest(protocol: Protocol, frozen: Frozen) -> Protocol:
    """Bars that were eased after the freeze do not count."""
    then = json.loads(frozen.conditions)["settings"]["target"]
    bars = {name: max(getattr(protocol, name), then.get(name, 0)) for name in ("retire_at", "retire_fall", "lift_at")}
    return protocol.model_copy(update=bars)
