"""Questions of the inputs: could the series have known the future?"""

import math

from grid.protocol import Protocol
from miner.checklist.case import Case, FeatureCase, Reply, StrategyCase
from miner.checklist.revisions import Revisions
from miner.search.splits import split_of
from miner.vocabulary import TOLERATED_CHANGES

VINTAGE_COVERAGE = 0.9
SHARPE_OF_A_DAILY_BET = 2.5
"""The most that is believed of one bet a day."""
STANDARD_ERRORS = 2
"""A figure is too good to be true only if it is this far above its cap."""
FULL_USE = 1.2
"""How much higher the cap is for a series' changes used to the full than for our rule, which wastes some of each."""
MOSTLY_FUTURE = 0.5
ONE_ROW_ROOM = 2
"""How much higher it is again for a finding that lives in one row, which `timing` holds back as a doubt."""
LATE_SHARE = 0.5
MADE_OF_THE_PRICE, SURE_T = 0.98, 6
"""A gap between the price and a trailing filter of it has no foresight at all, however well it pays."""


def look_ahead(case: FeatureCase | StrategyCase) -> Reply:
    if isinstance(case, FeatureCase) and (late := case.evidence.late_inputs):
        return Reply(False, f"{late:,} rows read a value that was not yet known", late, 0)
    if isinstance(case, FeatureCase) and not case.evidence.causal:
        return Reply(False, "the transform changes when later data is taken away", 1, 0)
    sharpe, backtest = case.peers.highest_sharpe, case.backtest
    words = f"the finding's highest gross Sharpe ratio is {sharpe:.2f}"
    if not case.is_edge:
        return Reply(True, f"{words}, which is not capped where nothing can be traded", sharpe)
    cap = _cap(case) + sampling_error(backtest.periods / backtest.per_year)
    if sharpe > cap:
        return Reply(False, f"{words}, too good to be true: check the series' dates", sharpe, cap)
    rho = max(map(abs, [case.standing.rho, *(each.rho for each in case.standing.neighbours)]))
    if rho > (most := case.protocol.max_rho):
        return Reply(False, f"a correlation of {rho:.2f} is too good to be true: check the series' dates", rho, most)
    return Reply(True, words, sharpe, cap)


def _cap(case: Case) -> float:
    return sharpe_cap(case.protocol, case.evidence.breadth if isinstance(case, FeatureCase) else 1)


def sharpe_cap(protocol: Protocol, bets_a_day: float) -> float:
    """The highest annual Sharpe ratio to believe. The same skill earns more where there are more bets a day."""
    stated = protocol.max_sharpe
    return max(stated, min(stated, SHARPE_OF_A_DAILY_BET) * math.sqrt(bets_a_day))


def sampling_error(years: float) -> float:
    return STANDARD_ERRORS / math.sqrt(max(years, 1e-9))


def foresight(case: FeatureCase) -> Reply:
    found, years = case.evidence.foresight, case.evidence.explored_years
    sharpe = found.t_of_the_whole / math.sqrt(max(years, 1e-9))
    room = ONE_ROW_ROOM if _rests_on_a_clock(case) else 1
    cap = room * FULL_USE * _cap(case) + sampling_error(years)
    words = f"{found.share:.1%} of the series' news is the target's future, worth a Sharpe ratio of {sharpe:.1f}"
    if found.member:
        words = f"in {found.member}, {words} if every member were like it"
    # What cannot be traded may be truly easy to foresee, as a strong team's win is.
    if sharpe > cap and (case.is_edge or found.share > MOSTLY_FUTURE):
        return Reply(False, f"{words}: it is dated too early, or was computed with later data", sharpe, cap)
    return Reply(True, words, sharpe, cap if case.is_edge else None)


def _rests_on_a_clock(case: Case) -> bool:
    kept = case.backtest.late_share
    return kept is not None and kept < LATE_SHARE and not case.timing_is_sure


