"""What the best of many tries looks like when none is any good."""

import math
from statistics import NormalDist

import numpy as np

EULER_GAMMA = float(np.euler_gamma)
NORMAL = NormalDist()


def expected_best(trials: int) -> float:
    """The expected maximum of that many standard normals, by Bailey and López de Prado's approximation."""
    if trials < 2:
        return 0.0
    return -(1 - EULER_GAMMA) * NORMAL.inv_cdf(1 / trials) - EULER_GAMMA * NORMAL.inv_cdf(1 / (trials * math.e))


def noise_sharpe(trials: int, years: float) -> float:
    """The expected best annual Sharpe ratio of that many worthless rules."""
    return expected_best(trials) / math.sqrt(years) if years > 0 else math.nan


def deflated_sharpe(
    sharpe: float, periods: int, skew: float, kurtosis: float, *, trials: int, trial_variance: float
) -> float:
    """The chance that the true Sharpe ratio beats the best of `trials` noise trials (Bailey and López de Prado, 2014).

    `sharpe` and `trial_variance` are per period, and `kurtosis` is raw: 3 for a normal.
    """
    hurdle = math.sqrt(trial_variance) * expected_best(trials)
    variance = 1 - skew * sharpe + (kurtosis - 1) / 4 * sharpe**2
    return NORMAL.cdf((sharpe - hurdle) * math.sqrt((periods - 1) / variance)) if variance > 0 and periods else math.nan


def holdout_forecast(dev_t: float, bar: float, size_ratio: float, needed_t: float) -> tuple[float, float]:
    """The expected holdout t and the chance that it reaches `needed_t`, shrunk for selection.

    `dev_t` was seen only because it cleared `bar`, so its likelihood is that of a normal truncated there. The prior on
    the true t is flat above 0. `size_ratio` is the holdout's length over the development sample's.
    """
    true_t = np.linspace(0, dev_t + 6, 400)
    cdf = np.vectorize(lambda z: math.erfc(-z / math.sqrt(2)) / 2)
    weight = np.exp(-((dev_t - true_t) ** 2) / 2) / cdf(true_t - bar)
    holdout_t = true_t * math.sqrt(size_ratio)
    return float(np.average(holdout_t, weights=weight)), float(np.average(cdf(holdout_t - needed_t), weights=weight))
