"""What our classifiers share: raw tables in, and labels that agree with the scores out."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from ..data import Schema

_ROWS_AT_ONCE = 2**13


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose subclasses call `_adopt` in ``fit`` and implement `_probabilities`."""

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a column for each of ``classes_``; each row sums to 1."""
        return self._in_chunks(self._probabilities, X)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return scores: of two classes, above 0 for the second; of more, a column each."""
        scores = self._in_chunks(self._scores, X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """Return the label with the highest score for each row."""
        best = self._in_chunks(self._scores, X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _probabilities(self, Z: np.ndarray) -> np.ndarray:
        """Return rows x classes for encoded rows, with any tie rule built in."""
        raise NotImplementedError

    def _scores(self, Z: np.ndarray) -> np.ndarray:
        """Return rows x classes, highest for the class to predict."""
        return self._probabilities(Z)

    def _adopt(self, schema: Schema) -> None:
        self.schema_ = schema
        self.classes_ = schema.classes
        self.n_features_in_ = schema.encoder.n_features_in_
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(schema.encoder, "feature_names_in_"):
            self.feature_names_in_ = schema.encoder.feature_names_in_

    def _in_chunks(self, method: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        check_is_fitted(self, "schema_")
        Z = self.schema_.encoder.transform(X)
        return np.concatenate([method(Z[rows]) for rows in gen_batches(len(Z), _ROWS_AT_ONCE)])


class FittedModel(TableClassifier):
    """A model of encoded rows, as a classifier of raw tables. ``toolbox.combine`` returns one.

    Parameters
    ----------
    schema : Schema
        From `deap_imbalance.data.prepare`.
    model : object
        Its ``predict_proba(Z)``, or ``shares(Z)``, gives rows x classes. If it decides by something
        other than the largest probability, its ``scores(Z)`` gives that in the same shape.

    Examples
    --------
    >>> from deap_imbalance.data import prepare
    >>> class Sign:
    ...     def predict_proba(self, Z):
    ...         return np.column_stack([Z[:, 0] <= 0, Z[:, 0] > 0]).astype(float)
    >>> training = prepare([[1], [2], [8], [9]], ["low", "low", "top", "top"])
    >>> FittedModel(training.schema, Sign()).predict([[0], [7]]).tolist()
    ['low', 'top']
    """

    def __init__(self, schema: Schema, model: Any) -> None:
        self.schema = schema
        self.model = model
        self._adopt(schema)

    def fit(self, X: Any, y: Any) -> None:
        """Refuse: the genomes behind this model mean nothing on other rows."""
        raise TypeError("a combined model is already fitted; evolve a new one for other data")

    def _probabilities(self, Z: np.ndarray) -> np.ndarray:
        return (getattr(self.model, "shares", None) or self.model.predict_proba)(Z)

    def _scores(self, Z: np.ndarray) -> np.ndarray:
        return getattr(self.model, "scores", self._probabilities)(Z)
