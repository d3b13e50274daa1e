"""When the t of a series of payoffs allows for autocorrelation.

Smoothed prices fool the plain t. Newey and West's is not fooled, but it takes a true edge's varying mean for noise, and
is noisy in a short holdout. So it is used only where the payoffs are autocorrelated beyond what the edge explains.
"""

import numpy as np

from miner.method import Method
from miner.stats.arrays import Floats, brief, centred, dot, less
from miner.stats.hac import autocorrelation_p
from miner.targets.interface import Payoffs

FEWEST_PERIODS_TO_TEST = 1000
"""In fewer, autocorrelation that inflates a t by a tenth could go unseen, so it is always allowed for."""
SHORT_LAGS = 2


def lags_for(payoffs: Payoffs, method: Method) -> int:
    """The method's lags, or 0 for the plain t."""
    if len(payoffs.gross) < FEWEST_PERIODS_TO_TEST or method.allowance_p >= 1:
        return method.payoff_lags
    surprises = _surprises(payoffs.excess(), payoffs.exposure)
    p = min(autocorrelation_p(surprises, lags) for lags in (SHORT_LAGS, method.payoff_lags))
    return method.payoff_lags if p < method.allowance_p else 0


@brief
def _surprises(excess: Floats, exposure: Floats) -> Floats:
    """The return that an edge expects grows with the position, and so its payoff with the position's square."""
    squares = np.zeros(len(excess))
    for held in range(len(exposure)):
        for period in range(len(excess)):
            squares[period] += exposure[held, period] ** 2
    size, apart = centred(squares), centred(excess)
    return less(apart, dot(size, apart) / (dot(size, size) or 1.0), size)
