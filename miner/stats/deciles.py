"""The top decile of each group, and how it compares with a random pick."""

import math

import numpy as np

from miner.stats.arrays import Floats, Integers, compiled

DECILE = 10


@compiled
def top_decile(scores: Floats, bounds: Integers) -> Floats:
    """Weights that add up to 1 in each run: a tenth of its rows, rounded up. Rows tied at the edge share the rest."""
    weights = np.zeros(len(scores))
    for group in range(len(bounds) - 1):
        own = scores[bounds[group] : bounds[group + 1]]
        picks = -(-len(own) // DECILE)
        edge = np.partition(own, len(own) - picks)[len(own) - picks]
        share = (picks - (own > edge).sum()) / (own == edge).sum()
        for place, score in enumerate(own):
            weights[bounds[group] + place] = (1.0 if score > edge else share if score == edge else 0.0) / picks
    return weights


def random_pick_deviation(variances: Floats, sizes: Integers, picks: Floats) -> float:
    """Of the mean over groups of the mean of `picks` rows, drawn without replacement from each group's `sizes`."""
    each = variances / picks * (sizes - picks) / np.maximum(sizes - 1, 1)
    return math.sqrt(max(float(each.sum()), 0)) / max(len(sizes), 1)
