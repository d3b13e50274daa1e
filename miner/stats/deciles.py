"""The top decile of each group, and how it compares with a random pick."""

import math

import numpy as np

from miner.stats.arrays import Floats, Integers

DECILE = 10


def top_decile(scores: Floats, bounds: Integers) -> Floats:
    """Weights that add up to 1 in each run: a tenth of its rows, rounded up. Rows tied at the edge share the rest."""
    sizes = np.diff(bounds)
    picks, longest = -(-sizes // DECILE), sizes.max(initial=0)
    padded = np.full((len(sizes), longest), -np.inf)
    is_a_row = np.arange(longest) < sizes[:, None]
    padded[is_a_row] = scores
    edge = np.take_along_axis(np.sort(padded, axis=1), longest - picks[:, None], axis=1)
    is_above, is_tied = padded > edge, (padded == edge) & is_a_row
    share = (picks - is_above.sum(axis=1)) / is_tied.sum(axis=1)
    weights: Floats = (is_above + is_tied * share[:, None]) / picks[:, None]
    return weights[is_a_row]


def random_pick_deviation(variances: Floats, sizes: Integers, picks: Floats) -> float:
    """Of the mean over groups of the mean of `picks` rows, drawn without replacement from each group's `sizes`."""
    each = variances / picks * (sizes - picks) / np.maximum(sizes - 1, 1)
    return math.sqrt(max(float(each.sum()), 0)) / max(len(sizes), 1)
