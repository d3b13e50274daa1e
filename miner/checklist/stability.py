"""Questions of stability: does the effect hold however the sample is cut?"""

from miner.checklist.case import Case, FeatureCase, Reply, StrategyCase
from miner.search.splits import split_of

OPPOSITE_P = 0.05
"""At a longer lag, the opposite sign counts against a finding only with a p under this."""
KEPT_BESIDE_CONFOUNDERS = 0.5
"""Of a t. With less, it was the confounders that cleared the luck bar, and the holdout would confirm them too."""


def _all_agree(case: Case, correlations: list[float], what: str) -> Reply:
    direction = case.evidence.direction if isinstance(case, FeatureCase) else 1
    agreeing = sum(rho * direction > 0 for rho in correlations)
    words = f"the sign holds in {agreeing} of {len(correlations)} {what}"
    return Reply(agreeing == len(correlations), words, agreeing, len(correlations))


def phase(case: FeatureCase) -> Reply:
    if len(case.evidence.phases) < 2:
        return Reply(None, "its rows do not overlap, so there is one phase")
    return _all_agree(case, case.evidence.phases, "sampling phases")


def out_of_sample(case: FeatureCase) -> Reply:
    excess = case.evidence.oos_excess
    how = "beat" if excess > 0 else "trailed"
    words = f"walking forward, the rule {how} each fold's mean by {abs(excess):.2g} on average"
    return Reply(excess > 0, words, excess, 0)


def regimes(case: FeatureCase | StrategyCase) -> Reply:
    thirds = case.evidence.thirds if isinstance(case, FeatureCase) else case.thirds
    return _all_agree(case, [third.value for third in thirds], "calendar thirds")


def single_observations(case: Case) -> Reply:
    if (left := case.backtest.annual_excess_without_best) <= 0:
        return Reply(False, "the payoff is gone without its best five periods", left, 0)
    if not isinstance(case, FeatureCase):
        return Reply(True, f"without its best five periods it earns {left:.3g} a year", left, 0)
    evidence, most = case.evidence, case.protocol.leave_one_out_p
    if evidence.weakest_rho * evidence.direction <= 0:
        return Reply(False, "dropping one period flips the sign", evidence.weakest_rho * evidence.direction, 0)
    return Reply(
        evidence.weakest_p < most,
        f"without any one period p is at most {evidence.weakest_p:.2g}",
        evidence.weakest_p,
        most,
    )


def neighbours(case: FeatureCase) -> Reply:
    if validated := case.evidence.validated_horizons:
        return _all_agree(case, list(validated.values()), "other horizons in validation")
    if not (adjacent := case.standing.neighbours):
        return Reply(None, "no adjacent lag or horizon was tested")
    # A short-lived effect is rightly zero at a longer lag, where its sign is a coin toss.
    telling = [
        each.rho
        for each in adjacent
        if not each.at_longer_lag or each.rho * case.evidence.direction > 0 or (each.p or 0) < OPPOSITE_P
    ]
    reply = _all_agree(case, telling, "adjacent lags and horizons")
    if len(telling) < len(adjacent):
        return reply._replace(detail=f"{reply.detail}, and at the next lag nothing is left")
    return reply


def confounders(case: FeatureCase) -> Reply:
    evidence, least = case.evidence, case.protocol.confounder_t
    t, alone = evidence.controlled_t * evidence.direction, evidence.hac_t * evidence.direction
    words = f"beside season, trend and the target's own past, HAC t is {t:.2f}"
    if case.is_edge and least <= t < KEPT_BESIDE_CONFOUNDERS * alone:
        least = max(least, split_of(case.protocol).t_to_clear(case.search))
        words += f", down from {alone:.2f}, so what is left must clear the luck bar by itself"
    return Reply(t > 0 and t >= least, words, t, least)


def breadth(case: Case) -> Reply:
    if not (spread := case.backtest.spread):
        return Reply(None, "it is no basket")
    words = f"the sign holds in {spread.gaining} of {spread.members} members"
    if spread.gaining <= spread.members / 2:
        return Reply(False, f"{words}, and it must in most", spread.gaining, spread.members // 2 + 1)
    t, bar = spread.t_without, split_of(case.protocol).t_to_clear(case.search)
    return Reply(t >= bar, f"{words}, and without {spread.most_needed} the rule's t is {t:.2f}", t, bar)
