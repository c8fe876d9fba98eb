"""Iterative metric learning (Wang and others, IJCAI 2018)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.neighbors import NearestNeighbors

from .._checks import check_count, check_rate
from ..data import prepare
from ..models import TableClassifier, ties_to_rarest
from ..models.lmnn import LMNN


@dataclass(eq=False, repr=False, kw_only=True)
class IMLClassifier(TableClassifier):
    """k-NN in the first of a chain of learned spaces where a row's neighbourhood is stable.

    Each space is LMNN's map of the one before. A row's neighbourhood is its nearest training rows
    of each class, and the nearest of those vote. A tie goes to the rarer class.

    Parameters
    ----------
    n_neighbors : int, default=3
        The voters.
    selection_size : int, default=10
        Rows of each class in a neighbourhood.
    matching_ratio : float, default=0.8
        A neighbourhood is stable once its Jaccard similarity to the one before reaches this.
    n_spaces : int, default=10
        A row that never settles is classified in the last.
    push_weight : float, default=0.2
        See `LMNN`.

    Attributes
    ----------
    maps_ : list of LMNN

    Examples
    --------
    >>> X = [[0, 0], [0, 3], [0, 6], [1, 1], [1, 4], [1, 7]]
    >>> IMLClassifier().fit(X, list("aaabbb")).predict([[0, 4], [1, 3]]).tolist()
    ['a', 'b']
    """

    n_neighbors: int = 3
    selection_size: int = 10
    matching_ratio: float = 0.8
    n_spaces: int = 10
    push_weight: float = 0.2

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on a table and its labels."""
        for name in "n_neighbors", "selection_size", "n_spaces":
            check_count(name, getattr(self, name), 1)
        check_rate("matching_ratio", self.matching_ratio)
        training = prepare(X, y, keep_copies=True)
        Z, self._codes, self.maps_ = training.X, training.y, []
        self._rows = Z
        for _ in range(self.n_spaces):
            lmnn = LMNN(push_weight=self.push_weight).set_output(transform="default")
            Z = lmnn.fit_transform(Z, self._codes)
            self.maps_.append(lmnn)
        self._adopt(training.schema)
        return self

    def _probabilities(self, Z: np.ndarray) -> np.ndarray:
        votes = np.empty((len(Z), len(self.classes_)))
        rows, unsettled, before = self._rows, np.arange(len(Z)), None
        for lmnn in self.maps_:
            rows, Z = lmnn.transform(rows), lmnn.transform(Z)
            distances, selected = self._neighbourhoods(rows, Z)
            order = distances.argsort(axis=1, kind="stable")[:, : self.n_neighbors]
            voters = self._codes[np.take_along_axis(selected, order, axis=1)]
            votes[unsettled] = np.eye(votes.shape[1])[voters].sum(axis=1)
            if before is not None:
                shared = (selected[:, :, None] == before[:, None, :]).sum(axis=(1, 2))
                moving = shared / (2 * selected.shape[1] - shared) < self.matching_ratio
                if not moving.any():
                    break
                Z, unsettled, selected = Z[moving], unsettled[moving], selected[moving]
            before = selected
        return ties_to_rarest(votes, self.schema_.rarity)

    def _neighbourhoods(self, rows: np.ndarray, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and numbers of the rows of each class that are nearest to `Z`."""
        distances, selected = [], []
        for code in self.schema_.rarity:
            own = np.flatnonzero(self._codes == code)
            search = NearestNeighbors(n_neighbors=min(self.selection_size, len(own)))
            apart, nearest = search.fit(rows[own]).kneighbors(Z)
            distances.append(apart)
            selected.append(own[nearest])
        return np.hstack(distances), np.hstack(selected)
