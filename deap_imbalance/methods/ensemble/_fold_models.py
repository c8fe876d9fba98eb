"""A member's models. Each is fitted on rows whose weights are signed as their labels."""

import warnings
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from scipy.special import logit
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import has_fit_parameter

from ...models import check_trees, grow, own_learner, seeded, vote
from ...models.svm import NO_KERNEL, add_decisions, solve, solver_cache
from ...storage import NotStorableError, require_array, storable

_TREES = 8
# Fifty times libsvm's: averaging many members hides far larger errors than this leaves.
_TOLERANCE = 0.05
_SOLVER_CACHE = 2**26
# In standard deviations. A linear model would follow an outlier without bound.
_FARTHEST = 4
_LEAST_PROBABILITY = 1e-3


class Model(Protocol):
    """What a learner returns."""

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Return a score for each row, higher for the target class."""


@storable("ensemble svm")
@dataclass(frozen=True, eq=False)
class Machine:
    """An SVM, with the Laplace kernel or else the RBF."""

    points: np.ndarray
    weights: np.ndarray
    intercept: float
    gamma: float
    laplace: bool
    rows: np.ndarray  # Where each point was among the training rows.

    @classmethod
    def fitted(
        cls, X: np.ndarray, weights: np.ndarray, laplace: bool, C: float, gamma: float
    ) -> Self:
        """Fit one."""
        rows, solved = np.arange(len(X)), np.empty(len(X))
        cache, kernel = solver_cache(len(X), _SOLVER_CACHE), (np.float32(gamma), laplace)
        intercept = solve(X, NO_KERNEL, *kernel, _TOLERANCE, rows, C * weights, cache, solved)
        (supports,) = solved.nonzero()
        return cls(X.take(supports, axis=0), solved[supports], intercept, gamma, laplace, supports)

    @property
    def kernel(self) -> tuple[np.float32, bool]:
        """The kernel, as compiled code takes it."""
        return np.float32(self.gamma), self.laplace

    @property
    def held_rows(self) -> list[int]:
        """The training rows that are support vectors."""
        return self.rows.tolist()

    def check(self, n_features: int) -> None:
        """Refuse stored arrays that compiled code could read past the end of."""
        require_array(self.points, np.float32, len(self.rows), n_features)
        require_array(self.weights, float, len(self.rows))

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Return the decision values."""
        sums = np.zeros((1, len(X)))
        ends, machines = np.arange(1, len(self.points) + 1), np.zeros(len(self.points), np.int64)
        add_decisions(self.points, ends, machines, self.weights, *self.kernel, X, sums)
        return sums[0] + self.intercept


@storable("ensemble forest")
@dataclass(frozen=True, eq=False)
class Forest:
    """Trees, laid out as `grow` does."""

    trees: int
    nodes: list[np.ndarray]

    @classmethod
    def grown(
        cls,
        X: np.ndarray,
        weights: np.ndarray,
        seed: int,
        min_samples_split: int,
        max_features: int,
    ) -> Self:
        """Grow a few extremely randomised trees."""
        room = [np.empty(2 * len(X) * _TREES, kind) for kind in (np.int32, np.float32, np.int32)]
        columns, state = np.array(X.T, order="C"), np.array([seed], np.uint64)
        size = grow(columns, weights, _TREES, max_features, min_samples_split, state, *room)
        return cls(_TREES, [array[:size].copy() for array in room])

    def check(self, n_features: int) -> None:
        """Refuse stored arrays that compiled code could read past the end of."""
        check_trees(n_features, self.trees, *self.nodes)

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Return the trees' mean vote."""
        votes = np.empty(len(X))
        vote(X, self.trees, *self.nodes, votes)
        return votes


@storable("ensemble linear")
@dataclass(frozen=True, eq=False)
class _Linear:
    coefficients: np.ndarray
    intercept: float

    def check(self, n_features: int) -> None:
        require_array(self.coefficients, np.float32, n_features)

    def scores(self, X: np.ndarray) -> np.ndarray:
        # Not by BLAS, whose last bits depend on its threads.
        sums = np.einsum("ij,j->i", X.clip(-_FARTHEST, _FARTHEST), self.coefficients)
        return sums.astype(float) + self.intercept


def fit_linear(X: np.ndarray, weights: np.ndarray, C: float) -> Model:
    """Fit a logistic regression with a ridge penalty."""
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        fitted = LogisticRegression(C=C, tol=1e-3).fit(
            X.clip(-_FARTHEST, _FARTHEST).astype(float), weights > 0, np.abs(weights)
        )
    return _Linear(fitted.coef_[0].astype(np.float32), float(np.float32(fitted.intercept_[0])))


@dataclass(frozen=True, eq=False)
class _Classifier:
    fitted: Any

    @property
    def refusal(self) -> NotStorableError:
        return own_learner(self.fitted)

    def scores(self, X: np.ndarray) -> np.ndarray:
        if not len(X):
            return np.empty(0)
        if hasattr(self.fitted, "decision_function"):
            return self.fitted.decision_function(X).astype(float)
        if not hasattr(self.fitted, "predict_proba"):
            return self.fitted.predict(X).astype(float)
        probabilities = self.fitted.predict_proba(X)[:, 1].astype(float)
        return logit(_LEAST_PROBABILITY + probabilities * (1 - 2 * _LEAST_PROBABILITY))


def fit_classifier(
    classifier: Any, X: np.ndarray, weights: np.ndarray, seed: int, /, **params: Any
) -> Model:
    """Fit a user's scikit-learn classifier, with the weights if it takes any."""
    model = seeded(clone(classifier).set_params(**clone(params, safe=False)), seed % 2**31)
    options = (
        {"sample_weight": np.abs(weights)} if has_fit_parameter(model, "sample_weight") else {}
    )
    return _Classifier(model.fit(X, (weights > 0).astype(int), **options))
