"""What a holdout says of a frozen rule."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from grid.protocol import Protocol
from miner.holdout.frozen import Frozen
from miner.holdout.sealed import Opened
from miner.search.allowance import lags_for
from miner.stats.arrays import Floats
from miner.stats.hac import payoff_t
from miner.stats.luck import falls_short
from miner.stats.sequential import sharpe_to_watch
from miner.targets.interface import Payoffs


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
    watched_sharpe: float | None
    """What the forward watch weighs against 0, now that the holdout has had its say."""
    recorded_at: datetime


@dataclass(frozen=True)
class Score:
    t: float
    rho: float
    excess: float
    net: float | None
    periods: int


def score(frozen: Frozen, opened: Opened) -> Score:
    rows = opened.trade.rows
    return score_payoffs(frozen, opened.payoffs, rows.ranking.sample(rows, opened.trade.feature).correlation())


def scored_excess(frozen: Frozen, payoffs: Payoffs) -> Floats:
    """Beyond the window's own drift or beyond the frozen one, whichever has the lower t.

    Measured against the window's own mean alone, a contrarian rule is flattered: a fall both raises its exposure and
    lowers that mean.
    """
    lags = lags_for(payoffs, frozen.terms.method)
    return min(payoffs.excess(), payoffs.excess(np.array(frozen.drift)), key=lambda excess: payoff_t(excess, lags))


def score_payoffs(frozen: Frozen, payoffs: Payoffs, rho: float) -> Score:
    t = payoff_t(scored_excess(frozen, payoffs), lags_for(payoffs, frozen.terms.method))
    net = None if payoffs.cost is None else float(payoffs.net.sum())
    return Score(t, min(max(rho, -1), 1), float(payoffs.excess().sum()), net, len(payoffs.gross))


def judge(frozen: Frozen, found: Score, q: float, protocol: Protocol) -> str:
    if found.rho * frozen.direction <= 0 or found.excess <= 0:
        return "contradicts"
    pays = found.net is None or found.net > 0
    if found.t >= protocol.holdout_t and pays and q < protocol.holdout_q:
        return "confirms"
    size_ratio = found.periods / frozen.terms.lead.figures.periods
    return "faded" if falls_short(found.t, frozen.expected_t or 0, size_ratio) else "undecided"


def sharpe_after_the_read(frozen: Frozen, found: Score, protocol: Protocol) -> float:
    lead = frozen.terms.lead
    bar, size_ratio = lead.standing.t_to_clear(protocol), found.periods / lead.figures.periods
    return sharpe_to_watch(lead.dev_t, bar, frozen.terms.sharpe_per_t, found.t, size_ratio)
