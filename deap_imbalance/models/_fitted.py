"""What our classifiers share: raw tables in, and labels that agree with the scores out."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from ..data import Schema
from ..storage import require, require_array, storable
from ._learners import class_probabilities, own_learner
from ._saving import SavingMixin, plain_parameters, set_known_parameters

_ROWS_AT_ONCE = 2**13


def copy_input_attributes(source: Any, estimator: Any) -> None:
    """Give an estimator the count and the names of the columns that `source` was fitted on."""
    for name in "n_features_in_", "feature_names_in_":
        vars(estimator).pop(name, None)
        if hasattr(source, name):
            setattr(estimator, name, getattr(source, name))


class TableClassifier(SavingMixin, ClassifierMixin, BaseEstimator):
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
        copy_input_attributes(schema.encoder, self)

    def _to_data(self) -> dict[str, Any]:
        """Return what a file holds of a `storable` subclass that predicts with its ``_inner``."""
        model = FittedModel(self.schema_, self._inner)
        return {"parameters": plain_parameters(self), "model": model}

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        self = set_known_parameters(cls(), data["parameters"])
        self._inner = data["model"].model
        self._adopt(data["model"].schema)
        return self

    def _columns_used(self) -> list[int]:
        """Return the positions of the only columns that a stored model asks for."""
        return self.schema_.encoder.columns_behind()

    def _aligned(self, X: Any) -> Any:
        encoder = self.schema_.encoder
        return X if encoder.reading is None else encoder.aligned(X, self._columns_used())

    def _in_chunks(self, method: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        check_is_fitted(self, "schema_")
        Z = self.schema_.encoder.transform(self._aligned(X))
        return np.concatenate([method(Z[rows]) for rows in gen_batches(len(Z), _ROWS_AT_ONCE)])


@storable("model")
class FittedModel(TableClassifier):
    """A model of encoded rows, as a classifier of raw tables. ``toolbox.combine`` returns one.

    Parameters
    ----------
    schema : Schema
        From `deap_imbalance.data.prepare`.
    model : object
        Any scikit-learn classifier fitted on prepared rows and their codes; its labels are kept.
        Or any object whose ``predict_proba(Z)`` gives rows x classes. If that decides by something
        other than the largest probability, ``scores(Z)`` gives it likewise.

    Examples
    --------
    >>> from deap_imbalance.data import prepare
    >>> class Sign:
    ...     def predict_proba(self, Z):
    ...         return np.column_stack([Z[:, 0] <= 0, Z[:, 0] > 0]).astype(float)
    >>> training = prepare([[1], [2], [8], [9]], ["low", "low", "top", "top"])
    >>> FittedModel(training.schema, Sign()).predict([[0], [7]]).tolist()
    ['low', 'top']
    >>> from sklearn.svm import SVC
    >>> FittedModel(training.schema, SVC().fit(training.X, training.y)).predict([[7]]).tolist()
    ['top']
    """

    # If known: how many training rows there were, some of them, and their probabilities.
    out_of_fold: tuple[int, np.ndarray, np.ndarray]

    def __init__(self, schema: Schema, model: Any) -> None:
        self.schema = schema
        self.model = model
        self._adopt(schema)

    def fit(self, X: Any, y: Any) -> None:
        """Refuse: the genomes behind this model mean nothing on other rows."""
        raise TypeError("a combined model is already fitted; evolve a new one for other data")

    def _columns_used(self) -> list[int]:
        return self.schema.encoder.columns_behind(getattr(self.model, "features_used", slice(None)))

    def _to_data(self) -> dict[str, Any]:
        if self._is_sklearn:
            raise own_learner(self.model)
        return {"schema": self.schema, "model": self.model}

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        self = cls(data["schema"], data["model"])
        n_features, n_classes = len(self.schema.encoder.get_feature_names_out()), len(self.classes_)
        if hasattr(self.model, "check"):
            self.model.check(n_features, n_classes)
        # Compiled code is now safe, and NumPy finds whatever else is amiss.
        row = np.zeros((1, n_features))
        require_array(self._probabilities(row).astype(float), float, 1, n_classes)
        require(self._scores(row).shape == (1, n_classes), "it gives no score to each class")
        return self

    def _probabilities(self, Z: np.ndarray) -> np.ndarray:
        if not self._is_sklearn:
            return self.model.predict_proba(Z)
        probabilities = np.zeros((len(Z), len(self.classes_)))
        probabilities[:, self._codes()] = class_probabilities(self.model, Z)
        return probabilities

    def _scores(self, Z: np.ndarray) -> np.ndarray:
        if not self._is_sklearn:
            return getattr(self.model, "scores", self._probabilities)(Z)
        # Its label need not be the likeliest, as with a tuned threshold, so it is put in the lead.
        scores = self._probabilities(Z)
        predicted = self._codes()[np.searchsorted(self.model.classes_, self.model.predict(Z))]
        scores[np.arange(len(Z)), predicted] += 2
        return scores

    @property
    def _is_sklearn(self) -> bool:
        return hasattr(self.model, "fit")

    def _codes(self) -> np.ndarray:
        """Return the code of each of the classifier's classes; its sample may have lacked some."""
        check_is_fitted(self.model)
        own, every = np.asarray(self.model.classes_), np.arange(len(self.classes_))
        if len(own) == len(every):
            return every
        if own.dtype.kind not in "iu" or not np.isin(own, every).all():
            raise ValueError(
                f"the classifier's classes {own.tolist()} are not codes of the schema's"
            )
        return own
