"""t statistics that allow for autocorrelation: Newey and West's estimator, with Bartlett weights."""

import math

from miner.stats.arrays import Floats, Integers, brief, centred, dot, less, sums_by_run, total_of

PAYOFF_LAGS = 42


@brief
def bartlett_sum(scores: Floats, lags: int) -> float:
    """Σ_k (1 − |k| / (lags + 1)) Σ_t s_t s_{t+k}, which equals the mean square of all moving sums of lags + 1 terms."""
    n = len(scores)
    window = total = 0.0
    for last in range(n + lags):
        window += (scores[last] if last < n else 0.0) - (scores[last - lags - 1] if last > lags else 0.0)
        total += window * window
    return total / (lags + 1)


def regression_lags(overlap: int, periods: int) -> int:
    """Twice the overlap, because Bartlett weights over only h lags miss a third of an overlap's variance."""
    return max(2 * overlap, int(4 * (periods / 100) ** (2 / 9)))


@brief
def slope_t(x: Floats, y: Floats, bounds: Integers, lags: int) -> float:
    """The t of y's slope on x, both centred. Rows of one period (a run in `bounds`) may be correlated in any way."""
    spread = dot(x, x)
    if not spread:
        return 0.0
    covariation = dot(x, y)
    scores = less(y, covariation / spread, x)
    for row in range(len(x)):
        scores[row] *= x[row]
    return covariation / math.sqrt(max(bartlett_sum(sums_by_run(scores, bounds), lags), 1e-300))


@brief
def long_run_deviation(payoffs: Floats, lags: int) -> float:
    """The larger of the plain standard deviation and Newey and West's."""
    n = len(payoffs)
    if n < 2:
        return 0.0
    apart = centred(payoffs)
    plain = dot(apart, apart) / (n - 1)
    return math.sqrt(max(plain, bartlett_sum(apart, lags) / n) if lags else plain)


def payoff_t(payoffs: Floats, lags: int = PAYOFF_LAGS) -> float:
    deviation = long_run_deviation(payoffs, lags)
    return total_of(payoffs) / math.sqrt(len(payoffs)) / deviation if deviation else 0.0


def autocorrelation_p(surprises: Floats, lags: int) -> float:
    """One-sided, of the autocovariances under Bartlett weights. Studentised, so it holds as volatility changes."""
    return one_sided_p(_autocorrelation_t(surprises, lags))


@brief
def _autocorrelation_t(surprises: Floats, lags: int) -> float:
    """A term is a surprise times those before it, weighed from `lags` for the last down to 1."""
    window = weighed = total = squares = 0.0
    for row in range(len(surprises)):
        term = surprises[row] * weighed
        total, squares = total + term, squares + term * term
        weighed += lags * surprises[row] - window
        window += surprises[row] - (surprises[row - lags] if row >= lags else 0.0)
    return total / math.sqrt(max(squares, 1e-300))


def two_sided_p(t: float) -> float:
    return math.erfc(abs(t) / math.sqrt(2))


def one_sided_p(t: float) -> float:
    return math.erfc(t / math.sqrt(2)) / 2
