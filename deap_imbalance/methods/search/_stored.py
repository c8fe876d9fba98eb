"""A fitted pipeline of our encoders, a sampler and an RBF SVM, as arrays.

A sampler plays no part in predicting, so nothing of it is kept.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.svm import SVC
from sklearn.utils import check_array, gen_batches

from ...models import own_learner
from ...storage import is_storable, require_array, require_indices, storable
from ._steps import is_sampler, steps_of

_DISTANCES_AT_ONCE = 2**22


@storable("sampler svm")
@dataclass(frozen=True, eq=False)
class StoredSVM:
    """Predicts as the pipeline did, with a machine for each pair of classes as libsvm has."""

    encoders: list[Any]
    labels: list[Any]
    points: np.ndarray
    weights: np.ndarray  # Points x pairs, positive toward a pair's later class.
    intercepts: np.ndarray
    gamma: float

    @classmethod
    def of(cls, model: Any, shared: dict[Any, Any]) -> Self:
        """Take a fitted pipeline apart, or refuse it. Equal first encoders become one, `shared`."""
        if isinstance(model, cls):
            return model
        *steps, svm = (step for _, step in steps_of(model) if step not in (None, "passthrough"))
        encoders = [step for step in steps if not is_sampler(step)]
        if others := [step for step in encoders if not is_storable(step)]:
            raise own_learner(others[0])
        if not _is_plain_rbf(svm):
            raise own_learner(svm)
        if encoders:
            first = getattr(encoders[0], "encoder_", encoders[0])
            key = type(encoders[0]), first._digest, first.scale, str(first.categories_)
            encoders[0] = shared.setdefault(key, encoders[0])
        owner = np.arange(len(svm.classes_)).repeat(svm.n_support_)
        # For the pair (a, b), a's points have their weights in line b - 1, and b's in line a.
        pairs = [
            np.select([owner == a, owner == b], [svm.dual_coef_[b - 1], svm.dual_coef_[a]])
            for a, b in combinations(range(len(svm.classes_)), 2)
        ]
        sign = 1 if len(pairs) == 1 else -1  # scikit-learn turns libsvm's round for two classes.
        arrays = svm.support_vectors_, sign * np.column_stack(pairs), sign * svm.intercept_
        return cls(encoders, svm.classes_.tolist(), *arrays, float(svm._gamma))

    @property
    def classes_(self) -> np.ndarray:
        """The labels that the SVM was fitted on."""
        return np.array(self.labels)

    @property
    def held_rows(self) -> list[bytes]:
        """The support vectors: training rows, or rows that a sampler made from them."""
        return [point.tobytes() for point in self.points]

    def check(self, classes: np.ndarray) -> None:
        """Refuse a stored SVM that is not whole."""
        require_indices([classes.tolist().index(label) for label in self.labels], len(classes))
        n_pairs = len(self.labels) * (len(self.labels) - 1) // 2
        width = len(self.encoders[-1].get_feature_names_out()) if self.encoders else None
        require_array(self.points, float, None, width)
        require_array(self.weights, float, len(self.points), n_pairs)
        require_array(self.intercepts, float, n_pairs)

    def labels_and_scores(self, X: Any, encoded: dict[Any, Any]) -> tuple[np.ndarray, np.ndarray]:
        """Return what the SVM's ``predict`` and ``decision_function`` would.

        `encoded` keeps what each encoder has made of these rows, for the members that share it.
        """
        for encoder in self.encoders:
            if encoder not in encoded:
                encoded[encoder] = encoder.transform(X)
            X = encoded[encoder]
        X = check_array(X, dtype=float)
        decisions = np.empty((len(X), len(self.intercepts)))
        for rows in gen_batches(len(X), _DISTANCES_AT_ONCE // len(self.points) + 1):
            kernel = np.exp(-self.gamma * cdist(X[rows], self.points, "sqeuclidean"))
            decisions[rows] = kernel @ self.weights + self.intercepts
        if len(self.labels) == 2:
            return self.classes_[(decisions[:, 0] >= 0).astype(int)], decisions[:, 0]
        votes, margins = np.zeros((2, len(X), len(self.labels)))
        pairs = combinations(range(len(self.labels)), 2)
        for (a, b), decision in zip(pairs, decisions.T, strict=True):
            votes[np.arange(len(X)), np.where(decision > 0, b, a)] += 1
            margins[:, a] -= decision
            margins[:, b] += decision
        return self.classes_[votes.argmax(axis=1)], votes + margins / (3 * (np.abs(margins) + 1))


def _is_plain_rbf(svm: Any) -> bool:
    if type(svm) is not SVC or hasattr(svm, "predict_proba"):
        return False
    is_usual = svm.kernel == "rbf" and svm.decision_function_shape == "ovr" and not svm.break_ties
    return is_usual and isinstance(svm.support_vectors_, np.ndarray)
