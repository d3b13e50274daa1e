"""A test that may be looked at every night."""

import numpy as np

from miner.stats.arrays import Floats

WATCHED_SHARPE = 1.0
DEVIATION_PRIOR_PERIODS = 21


def log_likelihood_ratios(payoffs: Floats, deviation: float, per_year: float) -> Floats:
    """After each period, the log likelihood ratio of an annual Sharpe ratio of 1 against 0.

    By Ville's inequality a worthless rule ever reaches a ratio of r with chance at most 1 / r. That needs a scale that
    is not too small, so each payoff is divided by the frozen `deviation` or, if larger, that of the payoffs before it.
    """
    earlier_squares = np.cumsum(payoffs**2) - payoffs**2
    periods = DEVIATION_PRIOR_PERIODS + np.arange(len(payoffs))
    recent = np.sqrt((DEVIATION_PRIOR_PERIODS * deviation**2 + earlier_squares) / periods)
    drift = WATCHED_SHARPE / np.sqrt(per_year)
    return np.cumsum(drift * payoffs / np.maximum(deviation, recent) - drift**2 / 2)
