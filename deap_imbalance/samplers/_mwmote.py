"""The majority weighted minority over-sampling technique (Barua and others, TKDE 26, 2014)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from imblearn.over_sampling.base import BaseOverSampler
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_random_state

from .._checks import check_count

# The published k2, Cf(th) and Cp. CMAX scales every weight alike, so it has no effect.
_BORDER_NEIGHBORS, _CLOSENESS_CUTOFF, _CLUSTER_WIDTH = 3, 5, 3


@dataclass(eq=False, repr=False, kw_only=True)
class MWMOTE(BaseOverSampler):
    """Draw new rows from the rare rows near the border, each towards another of its cluster.

    Parameters
    ----------
    sampling_strategy : float, str, dict or callable, default="auto"
        As in imbalanced-learn.
    k_neighbors : int, default=5
        The paper's k1: a rare row with no other among this many neighbours is noise.
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> X, y = np.arange(12.0)[:, None], np.arange(12) < 3
    >>> np.bincount(MWMOTE(random_state=0).fit_resample(X, y)[1]).tolist()
    [9, 9]
    """

    sampling_strategy: Any = "auto"
    k_neighbors: int = 5
    random_state: Any = None

    def _fit_resample(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        check_count("k_neighbors", self.k_neighbors, 1)
        rng, parts = check_random_state(self.random_state), [(X, y)]
        for label, count in self.sampling_strategy_.items():
            rare, common = X[y == label], X[y != label]
            if len(rare) < 2:
                raise ValueError("MWMOTE needs two rows of each class to draw between")
            neighbors = _search(X, min(self.k_neighbors, len(X) - 1)).kneighbors()[1]
            has_company = (y[neighbors[y == label]] == label).any(axis=1)
            filtered = rare[has_company] if has_company.sum() > 1 else rare
            starts = rng.choice(len(rare), count, p=selection_probabilities(rare, filtered, common))
            cluster_of = clusters(rare, filtered)
            ends = [rng.choice(np.flatnonzero(cluster_of == cluster_of[row])) for row in starts]
            new = rare[starts] + rng.random_sample((count, 1)) * (rare[ends] - rare[starts])
            parts.append((new, np.full(count, label, dtype=y.dtype)))
        return np.vstack([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def selection_probabilities(
    rare: np.ndarray, filtered: np.ndarray, common: np.ndarray
) -> np.ndarray:
    """Weigh each rare row by its closeness to the common rows that border the `filtered` ones."""
    border = np.unique(_search(common, _BORDER_NEIGHBORS).kneighbors(filtered)[1])
    distances, informative = _search(rare, max(len(rare) // 2, 1)).kneighbors(common[border])
    closeness = 1 / np.maximum(distances / rare.shape[1], 1 / _CLOSENESS_CUTOFF)
    density = closeness / closeness.sum(axis=1, keepdims=True)
    weights = np.bincount(informative.ravel(), (closeness * density).ravel(), len(rare))
    return weights / weights.sum()


def clusters(rare: np.ndarray, filtered: np.ndarray) -> np.ndarray:
    """Cluster by average linkage, up to a multiple of the `filtered` rows' usual spacing."""
    spacing = _search(filtered, 1).kneighbors()[0].mean()
    return fcluster(linkage(rare, "average"), _CLUSTER_WIDTH * spacing, "distance")


def _search(rows: np.ndarray, n_neighbors: int) -> NearestNeighbors:
    return NearestNeighbors(n_neighbors=min(n_neighbors, len(rows))).fit(rows)
