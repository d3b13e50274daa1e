"""The rows that a strategy was not designed on: freezing it, reading them once, and watching what comes after."""

import json
from dataclasses import dataclass, replace

import numpy as np

from grid.strictness import as_scores
from grid.timeline import to_datetime, to_microseconds
from miner.checklist.findings import Finding
from miner.holdout.eligibility import MIN_HOLDOUT_PERIODS, READY_TO_READ
from miner.holdout.freezing import forecast, record_of
from miner.holdout.frozen import Frozen, Purpose
from miner.holdout.reads import Reads, record_verdicts
from miner.holdout.restoring import Tried
from miner.holdout.verdicts import Score, judge, score_payoffs
from miner.holdout.watch import Events, Forward, Watched, follow_frozen, is_watched, record_crossings
from miner.run import Run
from miner.search.daily_payoffs import DailyPayoffs
from miner.strategies.book import Book
from miner.strategies.family import TARGET_ID, Family
from miner.strategies.findings import agreement, lowered, question
from miner.strategies.screening import FEWEST_PERIODS, Screened
from miner.targets.interface import Obstacle, Payoffs, Portrayal
from miner.vocabulary import HOLDOUT_STATES
from miner.workspace.entries import FROZEN
from sources.errors import InputError

ALL_SEEN = "its author has seen the whole record, so only new returns can bear it out"
EVER = 2**62


@dataclass(frozen=True)
class Shown:
    payoffs: Payoffs
    obstacles: list[Obstacle]
    portrayal: Portrayal


def frozen_strategies(reads: Reads) -> dict[str, Frozen]:
    return {frozen.spec_id: frozen for frozen in reads.frozen.values() if frozen.target_id == TARGET_ID}


