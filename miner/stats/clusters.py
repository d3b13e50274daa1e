"""How many different bets a set of payoff series amounts to."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from miner.stats.arrays import Floats, Integers, run_bounds

CANDIDATE_COUNTS = 24


def distances(correlation: NDArray[np.floating]) -> NDArray[np.floating]:
    distance = np.sqrt(np.clip((1 - correlation) / 2, 0, 1))
    np.fill_diagonal(distance, 0)
    return distance


def mean_silhouette(distance: NDArray[np.floating], labels: Integers) -> float:
    """A member alone in its cluster scores 0 (Rousseeuw, 1987)."""
    from scipy.sparse import csr_array

    n, own = len(labels), np.unique(labels, return_inverse=True)[1]
    sizes: Floats = np.diff(run_bounds(np.sort(own))).astype(distance.dtype)
    totals = csr_array((np.ones(n, distance.dtype), (own, np.arange(n)))) @ distance
    within = totals[own, np.arange(n)] / np.maximum(sizes[own] - 1, 1)
    totals[own, np.arange(n)] = np.inf
    nearest = (totals / sizes[:, None]).min(axis=0)
    scores = (nearest - within) / np.maximum(np.maximum(nearest, within), 1e-12)
    return float(np.where(sizes[own] > 1, scores, 0).mean())


def count_clusters(correlation: NDArray[np.floating]) -> int:
    """Average linkage on the distance √((1 − ρ) / 2), cut where the mean silhouette is highest."""
    if (n := len(correlation)) < 3:
        return n
    distance = distances(correlation)
    tree = linkage(squareform(distance, checks=False), "average")
    cuts = [fcluster(tree, k, "maxclust") for k in np.unique(np.geomspace(2, n - 1, CANDIDATE_COUNTS).round())]
    # Identical series cannot be split, so a cut may come back as one cluster.
    scored = [(mean_silhouette(distance, labels), int(labels.max())) for labels in cuts if labels.max() > 1]
    return max(scored, default=(0.0, 1))[1]
