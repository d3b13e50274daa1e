"""Which findings get a holdout read tonight, which are only watched, and which wait. Decided before any is opened."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from grid.timeline import to_microseconds
from miner.holdout.frozen import Purpose
from miner.holdout.ideas import are_one_idea, pairs_of
from miner.holdout.market import Market
from miner.holdout.reads import Reads
from miner.holdout.restoring import Tried
from miner.holdout.witness import witnessed
from miner.method import current_method
from miner.run import Run
from miner.search.daily_payoffs import DailyPayoffs
from miner.search.gauntlet import Fitted, fit
from miner.search.subject import Subject

ONE_SIDED_SHARE = 0.9
MIN_HOLDOUT_PERIODS = 30
IN_DOUBT = "its timing or its revisions are in doubt, which only witnessed data can settle"
READY_TO_READ = "it is ready for `miner holdout read`"

Action = Purpose | Literal["wait"]


@dataclass(frozen=True)
class Choice:
    finding: Tried
    fitted: Fitted
    payoffs: DailyPayoffs
    action: Action
    window_end: int
    because: str | None = None
    holdout_periods: int = 0


def choose(
    run: Run, market: Market, subjects: Mapping[str, Subject], reads: Reads, findings: list[Tried]
) -> list[Choice]:
    """For the findings that are not frozen yet, and pass every question or are only doubted; the strongest first."""
    unfrozen = [finding for finding in findings if not finding.frozen]
    ready = [finding for finding in unfrozen if not finding.lead.failures]
    choices: list[Choice] = []
    for finding in sorted(ready, key=lambda finding: -finding.lead.dev_t):
        spec = finding.lead.spec
        subject, sealed = subjects[spec.target], market.targets[spec.target]
        fitted = fit(subject, spec)
        payoffs = DailyPayoffs.of(fitted.scored.payoffs)
        unseen_until = _unseen_until(run, market, reads, finding)
        scores, periods = sealed.holdout_scores(
            fitted.rule, subject.features[spec.series], spec, (subject.cut, unseen_until), subject.seen
        )
        action: Action
        if because := _already_spent(reads, finding, payoffs, subject):
            action = "watch"
        elif leader := _stronger_variant(run, finding, payoffs, choices):
            action = "watch" if leader.action == "read" else "wait"
            because = _variant_of(leader.finding.lead.spec.series, leader.finding.lead.spec.target)
        elif unseen_until < sealed.data_through and periods < MIN_HOLDOUT_PERIODS:
            action, because = "watch", "the forward watch has already shown the rows that would be its holdout"
        else:
            because = _unfit(run, finding, scores, periods) or _not_asked_for(run, findings, finding)
            action = "wait" if because else "read"
        window_end = unseen_until if action == "read" else sealed.data_through
        choices.append(Choice(finding, fitted, payoffs, action, window_end, because, periods))
    for finding in unfrozen:
        if finding.lead.is_only_doubted and _rows_surely_begin(subjects[finding.lead.spec.target]):
            spec = finding.lead.spec
            fitted, now = fit(subjects[spec.target], spec), market.targets[spec.target].data_through
            choices.append(Choice(finding, fitted, DailyPayoffs.of(fitted.scored.payoffs), "witness", now, IN_DOUBT))
    return choices


def _rows_surely_begin(subject: Subject) -> bool:
    """A witness shows that a value was held before a row began, which settles nothing if that time is in doubt."""
    return not any(remark.about_timing and remark.outcome == "noted" for remark in subject.target_remarks)


def _unseen_until(run: Run, market: Market, reads: Reads, finding: Tried) -> int:
    """Where its holdout must end: at the first row that a watch on witnessed data has shown, if there was one."""
    spec, sealed = finding.lead.spec, market.targets[finding.lead.spec.target]
    if not (doubted := reads.of_same_pair(finding, "witness")):
        return sealed.data_through
    watched_from = to_microseconds(doubted.window_end)
    held_from = int(witnessed(run, spec.series).timeline.known_at.min(initial=sealed.data_through))
    return min(max(watched_from, held_from), sealed.data_through)


def _variant_of(series: str, target: str) -> str:
    return f"it is a variant of {series} → {target}, and one idea gets one holdout read"


def _already_spent(reads: Reads, finding: Tried, payoffs: DailyPayoffs, subject: Subject) -> str | None:
    protocol = subject.definition.protocol
    if earlier := reads.of_same_pair(finding):
        if earlier.finding_id != finding.id:
            return _variant_of(earlier.series, earlier.target)
        return "its one holdout read was spent on another spec, or on data that has since been retimed or restated"
    for earlier in reads.on_target(finding.target_id):
        if payoffs.correlation(earlier.payoffs) > protocol.variant_correlation:
            return _variant_of(earlier.series, earlier.target)
        if protocol.read_together and to_microseconds(earlier.window_end) > subject.cut:
            return "this block of data has been read, and takes no new candidate"
    return None


def _stronger_variant(run: Run, finding: Tried, payoffs: DailyPayoffs, choices: list[Choice]) -> Choice | None:
    """The first that is read tonight, or waits for a read."""
    rivals = (choice for choice in choices if choice.action != "watch")
    return next((rival for rival in rivals if _is_variant(run, finding, payoffs, rival)), None)


def _is_variant(run: Run, finding: Tried, payoffs: DailyPayoffs, stronger: Choice) -> bool:
    grid, other = run.grid, stronger.finding
    if not grid.are_kin(finding.target_id, other.target_id):
        return False
    threshold = run.grid.targets[finding.lead.spec.target].protocol.variant_correlation
    is_same = are_one_idea(grid, pairs_of(grid, finding), pairs_of(grid, other))
    return is_same or payoffs.correlation(stronger.payoffs) > threshold


def _unfit(run: Run, finding: Tried, scores: np.typing.NDArray[np.float64], periods: int) -> str | None:
    """A read that could say nothing is not spent."""
    grid, spec = run.grid, finding.lead.spec
    for holding in grid.holdings_of(*grid.members_of(spec)):
        if holding.fetched_at is None:
            return f"the back-fill of {holding.name} is incomplete"
    if periods < MIN_HOLDOUT_PERIODS:
        return f"the feature has values in only {periods} periods of the holdout"
    fires_beyond = current_method().fires_beyond
    if (share := max((scores > fires_beyond).mean(), (scores < -fires_beyond).mean())) > ONE_SIDED_SHARE:
        return f"{share:.0%} of the feature's holdout values lie on one side of the rule"
    return None


def _not_asked_for(run: Run, findings: list[Tried], finding: Tried) -> str | None:
    protocol, reading = run.grid.targets[finding.lead.spec.target].protocol, run.options.reading
    if because := run.reads_no_holdout_because:
        return because
    if reading:
        asked = next(other for other in findings if other.id == reading.finding_id)
        if asked is finding or (protocol.read_together and asked.target_id == finding.target_id):
            return None
    if reading or protocol.holdout == "manual":
        return READY_TO_READ
    return None
