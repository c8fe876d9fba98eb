"""What a search predicts with: fitted models that each read the raw table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.svm import SVC

from ...data import Schema
from ...learners import FittedModel, MajorityVote, Outputs, class_probabilities
from ._pipelines import steps_of


def as_given(X: Any, schema: Schema) -> Any:
    """Return a table whose columns are those of training, and which is a frame if it was one."""
    table = schema.encoder._checked(X, reset=False)
    return X if isinstance(X, pd.DataFrame) and isinstance(table, np.ndarray) else table


def answers(model: Any, X: Any, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a fitted model's class codes, and its probabilities with a column for every class."""
    # A cleaning sampler may have removed a whole class.
    known = np.searchsorted(classes, model.classes_)
    found = class_probabilities(model, X.copy())  # A step may work in place.
    probabilities = np.zeros((len(found), len(classes)))
    probabilities[:, known] = found
    if not np.isfinite(probabilities).all():
        raise ValueError("the model gives scores that are not finite")
    learner = steps_of(model)[-1][1]
    if type(learner) is SVC and len(known) == 2 and not hasattr(learner, "predict_proba"):
        # Its labels are the signs of its scores, and asking again would cost as much again.
        return known[
            (probabilities[:, known[1]] >= probabilities[:, known[0]]).astype(int)
        ], probabilities
    return np.searchsorted(classes, model.predict(X.copy())), probabilities


def agreeing_probabilities(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """Return a fitted model's probabilities, highest for the class that it predicts.

    They can disagree, as under a tuned threshold. Such a row is moved to just past a tie,
    by an amount that keeps these rows in their order.
    """
    predicted, probabilities = answers(model, X, classes)
    rows = np.flatnonzero(probabilities.argmax(axis=1) != predicted)
    own = probabilities[rows, predicted[rows]]
    probabilities[rows, predicted[rows]] = probabilities[rows].max(axis=1) + 1e-9 * (1 + own)
    probabilities[rows] /= probabilities[rows].sum(axis=1, keepdims=True)
    return probabilities


@dataclass(frozen=True, eq=False)
class ModelCommittee:
    """Fitted models that each read the raw table."""

    members: list[Any]
    classes: np.ndarray

    def outputs(self, X: Any, *, probabilities: bool) -> Outputs:
        """Apply every member to raw rows."""
        codes, confidences = zip(*(answers(m, X, self.classes) for m in self.members), strict=True)
        return Outputs(np.array(codes), np.array(confidences) if probabilities else None)


class TunedModel(FittedModel):
    """One fitted model, or the majority vote of several, with scores that agree with its labels."""

    def __init__(self, schema: Schema, members: list[Any], tabular: bool = True) -> None:
        if not members:
            raise ValueError("a model needs at least one member")
        super().__init__(
            schema, MajorityVote(ModelCommittee(members, schema.classes), schema.rarity)
        )
        self.members, self.tabular = members, tabular
        if not tabular:  # The schema has then seen only the labels.
            del self.n_features_in_

    def _probabilities(self, Z: Any) -> np.ndarray:
        if len(self.members) > 1:
            return self.model.predict_proba(Z)
        return agreeing_probabilities(self.members[0], Z, self.classes_)

    _scores = _probabilities

    def _in_chunks(self, method: Callable[[Any], np.ndarray], X: Any) -> np.ndarray:
        if self.tabular and not sparse.issparse(X):
            X = as_given(X, self.schema)
        return method(X if hasattr(X, "copy") else list(X))