@dataclass(frozen=True)
class Holdout:
    """Of one set of strategies. Only this opens its rows past the cut, and only for one that is frozen."""

    run: Run
    book: Book
    family: Family
    screened: Screened

    def settle(self, findings: dict[int, Finding]) -> dict[int, Watched]:
        waiting = self._freeze(findings)
        self._read(findings)
        reads = Reads.of(self.run)
        frozen, events = frozen_strategies(reads), dict(reads.events)
        tried = {row: self._tried(row, finding, reads, frozen, waiting.get(row)) for row, finding in findings.items()}
        forwards = {row: self._forward(row, finding, events) for row, finding in tried.items()}
        record_crossings(self.run, reads, events)

        watched = {}
        for row, finding in tried.items():
            # What unseen rows said against a strategy holds for its variants, or a small change would bring it back.
            twins = [] if finding.verdict else self._frozen_like(row, frozen)
            records = [each for each in (finding.frozen, *twins) if each]
            retired = [events[each.read_id, "retired"] for each in records if (each.read_id, "retired") in events]
            said = [reads.verdicts[each.read_id].holdout for each in twins if each.read_id in reads.verdicts]
            finding = replace(finding, twin_verdict=min(said, key=HOLDOUT_STATES.index, default=None))
            watched[row] = Watched(**vars(finding), forward=forwards[row], retired_at=min(retired, default=None))
        return watched

    def _frozen_like(self, row: int, frozen: dict[str, Frozen]) -> list[Frozen]:
        if not frozen:
            return []
        payoffs = DailyPayoffs.of(self.screened.development.payoffs(row))
        threshold = self.book.definition.protocol.variant_correlation
        return [each for each in frozen.values() if payoffs.correlation(each.payoffs) > threshold]

    def _freeze(self, findings: dict[int, Finding]) -> dict[int, str]:
        """Gives the reasons of those that must wait."""
        run, protocol, reads = self.run, self.book.definition.protocol, Reads.of(self.run)
        frozen, rest = frozen_strategies(reads), self.book.between(self.family.cut, EVER)
        records, waiting = [], {}
        for row, finding in findings.items():
            is_asked_for = bool(run.options.reading and run.options.reading.finding_id == finding.id)
            periods = len(rest.alive(row))
            because: str | None
            if finding.lead.spec.spec_id in frozen:
                because = "it is frozen already"
            elif finding.lead.failures:
                because = f"it fails {finding.lead.failures[0].question}"
            elif (because := self._has_none(row, frozen, periods)) and not run.reads_no_holdout_because:
                records.append(self._record(row, finding, reads, "watch") | {"prediction": because})
            elif because := because or self._must_wait(periods, is_asked_for=is_asked_for):
                waiting[row] = because
            else:
                prediction = forecast(run, finding.lead, protocol, periods, of="mean return")
                records.append(self._record(row, finding, reads, "read") | prediction)
            if is_asked_for and because:
                raise InputError(f"the holdout of finding {finding.id} stays shut: {because}")
        if records:
            run.ledger.append(FROZEN, FROZEN.frame(records))
        return waiting

    def _has_none(self, row: int, frozen: dict[str, Frozen], periods: int) -> str | None:
        """Why it has no holdout to wait for, and goes straight on watch."""
        cut = to_datetime(self.family.cut)
        if not self.book.definition.keys.designed_until:
            return ALL_SEEN
        for twin in self._frozen_like(row, frozen):
            if twin.purpose == "read":
                return f"it is a variant of {twin.series}, and one idea gets one holdout read"
            if twin.cut > cut:
                return f"it is a variant of {twin.series}, which was judged on the rows that would be its holdout"
        for each in frozen.values():
            if each.spec_id in self.family.members and each.purpose == "read" and self._is_spent_by(each):
                return "the holdout of these strategies has been read, and takes no new candidate"
        if self.family.was_cut_later and periods < MIN_HOLDOUT_PERIODS:
            return f"the rows up to {cut:%Y-%m-%d} were judged as seen before, and can be no holdout now"
        return None

    def _is_spent_by(self, read: Frozen) -> bool:
        """Those that were candidates when the first was read may still be read, one by one."""
        has_the_same_cut = read.cut == to_datetime(self.family.cut)
        was_there = has_the_same_cut and self.family.size <= read.terms.lead.standing.family_size
        return to_microseconds(read.window_end) > self.family.cut and not was_there

    def _must_wait(self, periods: int, *, is_asked_for: bool) -> str | None:
        options = self.run.options
        if periods < MIN_HOLDOUT_PERIODS:
            return f"it has only {periods} periods after its date of design, and a read needs {MIN_HOLDOUT_PERIODS}"
        if because := self.run.reads_no_holdout_because:
            return because
        if not is_asked_for and (options.reading or self.book.definition.protocol.holdout == "manual"):
            return READY_TO_READ
        return None

    def _record(self, row: int, finding: Finding, reads: Reads, purpose: Purpose) -> dict[str, object]:
        definition, payoffs = self.book.definition, self.screened.development.payoffs(row)
        # Going back in time must not turn rows that a relative was judged on, or had read, into forward data.
        frozen = frozen_strategies(reads)
        relatives = [*self._frozen_like(row, frozen), *(frozen[key] for key in frozen.keys() & self.family.members)]
        now = to_datetime(max(self.book.data_through, self.family.cut))
        conditions = {
            "settings": {"target": as_scores(definition.protocol.settings())},
            "size": float(payoffs.gross.std()),
            "is_vouched_for": definition.keys.designed_until is not None,
        }
        return record_of(self.run, reads, finding, payoffs, self.screened.method, definition.protocol) | {
            "cut": to_datetime(self.family.cut),
            "window_end": now if purpose == "read" else max([now, *(each.window_end for each in relatives)]),
            "purpose": purpose,
            "conditions": json.dumps(conditions),
            "training": [],
        }

    def _read(self, findings: dict[int, Finding]) -> None:
        """Also those that a crash left frozen and unread."""
        if self.run.reads_no_holdout_because:
            return
        reads, scored = Reads.of(self.run), {}
        frozen = frozen_strategies(reads)
        for row, finding in findings.items():
            record = frozen.get(finding.lead.spec.spec_id)
            if record and record.purpose == "read" and record.read_id not in reads.verdicts:
                scored[record.read_id] = self._score(row, record), self.book.definition.protocol
        if scored:
            record_verdicts(self.run.ledger, reads, scored)

    def before_the_cut(self, frozen: Frozen) -> Book:
        return self.book.between(-EVER, to_microseconds(frozen.cut))

    def held_out(self, row: int, frozen: Frozen) -> Shown:
        assert frozen.purpose == "read"
        return self._open(row, frozen, to_microseconds(frozen.cut), to_microseconds(frozen.window_end))

    def _open(self, row: int, frozen: Frozen, begin: int, end: int) -> Shown:
        """At the scale at which it was frozen, whatever the file's is now."""
        gross, part = self.before_the_cut(frozen).payoffs(row).gross, self.book.between(begin, end)
        scale = json.loads(frozen.conditions)["size"] / (gross.std() or 1) if len(gross) else 1.0
        payoffs = part.payoffs(row)
        cost = None if payoffs.cost is None else scale * payoffs.cost
        scaled = replace(payoffs, gross=scale * payoffs.gross, cost=cost, drift=scale * payoffs.drift)
        return Shown(scaled, part.obstacles(row), part.portrayal(row))

    def _score(self, row: int, frozen: Frozen) -> Score:
        payoffs = self.held_out(row, frozen).payoffs
        return score_payoffs(frozen, payoffs, agreement(payoffs.excess()))

    def _tried(self, row: int, finding: Finding, reads: Reads, frozen: dict[str, Frozen], why: str | None) -> Tried:
        """A frozen one is asked everything again at its old cut, which can only lower it."""
        record = frozen.get(finding.lead.spec.spec_id)
        if not record or len((before := self.before_the_cut(record)).alive(row)) < FEWEST_PERIODS:
            return Tried(**vars(finding), unread_because=why or "the rows that it was frozen on are not in its file")
        then, verdict = record.terms.lead, reads.verdicts.get(record.read_id)
        if verdict and verdict.holdout != "contradicts":
            again = judge(record, self._score(row, record), verdict.q, self.book.definition.protocol)
            verdict = replace(verdict, holdout=min(verdict.holdout, again, key=HOLDOUT_STATES.index))
        # Rivals that come to light later were part of its search. Only a holdout makes that of no account.
        has_more_rivals = self.family.size > then.standing.family_size
        is_confirmed = verdict is not None and verdict.holdout == "confirms"
        standing = finding.lead.standing if has_more_rivals and not is_confirmed else then.standing
        spec, method = finding.lead.spec, record.terms.method
        fresh = question(before, row, spec, standing, then.peers.highest_sharpe, finding.provenance, method)
        unread = "its read was interrupted" if record.purpose == "read" else record.prediction
        finding = replace(finding, lead=lowered(then, fresh), tags=tuple(sorted({*record.tags, *finding.tags})))
        return Tried(**vars(finding), frozen=record, verdict=verdict, unread_because=None if verdict else unread)

    def _forward(self, row: int, finding: Tried, events: Events) -> Forward | None:
        if not (frozen := finding.frozen) or not is_watched(finding, frozen):
            return None
        protocol, begin = self.book.definition.protocol, to_microseconds(frozen.window_end)
        # A benchmark that was named only after the freeze is hedged too.
        beta = self._open(row, frozen, -EVER, to_microseconds(frozen.cut)).payoffs.drift
        frozen = replace(frozen, drift=np.maximum(frozen.drift, beta).tolist())
        shown = self._open(row, frozen, begin, EVER)
        if json.loads(frozen.conditions)["is_vouched_for"]:
            return follow_frozen(finding, frozen, shown, protocol, events, "lifted")
        # Its author may have seen any return up to the day of the freeze, in the file or not. Those can only retire it.
        forward = follow_frozen(finding, frozen, shown, protocol, events, None)
        new = self._open(row, frozen, max(begin, to_microseconds(frozen.stored_by)), EVER)
        return replace(forward, lifted_at=follow_frozen(finding, frozen, new, protocol, events, "lifted").lifted_at)
