"""The forward watch: a frozen rule's payoffs on data that arrived after it was frozen."""

import json
import math
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl

from grid.protocol import Protocol
from grid.timeline import to_datetime
from miner.findings import Finding
from miner.frozen import Reads
from miner.market import Market
from miner.records import WATCH_EVENTS
from miner.run import Run
from miner.stats.arrays import Floats, Mask
from miner.stats.sequential import log_likelihood_ratios
from miner.targets.protocol import Payoffs


@dataclass(frozen=True)
class Course:
    log_ratio: float
    lifted: int | None
    """The first period at which it was lifted, if that came before any retirement."""
    retired: int | None


def follow(payoffs: Payoffs, drift: Floats, deviation: float, per_year: float, protocol: Protocol) -> Course:
    path = log_likelihood_ratios(payoffs.excess(drift), deviation, per_year)
    retired = _first(path <= math.log(protocol.retire_at))
    lifted = _first(((path >= math.log(protocol.lift_at)) & (np.cumsum(payoffs.net) > 0))[:retired])
    return Course(float(path[-1]) if len(path) else 0.0, lifted, retired)


def _first(happened: Mask) -> int | None:
    return int(happened.argmax()) if happened.any() else None


def watch(run: Run, market: Market, reads: Reads, findings: list[Finding]) -> list[Finding]:
    """Crossings go into the ledger, so that a later revision of prices cannot take one back."""
    recorded = run.ledger.table(WATCH_EVENTS).filter(pl.col("at") <= run.as_of if run.replay else True)
    events: dict[tuple[str, str], datetime] = {
        (key, event): at for key, event, at in recorded.select("read_id", "event", "at").rows()
    }
    known, watched = set(events), []
    for finding in findings:
        if finding.read_id and _is_watched(finding, reads):
            frozen, spec = reads.frozen[finding.read_id], finding.lead.spec
            payoffs = market.targets[spec.target].forward(frozen, market.features[spec.series], spec).payoffs
            per_year, protocol = finding.lead.evidence.backtest.per_year, run.grid.targets[spec.target].protocol
            course = follow(
                payoffs, np.array(frozen.drift), frozen.deviation, per_year, _strictest(protocol, frozen.conditions)
            )
            for event, period in (("lifted", course.lifted), ("retired", course.retired)):
                if period is not None:
                    events.setdefault((frozen.read_id, event), to_datetime(payoffs.start[period]))
            finding = replace(
                finding,
                forward_periods=len(payoffs.gross),
                forward_ratio=math.exp(min(course.log_ratio, 700)),
                lifted_at=events.get((frozen.read_id, "lifted")),
            )
        watched.append(finding)
    new = [
        {"read_id": key[0], "event": key[1], "at": at, "as_of": run.as_of}
        for key, at in events.items()
        if key not in known
    ]
    if new and not run.replay:
        run.ledger.append(WATCH_EVENTS, WATCH_EVENTS.frame(new))

    # A retirement belongs to the series and target, so that a new transform or name does not bring the idea back.
    clan = run.grid.clan_of
    retired = {
        (clan(reads.frozen[key].series_id), clan(reads.frozen[key].target_id)): at
        for (key, event), at in events.items()
        if event == "retired" and key in reads.frozen
    }
    return [replace(f, retired_at=retired.get((clan(f.series_id), clan(f.target_id)))) for f in watched]


def _is_watched(finding: Finding, reads: Reads) -> bool:
    if finding.verdict:
        return finding.verdict.holdout != "contradicts"
    return reads.frozen[str(finding.read_id)].purpose == "watch"


def _strictest(protocol: Protocol, conditions: str) -> Protocol:
    """Bars that were eased after the freeze do not count."""
    then = json.loads(conditions)["settings"]["target"]
    return protocol.model_copy(
        update={name: max(getattr(protocol, name), then[name]) for name in ("retire_at", "lift_at")}
    )
