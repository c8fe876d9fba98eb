"""The built-in learner: class-weighted kernel ridge regression on ranks, through a few landmarks.

It sees interactions as an RBF SVM does, and one fit gives every row's leave-one-out score.
Tables are features x rows here, and scores classes x rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ...storage import storable

_LANDMARKS = 32
_BALANCE = 0.6  # At 1 the classes would weigh the same, which costs precision.
_JITTER = 0.01  # Two landmarks may coincide.


def ranks(known: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return each value's mid-rank among the `known` values of its feature, from -1 to 1."""
    ranked = np.empty(columns.shape, np.float32)
    for ordered, column, out in zip(np.sort(known), columns, ranked, strict=True):
        out[:] = ordered.searchsorted(column, "left") + ordered.searchsorted(column, "right")
    return ranked / known.shape[1] - 1


class Labels:
    """What all subsets share of some rows' classes. Each class's first rows are the landmarks."""

    def __init__(self, y: np.ndarray, n_classes: int) -> None:
        weights, truth = np.bincount(y)[y] ** -_BALANCE, y == np.arange(n_classes)[:, None]
        self._weights = weights / weights.sum()
        self.roots = np.sqrt(weights / weights.mean())
        self.targets = truth * self.roots
        each = max(_LANDMARKS // n_classes, 8)
        self.landmarks = np.concatenate([np.flatnonzero(own)[:each] for own in truth])
        self._present = truth.any(axis=1)
        self._truth = self._standardised(truth[self._present])

    def merit(self, scores: np.ndarray) -> float:
        """Return the weighted squared correlation of scores and classes; 0 where it is negative."""
        correlations = (self._standardised(scores[self._present]) * self._truth) @ self._weights
        # Rounded, so that the last bits of a processor's arithmetic do not steer a search.
        return round(float(np.mean(np.maximum(correlations, 0) ** 2)), 8)

    def _standardised(self, lines: np.ndarray) -> np.ndarray:
        centred = lines - (lines @ self._weights)[:, None]
        return centred / np.sqrt(centred**2 @ self._weights + 1e-12)[:, None]


class Ridge:
    """The learner, fitted to some features' ranks."""

    def __init__(self, ranked: np.ndarray, labels: Labels) -> None:
        lifted, count = _lifted(ranked), len(labels.landmarks)
        # Times a lifted row, a line gives minus its scaled squared distance to a landmark.
        # The last gives 0, and so the intercept.
        points = lifted[:, labels.landmarks]
        self._exponents = np.zeros((count + 1, len(lifted)))
        self._exponents[:count] = np.vstack([2 * points[:-2], -points[-1], -points[-2]]).T
        self._exponents /= max(lifted[-1].mean(), 1e-6)

        basis = np.exp(self._exponents @ lifted)
        penalty = _JITTER * np.eye(count + 1)
        penalty[:count, :count] += basis[:count, labels.landmarks]
        basis *= labels.roots
        self._whitening = lapack.dtrtri(lapack.dpotrf(basis @ basis.T + penalty, 1)[0], 1)[0]
        self._whitened, self._labels = self._whitening @ basis, labels
        self._coefficients = labels.targets @ self._whitened.T

    def scorer(self, features: list[int], values: np.ndarray) -> "RidgeScorer":
        """Return what scores new rows, given the training `values` of these features."""
        weights = self._coefficients @ self._whitening
        landmarks = self._labels.landmarks.tolist()
        return RidgeScorer(features, np.sort(values), self._exponents, weights, landmarks)

    def left_out(self, folds: list[np.ndarray] | None) -> np.ndarray:
        """Return each row's score from a fit without its fold; by default, without itself."""
        residuals = self._labels.targets - self._coefficients @ self._whitened
        if folds is None:
            residuals /= 1 - np.einsum("ij,ij->j", self._whitened, self._whitened)
        for held in folds or ():  # By Woodbury's identity.
            own = self._whitened[:, held]
            rest = np.eye(len(own)) - own @ own.T
            residuals[:, held] += np.linalg.solve(rest, own @ residuals[:, held].T).T @ own
        return (self._labels.targets - residuals) / self._labels.roots


@storable("features ridge")
@dataclass(frozen=True, eq=False)
class RidgeScorer:
    """From encoded rows, with all their features, to classes x rows of scores."""

    features: list[int]
    known: np.ndarray  # Each feature's training values, sorted on their own and so no longer rows.
    exponents: np.ndarray
    weights: np.ndarray
    held_rows: list[int]  # The landmarks, whose ranks are in the exponents.

    def __call__(self, Z: np.ndarray) -> np.ndarray:
        ranked = ranks(self.known, Z[:, self.features].T)
        return self.weights @ np.exp(self.exponents @ _lifted(ranked))


def _lifted(ranked: np.ndarray) -> np.ndarray:
    """Return the features, a line of ones, and a line of the rows' squared lengths."""
    lifted = np.ones((len(ranked) + 2, ranked.shape[1]))
    lifted[:-2] = ranked
    lifted[-1] = np.einsum("ij,ij->j", lifted[:-2], lifted[:-2])
    return lifted
