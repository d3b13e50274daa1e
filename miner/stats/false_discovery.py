"""Benjamini and Hochberg's q-values."""

import numpy as np

from miner.stats.arrays import Floats


def q_values(p: Floats, family_size: int) -> Floats:
    """Members of the family that are not in `p` count with p = 1."""
    order = np.argsort(p)
    scaled = p[order] * family_size / np.arange(1, len(p) + 1)
    q = np.empty(len(p))
    q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return q
