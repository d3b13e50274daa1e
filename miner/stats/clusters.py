"""How many different bets a set of payoff series amounts to."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from miner.stats.arrays import Integers

CANDIDATE_COUNTS = 24


def distances(correlation: NDArray[np.floating]) -> NDArray[np.floating]:
    distance = 1 - correlation
    distance /= 2
    np.sqrt(distance.clip(0, 1, out=distance), out=distance)
    np.fill_diagonal(distance, 0)
    return distance


def mean_silhouettes(distance: NDArray[np.floating], cuts: Iterable[Integers]) -> Iterator[float]:
    """Each cut must only join clusters of the one before. A member alone in its cluster scores 0 (Rousseeuw, 1987)."""
    member = np.arange(len(distance))
    totals, before = distance, member
    for labels in cuts:
        _, own, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        joins = np.empty(len(totals), np.int64)
        joins[before] = own
        # From each cluster to each member. Adding up the last cut's is far less work than adding up all members.
        totals = csr_array((np.ones(len(joins), distance.dtype), (joins, np.arange(len(joins))))) @ totals
        before, means = own, totals / sizes[:, None].astype(distance.dtype)
        within = totals[own, member] / np.maximum(sizes[own] - 1, 1)
        means[own, member] = np.inf
        nearest = means.min(axis=0)
        scores = (nearest - within) / np.maximum(np.maximum(nearest, within), 1e-12)
        yield float(np.where(sizes[own] > 1, scores, 0).mean())


def count_clusters(correlation: NDArray[np.floating]) -> int:
    """Average linkage on the distance √((1 − ρ) / 2), cut where the mean silhouette is highest."""
    if (n := len(correlation)) < 3:
        return n
    distance = distances(correlation)
    tree = linkage(squareform(distance, checks=False), "average")
    counts = np.unique(np.geomspace(2, n - 1, CANDIDATE_COUNTS).round())
    # Identical series cannot be split, so a cut may come back as one cluster.
    cuts = [labels for count in counts[::-1] if (labels := fcluster(tree, count, "maxclust")).max() > 1]
    scored = zip(mean_silhouettes(distance, cuts), (int(labels.max()) for labels in cuts), strict=True)
    return max(scored, default=(0.0, 1))[1]
