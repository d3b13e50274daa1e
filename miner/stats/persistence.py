"""How much of an edge a test can see, given how fast its feature moves. It needs the feature alone, and no outcome."""

import math

import numpy as np

from miner.stats.arrays import Floats


def screen_share(ranks: Floats, horizon: int) -> float:
    """The screen's t as a share of the rule's, which is also the correlation of their errors.

    The screen takes every h-th row. The rule holds the mean of the last h signals, which earns the same and varies
    less: by the root of h for a feature that is new each day, and not at all for a slow one.
    """
    sums = np.cumsum(ranks)
    held = (sums[horizon:] - sums[:-horizon]) / horizon
    return min(float(held.std() / ranks.std()), 1.0)


def holdout_shares(ranks: Floats, stretches: int) -> list[tuple[float, float]]:
    """For each stretch of centred ranks, were it the holdout: the share of the edge that shows, and the scale of its t.

    A holdout credits a rule only with what it earns beyond the holdout's own mean return. So where a slow feature
    keeps to one side, that side's gain is taken off, while the whole position still counts in the standard error.
    """
    shares, usual = [], float(ranks.std())
    for stretch in np.array_split(ranks, stretches):
        # The rule's middle is that of the other rows, whose ranks add up to the opposite of these.
        spread, off_centre = float(stretch.std()), stretch.mean() + stretch.sum() / (len(ranks) - len(stretch))
        shares.append((spread / usual, spread / math.hypot(spread, off_centre) if spread else 0.0))
    return shares
