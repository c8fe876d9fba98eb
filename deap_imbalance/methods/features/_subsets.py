"""From a search's subsets to classifiers, with scores from rows that the search never saw."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.metrics import average_precision_score, roc_auc_score

from ...data import TrainingSet
from ...models import Calibration, FittedModel, at_most, class_weights, seeded
from ._ridge import ranks
from ._rows import Rows, SubsetModel

Front = list[list[int]]

_MOST_ROWS = 2000  # Of each class.
_SCORES = ["merit", "roc_auc", "average_precision"]


def training_rows(training: TrainingSet, estimator: Any, cv: int, seed: int) -> Rows:
    """Return a sample of the rows, with no copies."""
    training, rng = training.without_copies(), np.random.default_rng(seed)
    classes = range(len(training.schema.classes))
    drawn = [rng.permutation(np.flatnonzero(training.y == each))[:_MOST_ROWS] for each in classes]
    sample = np.concatenate(drawn)
    widths = [1 if each is None else len(each) for each in training.schema.encoder.categories_]
    values = training.X.T.take(sample, axis=1)
    return Rows(
        values,
        ranks(values, values),
        [range(*ends) for ends in pairwise(accumulate(widths, initial=0))],
        training.y[sample],
        len(classes),
        np.unique(training.turns(rng)[sample], return_inverse=True)[1],
        cv,
        None if estimator is None else seeded(estimator, seed % 2**32),
    )


class Subsets:
    """Finishes the subsets of one table."""

    def __init__(
        self, training: TrainingSet, rows: Rows, threshold: str, cost_ratio: float | None
    ) -> None:
        self._schema, self._rows, self._aim = training.schema, rows, (threshold, cost_ratio)
        self._counts = np.bincount(training.y)
        self._targets = [self._schema.positive] if rows.n_classes == 2 else [*range(rows.n_classes)]

    def combine(self, individuals: Sequence[Any]) -> FittedModel:
        """Return the learner on the best of these subsets, calibrated by its own scores."""
        best = max(individuals, key=self._rows.merit)
        return self._model(best, self._rows.out_of_fold(best))

    def describe(self, individuals: Sequence[Any]) -> pd.DataFrame:
        """Return the names of each subset's columns."""
        names = self._schema.encoder.column_names()
        return pd.DataFrame({"columns": [names[c] for c in each]} for each in individuals)

    def validate(
        self, front: Front, found: Sequence[Front]
    ) -> tuple[list[FittedModel], pd.DataFrame]:
        """Return a front's classifiers and scores, given the front found outside each fold.

        A subset is judged, and its probabilities are calibrated, by the folds' of at most its size.
        """
        rows = self._rows
        honest = np.empty((len(front), rows.n_classes, len(rows.y)))
        for held, rivals in zip(rows.folds(len(found)), found, strict=True):
            rest, Z = rows.take(~held), rows.values[:, held].T
            for scores, subset in zip(honest, front, strict=True):
                scores[:, held] = rest.fit(at_most(rivals, len(subset)))(Z)
        table = pd.DataFrame(map(self._measures, honest), columns=_SCORES)
        table[[f"training_{name}" for name in _SCORES]] = [
            self._measures(rows.out_of_fold(subset)) for subset in front
        ]
        table.insert(0, "size", list(map(len, front)))
        return list(map(self._model, front, honest)), table

    def _measures(self, scores: np.ndarray) -> list[float]:
        y = self._rows.y
        weights = (self._counts / np.bincount(y))[y]  # A sample has too many rare rows.
        return [self._rows.labels.merit(scores)] + [
            np.mean(
                [area(y == each, scores[each], sample_weight=weights) for each in self._targets]
            )
            for area in (roc_auc_score, average_precision_score)
        ]

    def _model(self, subset: Sequence[int], scores: np.ndarray) -> FittedModel:
        y, counts, scores = self._rows.y, self._counts, scores[self._targets].T
        calibration = Calibration.fit(scores, y, self._targets, counts)
        probabilities = softmax(calibration.log_probabilities(scores), axis=1)
        weights = class_weights(probabilities, y, counts, self._schema.positive, *self._aim)
        return FittedModel(self._schema, SubsetModel(self._rows.fit(subset), calibration, weights))
