"""Summaries of a series of payoffs."""

import math

import numpy as np

from miner.stats.arrays import Floats, brief, centred, compiled, dot, total_of

RANDOM_TIMINGS = 199
NEAREST_SHIFT = 0.02
"""Shifts by less than this share of the sample still overlap the rule's own timing."""
PERIODS_IN_THE_CACHE = 1024


def sharpe(payoffs: Floats, per_year: float = 1.0) -> float:
    if len(payoffs) < 2:
        return 0.0
    mean, variance, _, _ = _moments(payoffs)
    return mean * math.sqrt(per_year / variance) if variance else 0.0


def skew_and_kurtosis(payoffs: Floats) -> tuple[float, float]:
    """Kurtosis is raw: 3 for a normal."""
    _, variance, third, fourth = _moments(payoffs)
    return (third / variance**1.5, fourth / variance**2) if variance else (0.0, 3.0)


@brief
def _moments(payoffs: Floats) -> tuple[float, float, float, float]:
    """The mean, and the second, third and fourth moments about it."""
    n = max(len(payoffs), 1)
    mean = total_of(payoffs) / n
    second = third = fourth = 0.0
    for period in range(len(payoffs)):
        apart = payoffs[period] - mean
        square = apart * apart
        second, third, fourth = second + square, third + square * apart, fourth + square * square
    return mean, second / n, third / n, fourth / n


@brief
def total_without_best(payoffs: Floats, count: int) -> float:
    best, total, least = payoffs[:count].copy(), 0.0, -np.inf
    for period in range(count, len(payoffs)):
        payoff = payoffs[period]
        if payoff > least:
            for place in range(count):
                payoff, best[place] = min(payoff, best[place]), max(payoff, best[place])
            least = payoff
        total += payoff
    return total


@brief
def alpha(payoffs: Floats, benchmark: Floats) -> float:
    """The mean payoff that is left after hedging with the benchmark."""
    if len(payoffs) < 2:
        return 0.0
    apart = centred(benchmark)
    beta = dot(apart, payoffs) / max(dot(apart, apart), 1e-300)
    return (total_of(payoffs) - beta * total_of(benchmark)) / len(payoffs)


def random_timing_p(positions: Floats, returns: Floats) -> float:
    """The share of circular shifts of the positions that earn as much. A shift keeps exposure and turnover."""
    return share_as_good(earned_when_shifted(positions, returns, len(returns)))


def share_as_good(earned: Floats) -> float:
    """As the first."""
    return int(np.count_nonzero(earned >= earned[0])) / len(earned)


@compiled
def earned_when_shifted(positions: Floats, returns: Floats, span: int) -> Floats:
    """Unshifted first, then by steps through `span` periods, so that records of any length can be shifted alike."""
    n = len(returns)
    twice, shifts = np.empty(2 * n), np.zeros(RANDOM_TIMINGS + 1, np.int64)
    for period in range(n):
        twice[period] = twice[n + period] = positions[period]
    for draw in range(RANDOM_TIMINGS):
        share = NEAREST_SHIFT + (1 - 2 * NEAREST_SHIFT) * draw / (RANDOM_TIMINGS - 1)
        shifts[draw + 1] = int(span * share) % max(n, 1)
    earned = np.zeros(len(shifts))
    for begin in range(0, n, PERIODS_IN_THE_CACHE):
        stretch = returns[begin : begin + PERIODS_IN_THE_CACHE]
        for draw in range(len(shifts)):
            first = begin + shifts[draw]
            earned[draw] += dot(stretch, twice[first : first + len(stretch)])
    return earned
