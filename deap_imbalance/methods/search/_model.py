"""What a search predicts with: fitted models that each read the raw rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.svm import SVC

from ...data import Schema, TableEncoder
from ...models import FittedModel, MajorityVote, Outputs, class_probabilities, squashed
from ...storage import NotStorableError, storable
from ._steps import TableFiller, steps_of
from ._stored import StoredSVM

_OURS = TableEncoder, TableFiller


def as_given(X: Any, schema: Schema) -> Any:
    """Return a table whose columns are those of training, and which is a frame if it was one."""
    table, names = schema.encoder._checked(X, reset=False), schema.encoder._columns
    if isinstance(table, pd.DataFrame) or not isinstance(X, pd.DataFrame):
        return table
    return X if list(X) == names and np.array_equal(X, table) else pd.DataFrame(table, None, names)


def answers(
    model: Any, X: Any, classes: np.ndarray, encoded: dict[Any, Any] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return a fitted model's class codes, and its probabilities with a column for every class."""
    known = np.searchsorted(classes, model.classes_)  # A sampler may have removed a whole class.
    if isinstance(model, StoredSVM):
        labels, scores = model.labels_and_scores(X, {} if encoded is None else encoded)
        found = squashed(scores)
    else:
        labels, found = _labels_and_probabilities(model, X)
    if not np.isfinite(found).all():
        raise ValueError("the model gives scores that are not finite")
    probabilities = np.zeros((len(found), len(classes)))
    probabilities[:, known] = found
    return np.searchsorted(classes, labels), probabilities


def _labels_and_probabilities(model: Any, X: Any) -> tuple[np.ndarray, np.ndarray]:
    found = class_probabilities(model, X.copy())  # A step may work in place.
    learner = steps_of(model)[-1][1]
    if type(learner) is SVC and found.shape[1] == 2 and not hasattr(learner, "predict_proba"):
        # Its labels are the signs of its scores, and asking again would cost as much again.
        return model.classes_[(found[:, 1] >= found[:, 0]).astype(int)], found
    return model.predict(X.copy()), found


@dataclass(frozen=True, eq=False)
class _Committee:
    members: list[Any]
    classes: np.ndarray

    def outputs(self, X: Any, *, probabilities: bool = True) -> Any:
        encoded: dict[Any, Any] = {}
        each = [answers(member, X, self.classes, encoded) for member in self.members]
        return Outputs(*map(np.array, zip(*each, strict=True)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Average the members' probabilities, each made highest for the class that it predicts.

        They can disagree, as under a tuned threshold. Such a row is moved to just past a tie,
        by an amount that keeps these rows in their order.
        """
        predicted, table = self.outputs(X)
        rows = np.nonzero(table.argmax(axis=2) != predicted)
        cells = (*rows, predicted[rows])
        table[cells] = table[rows].max(axis=1) + 1e-9 * (1 + table[cells])
        table[rows] /= table[rows].sum(axis=1, keepdims=True)
        return table.mean(axis=0)


@storable("sampler model")
class TunedModel(FittedModel):
    """The mean or the majority vote of fitted models, with scores that agree with its labels."""

    def __init__(self, schema: Schema, members: list[Any], tabular: bool, vote: bool) -> None:
        if not members:
            raise ValueError("a model needs at least one member")
        mean = _Committee(members, schema.classes)
        super().__init__(
            schema, MajorityVote(mean, schema.rarity) if vote and members[1:] else mean
        )
        self.members, self.tabular, self.vote = members, tabular, vote
        if not tabular:  # The schema has then seen only the labels.
            del self.n_features_in_

    def _columns_used(self) -> list[int]:
        # Only for our own encoder is it known what a pipeline reads.
        firsts = [steps_of(each)[0][1] for each in self.members]
        if all(isinstance(each, _OURS) or getattr(each, "encoders", None) for each in firsts):
            return self.schema.encoder.columns_behind()
        return list(range(self.schema.encoder.n_features_in_))

    def _to_data(self) -> dict[str, Any]:
        shared: dict[Any, Any] = {}
        members = [StoredSVM.of(member, shared) for member in self.members]
        if not self.tabular:
            raise NotStorableError("it was not fitted on a table")
        return {"schema": self.schema, "members": members, "vote": self.vote}

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        for member in data["members"]:
            member.check(data["schema"].classes)
        return cls(data["schema"], data["members"], True, data["vote"])

    def _in_chunks(self, method: Callable[[Any], np.ndarray], X: Any) -> np.ndarray:
        if self.tabular and not sparse.issparse(X):
            X = as_given(self._aligned(X), self.schema)
        return method(X if hasattr(X, "copy") else list(X))
