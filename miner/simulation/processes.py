"""Random processes with the awkward habits of real series."""

import numpy as np

from miner.stats.arrays import Floats, compiled

GARCH_SHOCK, GARCH_ASYMMETRY, GARCH_MEMORY = 0.04, 0.08, 0.905


@compiled
def autoregression(shocks: Floats, persistence: float) -> Floats:
    """An AR(1) series with the variance of its shocks."""
    series = shocks.copy()
    for day in range(1, len(series)):
        series[day] = persistence * series[day - 1] + np.sqrt(1 - persistence**2) * shocks[day]
    return series


@compiled
def garch_volatility(shocks: Floats) -> Floats:
    """GJR-GARCH: each day's deviation, known the day before, with a long-run variance of 1."""
    variance = np.ones(len(shocks))
    floor = 1 - GARCH_SHOCK - GARCH_ASYMMETRY / 2 - GARCH_MEMORY
    for day in range(1, len(shocks)):
        response = (GARCH_SHOCK + GARCH_ASYMMETRY * (shocks[day - 1] < 0)) * shocks[day - 1] ** 2
        variance[day] = floor + (response + GARCH_MEMORY) * variance[day - 1]
    return np.sqrt(variance)


def heavy_tailed(random: np.random.Generator, series: int, days: int, correlation: float = 0.0) -> Floats:
    """Multivariate Student's t with 5 degrees of freedom, a common factor and variances of 1."""
    common, own = random.standard_normal(days), random.standard_normal((series, days))
    return (correlation**0.5 * common + (1 - correlation) ** 0.5 * own) * np.sqrt(3 / random.chisquare(5, days))
