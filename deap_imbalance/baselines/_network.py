"""A neural network whose cross-entropy weighs the classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.neural_network import MLPClassifier

from ..data import prepare
from ..models import TableClassifier
from ..storage import require_array, storable

_SMALLEST_BATCH, _RARE_ROWS_A_BATCH = 200, 4


@storable("network layers")
@dataclass(frozen=True, eq=False)
class _Layers:
    """A fitted network of rectified units."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]

    def check(self, n_features: int, n_classes: int) -> None:
        for weights, biases in zip(self.weights, self.biases, strict=True):
            require_array(weights, float, n_features, None)
            n_features = weights.shape[1]
            require_array(biases, float, n_features)

    def predict_proba(self, Z: np.ndarray) -> np.ndarray:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            Z = np.maximum(Z @ weights + biases, 0)
        scores = Z @ self.weights[-1] + self.biases[-1]
        if scores.shape[1] == 1:  # Two classes share one unit, which scores the second.
            scores = np.column_stack([np.zeros(len(Z)), scores])
        return softmax(scores, axis=1)


@storable("network")
@dataclass(eq=False, repr=False, kw_only=True)
class WeightedMLPClassifier(TableClassifier):
    """scikit-learn's multi-layer perceptron with class-weighted cross-entropy, on raw tables.

    Parameters
    ----------
    class_weight : "balanced", dict or None, default="balanced"
        The weight of each row's loss. "balanced" is in proportion to 1 / (rows in its class),
        a dict maps labels to weights (1 for a label left out), and None weighs all alike.
    hidden_layer_sizes : sequence of int, default=(100,)
    alpha : float, default=1e-4
        The strength of the L2 penalty.
    learning_rate_init : float, default=1e-3
        Adam's step size.
    batch_size : int, optional
        By default 200 rows, or as many as hold four of the heaviest class on average. The loss
        is a weighted mean within each batch, so batches without a rare row would undo the weights.
    max_iter : int, default=200
        The most epochs.
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_ : ndarray
    class_weight_ : ndarray
        The weight of each of ``classes_``, scaled to average 1 over the training rows.
    network_ : MLPClassifier
        The network, fitted on encoded rows and class codes.
    n_iter_ : int

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4], [5], [8], [9]], ["common"] * 6 + ["rare"] * 2
    >>> model = WeightedMLPClassifier(learning_rate_init=0.1, random_state=0).fit(X, y)
    >>> model.class_weight_.round(2).tolist(), model.predict([[1], [9]]).tolist()
    ([0.67, 2.0], ['common', 'rare'])
    """

    class_weight: str | Mapping[Any, float] | None = "balanced"
    hidden_layer_sizes: Sequence[int] = (100,)
    alpha: float = 0.0001
    learning_rate_init: float = 0.001
    batch_size: int | None = None
    max_iter: int = 200
    random_state: int | np.random.RandomState | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """Train the network on `X` and its labels `y`."""
        training = prepare(X, y, keep_copies=True)
        self._adopt(training.schema)
        sizes, n_rows = np.bincount(training.y), len(training.y)
        weights = self._class_weights(sizes)
        self.class_weight_ = weights * n_rows / (weights @ sizes)
        needed = _RARE_ROWS_A_BATCH * n_rows // sizes[weights.argmax()] if np.ptp(weights) else 0
        usual_batch = min(max(_SMALLEST_BATCH, needed), n_rows)
        # Given None, scikit-learn would draw from the caller's global state.
        seed = np.random.RandomState() if self.random_state is None else self.random_state
        self.network_ = MLPClassifier(
            self.hidden_layer_sizes,
            alpha=self.alpha,
            learning_rate_init=self.learning_rate_init,
            batch_size=usual_batch if self.batch_size is None else self.batch_size,
            max_iter=self.max_iter,
            random_state=seed,
        ).fit(training.X, training.y, sample_weight=self.class_weight_[training.y])
        self.n_iter_ = self.network_.n_iter_
        self._inner = _Layers(self.network_.coefs_, self.network_.intercepts_)
        return self

    def _probabilities(self, Z: np.ndarray) -> np.ndarray:
        return self._inner.predict_proba(Z)

    def _class_weights(self, sizes: np.ndarray) -> np.ndarray:
        given, labels = self.class_weight, self.classes_.tolist()
        if given is None:
            return np.ones(len(sizes))
        if given == "balanced":
            return 1 / sizes
        if not isinstance(given, Mapping):
            raise ValueError(f"class_weight must be 'balanced', a dict or None, not {given!r}")
        if unknown := [label for label in given if label not in labels]:
            raise ValueError(f"class_weight names {unknown}, but the labels are {labels}")
        weights = np.array([given.get(label, 1) for label in labels], dtype=float)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise ValueError(f"every class weight must be finite and above 0, unlike {given}")
        return weights