def timing(case: FeatureCase | StrategyCase) -> Reply:
    backtest, strongest = case.backtest, case.peers.strongest_late_share
    if backtest.late_share is None or backtest.late_t is None:
        return Reply(None, "there is no later row to enter at")
    kept = backtest.late_share
    words = f"entering one row late keeps {max(kept, 0):.0%} of its payoff"
    if case.timing_is_sure:
        return Reply(True, f"{words}, and its timing rests on no setting of the study", kept)
    doubt = "so a small error in a clock or a date would explain it"
    if _rests_on_a_clock(case):
        return Reply(False, f"{words}, {doubt}", kept, LATE_SHARE, is_doubt=True)
    sharpe, cap = case.peers.highest_sharpe, _cap(case)
    if case.is_edge and cap < sharpe <= cap + sampling_error(backtest.periods / backtest.per_year):
        words = f"its highest Sharpe ratio, {sharpe:.2f}, is over the cap by less than chance allows"
        return Reply(False, f"{words}, and a leak would explain it as well as luck", sharpe, cap, is_doubt=True)
    found = case.evidence.foresight if isinstance(case, FeatureCase) else None
    if found and found.past_share > MADE_OF_THE_PRICE and found.t > SURE_T:
        words = (
            f"{found.past_share:.1%} of the series' news is the target's own moves, and the rest follows their future "
            f"(t {found.t:.1f}), as in a gap to a trend that was computed with later data"
        )
        return Reply(False, words, found.t, SURE_T, "a trend that is worked out from past data alone", is_doubt=True)
    # Among many diluted forms of a one-row effect, some keep half by luck. Such a one must stand without that row.
    bar = split_of(case.protocol).t_to_clear(case.search)
    if strongest is not None and strongest < LATE_SHARE and backtest.late_t < bar:
        words = f"its strongest form lives in one row, and a row late this one has a t of only {backtest.late_t:.2f}"
        return Reply(False, f"{words}, {doubt}", backtest.late_t, bar, is_doubt=True)
    return Reply(True, words, kept, LATE_SHARE)


def revisions(case: FeatureCase) -> Reply:
    """A series is as sound as its worst input."""
    replies = {each.feed: _revisions_of_an_input(each) for each in case.revisions}
    feed = min(replies, key=lambda feed: bool(replies[feed].passed))
    worst = replies[feed]
    return worst if len(replies) == 1 else worst._replace(detail=f"{feed}: {worst.detail}")


def _revisions_of_an_input(series: Revisions) -> Reply:
    coverage = series.vintage_coverage
    if series.sighted:
        return Reply(True, "the series holds only what was seen at the time", 1, 1)
    covered = f"its vintages cover {coverage or 0:.0%} of the span that is tested"
    if coverage is not None and coverage >= VINTAGE_COVERAGE:
        return Reply(True, covered, coverage, VINTAGE_COVERAGE)
    if series.declared is False:
        share = series.share_revised
        words = f"the series is declared unrevised, and {share:.1%} of its values have changed since ingest"
        return Reply(share <= TOLERATED_CHANGES, words, share, TOLERATED_CHANGES, is_doubt=True)
    if coverage is not None:
        remedy = "vintages for the whole span, or a `start` from which there are vintages"
        words = f"the series has versions, but {covered}"
        return Reply(False, words, coverage, VINTAGE_COVERAGE, remedy, is_doubt=True)
    if series.declared is None:
        return Reply(False, "the study does not say whether the series is `revised`", 0, 1, is_doubt=True)
    return Reply(False, "the series is revised, and its history holds only the revised values", 0, 1, is_doubt=True)


def inputs(case: Case) -> Reply:
    remarks = case.remarks
    blocking = [remark for remark in remarks if remark.outcome == "blocks"]
    if blocking:
        first, is_doubt = blocking[0], all(remark.about_timing for remark in blocking)
        return Reply(False, f"{first.series}: {first.detail}", len(blocking), 0, first.cure, is_doubt)
    mended = [f"{remark.series}: {remark.detail}" for remark in remarks if remark.outcome == "mended"]
    return Reply(True, "; ".join(mended) or "the inspection found nothing wrong with the series or the target", 0, 0)
