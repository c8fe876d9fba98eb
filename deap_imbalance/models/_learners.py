"""Any scikit-learn classifier as the learner behind a committee."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from ..register import LEARNERS
from ..storage import NotStorableError
from ._voting import Outputs


def as_learner(learner: Any) -> Any:
    """Return the classifier that a registered name stands for, and anything else as it is.

    Examples
    --------
    >>> as_learner("knn")
    KNeighborsClassifier()
    """
    return LEARNERS.find(learner)() if isinstance(learner, str) else learner


def seeded(estimator: Any, seed: int) -> Any:
    """Return a clone with `seed` in every ``random_state`` that the user left unset."""
    twin = clone(estimator)
    unset = [
        name
        for name, value in twin.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return twin.set_params(**dict.fromkeys(unset, seed))


def class_probabilities(classifier: Any, X: np.ndarray) -> np.ndarray:
    """Return rows x classes summing to 1, in the order of the finest scores on offer."""
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(X)
    if not hasattr(classifier, "decision_function"):
        return (classifier.predict(X)[:, None] == classifier.classes_).astype(float)
    return squashed(classifier.decision_function(X))


def squashed(scores: np.ndarray) -> np.ndarray:
    """Turn what a ``decision_function`` gives into rows x classes that sum to 1."""
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    confidences = 1 + scores / (1 + np.abs(scores))
    return confidences / confidences.sum(axis=1, keepdims=True)


def own_learner(learner: Any) -> NotStorableError:
    """Return the refusal to save a model that is made of a user's scikit-learn objects."""
    return NotStorableError(
        f"it predicts with a fitted {type(learner).__name__}, which only a pickle could hold; "
        "the default learners can be saved"
    )


@dataclass(frozen=True, eq=False)
class LearnerCommittee:
    """Fitted scikit-learn classifiers."""

    members: list[Any]

    def outputs(self, X: np.ndarray, *, probabilities: bool) -> Outputs:
        n_classes = len(self.members[0].classes_)
        result = Outputs.empty(len(self.members), len(X), n_classes, probabilities=probabilities)
        for number, member in enumerate(self.members):
            result.predicted[number] = member.predict(X)
            if result.probabilities is not None:
                result.probabilities[number] = class_probabilities(member, X)
        return result

    @property
    def refusal(self) -> NotStorableError:
        return own_learner(self.members[0])


@dataclass(frozen=True, eq=False)
class LearnerTrainer:
    """Fits clones of a classifier on samples of one table, each seeded by its sample."""

    X: np.ndarray
    y: np.ndarray
    learner: Any

    def fit(self, samples: Sequence[np.ndarray]) -> LearnerCommittee:
        seeds = [zlib.crc32(rows.astype("<i8").tobytes()) >> 1 for rows in samples]
        return LearnerCommittee(
            [
                seeded(self.learner, seed).fit(self.X[rows], self.y[rows])
                for rows, seed in zip(samples, seeds, strict=True)
            ]
        )

    def outputs(self, samples: Sequence[np.ndarray], *, probabilities: bool) -> Outputs:
        """Fit a member on each sample and apply it to the whole table."""
        return self.fit(samples).outputs(self.X, probabilities=probabilities)
