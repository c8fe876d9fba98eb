"""The operating point of a classifier whose probabilities are calibrated."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ._thresholds import Threshold, class_weights


class OperatingPointMixin:
    """For a ``model_`` that weighs the classes, and keeps the evidence that its weights rest on."""

    model_: Any
    threshold: Threshold
    cost_ratio: float | None

    @property
    def threshold_(self) -> float | None:
        """The positive class's probability above which it is predicted; None past two classes."""
        check_is_fitted(self, "model_")
        weights, positive = self.model_.model.class_weights, self.model_.schema.positive
        return float(weights[1 - positive] / weights.sum()) if len(weights) == 2 else None

    @property
    def out_of_fold_probabilities_(self) -> np.ndarray:
        """Training rows x classes, from models that had not seen the row.

        A class of over 10,000 rows has NaN for all but a draw of that many, as has a row
        with no weight.
        """
        check_is_fitted(self, "model_")
        if not hasattr(self.model_, "out_of_fold"):
            raise AttributeError("a stored model has no rows, so no out_of_fold_probabilities_")
        count, rows, probabilities = self.model_.out_of_fold
        table = np.full((count, probabilities.shape[1]), np.nan)
        table[rows] = probabilities
        return table

    def with_threshold(
        self, threshold: Threshold = "balanced_accuracy", *, cost_ratio: float | None = None
    ) -> Self:
        """Return a copy that predicts at another operating point. Nothing is refitted.

        `threshold` and `cost_ratio` are as for the class.
        """
        check_is_fitted(self, "model_")
        moved = copy(self)
        moved.threshold, moved.cost_ratio = threshold, cost_ratio
        moved.model_ = moved._aimed(self.model_)
        return moved

    def _aimed(self, fitted: Any) -> Any:
        """Return a copy of a fitted model, with the class weights for our threshold."""
        fitted, aim = copy(fitted), (self.threshold, self.cost_ratio)
        weights = class_weights(fitted.model.evidence, fitted.schema.positive, *aim)
        fitted.model = replace(fitted.model, class_weights=weights)
        return fitted
