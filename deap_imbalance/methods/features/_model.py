"""From a search's subsets to classifiers, with scores from rows that the search never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from ...base import Evaluation
from ...data import TrainingSet
from ...models import (
    CalibratedModel,
    Calibration,
    FittedModel,
    HeldOutEvaluator,
    at_most,
    class_weights,
    target_classes,
)
from ...storage import require_indices, storable
from ._evaluation import Rows
from ._ridge import Labels

Front = list[list[int]]

_SCORES = ["merit", "roc_auc", "average_precision"]


@storable("features subset")
@dataclass(frozen=True, eq=False)
class SubsetModel(CalibratedModel):
    """A learner on some columns."""

    scorer: Any  # As `Rows.fit` returns it.
    calibration: Calibration
    class_weights: np.ndarray

    @property
    def features_used(self) -> list[int]:
        """Those of the selected columns."""
        return self.scorer.features

    def check(self, n_features: int, n_classes: int) -> None:
        super().check(n_features, n_classes)
        require_indices(self.scorer.features, n_features)

    def totals(self, Z: np.ndarray) -> np.ndarray:
        return self.scorer(Z)[self.calibration.targets].T


class Subsets:
    """Finishes the subsets of one table."""

    def __init__(
        self, training: TrainingSet, rows: Rows, threshold: str, cost_ratio: float | None
    ) -> None:
        self.schema, self._rows, self._aim = training.schema, rows, (threshold, cost_ratio)
        self._counts = np.bincount(training.y)
        self._targets = target_classes(self.schema.positive, rows.n_classes)

    def combine(self, individuals: Sequence[Any]) -> FittedModel:
        """Return the learner on the best of these subsets, calibrated by its own scores."""
        best = max(individuals, key=self._rows.merit)
        return self._model(best, self._rows.out_of_fold(best))

    def describe(self, individuals: Sequence[Any]) -> pd.DataFrame:
        """Return the names of each subset's columns."""
        names = self.schema.encoder.column_names()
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

    def answer(self, subsets: Sequence[Any], held_out: HeldOutEvaluator) -> list[Evaluation]:
        """Return each subset's merit on held-out rows, and its size."""
        labels = Labels(held_out.codes, self._rows.n_classes)
        return [
            Evaluation((labels.merit(self._rows.fit(subset)(held_out.encoded)), len(subset)))
            for subset in subsets
        ]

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
        evidence = {"probabilities": calibration.probabilities(scores), "y": y, "counts": counts}
        weights = class_weights(evidence, self.schema.positive, *self._aim)
        return FittedModel(self.schema, SubsetModel(self._rows.fit(subset), calibration, weights))
