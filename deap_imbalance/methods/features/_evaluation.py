"""Training rows on which any subset of the user's columns can be scored or fitted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from ...base import Evaluation
from ...data import TrainingSet, fold_masks
from ...models import (
    OBJECTIVES,
    class_probabilities,
    draw_of_each_class,
    explained_variance,
    own_learner,
    seeded,
    split_counts,
)
from ...storage import NotStorableError
from ._ridge import Labels, Ridge, ranks

_TREES = 300
_MOST_ROWS = 2000  # Of each class.

Scorer = Callable[[np.ndarray], np.ndarray]
"""From encoded rows, with all their features, to classes x rows of scores."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Each class's rows, shuffled. A column has one encoded feature, or one for each category."""

    values: np.ndarray  # Features x rows.
    ranked: np.ndarray  # The same, as ranks.
    features: list[range]  # Of each column.
    y: np.ndarray
    n_classes: int
    turns: np.ndarray  # Dealt in this order, groups stay whole and classes are spread.
    cv: int
    estimator: Any

    @cached_property
    def labels(self) -> Labels:
        """The classes, weighted."""
        return Labels(self.y, self.n_classes)

    def take(self, rows: np.ndarray) -> Self:
        """Return the rows of a mask."""
        values, ranked = (each.compress(rows, axis=1) for each in (self.values, self.ranked))
        turns = np.unique(self.turns[rows], return_inverse=True)[1]
        return replace(self, values=values, ranked=ranked, y=self.y[rows], turns=turns)

    def folds(self, count: int) -> list[np.ndarray]:
        """Return a mask for each fold; fewer, where there are fewer groups."""
        return fold_masks(self.turns, count)

    def out_of_fold(self, subset: Sequence[int]) -> np.ndarray:
        """Return classes x rows of scores, each from a fit without that row and its group."""
        used = self._used(subset)
        if self.estimator is None:
            has_groups = self.turns.max() + 1 < len(self.y)
            ridge = Ridge(self.ranked[used], self.labels)
            return ridge.left_out(self.folds(self.cv) if has_groups else None)
        X, scores = self.values[used].T, np.empty((self.n_classes, len(self.y)))
        for held in self.folds(self.cv):
            fitted = self._fit_estimator(X[~held], self.y[~held])
            scores[:, held] = _EstimatorScorer(slice(None), fitted, self.n_classes)(X[held])
        return scores

    def merit(self, subset: Sequence[int]) -> float:
        """Return how well the out-of-fold scores of these columns follow the classes."""
        return self.labels.merit(self.out_of_fold(subset))

    def fit(self, subset: Sequence[int]) -> Scorer:
        """Fit the learner to these columns."""
        values = self.values[used := self._used(subset)]
        if self.estimator is None:
            return Ridge(ranks(values, values), self.labels).scorer(used, values)
        return _EstimatorScorer(used, self._fit_estimator(values.T, self.y), self.n_classes)

    def relevance(self) -> np.ndarray:
        """Return 2 x columns: the variance that classes explain, and the splits in random trees."""
        explained = explained_variance(self.ranked, self.y)
        splits = split_counts(self.ranked, self.y, _TREES)
        both = np.array([explained, splits + explained])  # The sum breaks ties.
        return np.array([both[:, own].max(axis=1, initial=0) for own in self.features]).T

    def _used(self, subset: Sequence[int]) -> list[int]:
        return [feature for column in subset for feature in self.features[column]]

    def _fit_estimator(self, X: np.ndarray, y: np.ndarray) -> Any:
        return clone(self.estimator).fit(X, y) if len(np.unique(y)) > 1 else None


def training_rows(training: TrainingSet, estimator: Any, cv: int, seed: int) -> Rows:
    """Return a sample of the rows, with no copies."""
    training, rng = training.without_copies(), np.random.default_rng(seed)
    sample = np.concatenate(draw_of_each_class(training.y, _MOST_ROWS, rng))
    widths = [1 if each is None else len(each) for each in training.schema.encoder.categories_]
    values = training.X.T.take(sample, axis=1)
    return Rows(
        values,
        ranks(values, values),
        [range(*ends) for ends in pairwise(accumulate(widths, initial=0))],
        training.y[sample],
        len(training.schema.classes),
        np.unique(training.turns(rng)[sample], return_inverse=True)[1],
        cv,
        None if estimator is None else seeded(estimator, seed % 2**32),
    )


@dataclass(frozen=True, eq=False)
class _EstimatorScorer:
    features: Any
    fitted: Any
    n_classes: int

    def __call__(self, Z: np.ndarray) -> np.ndarray:
        scores = np.zeros((self.n_classes, len(Z)))
        if self.fitted is not None:  # A fold within a fold can lose all of a very rare class.
            scores[self.fitted.classes_] = class_probabilities(self.fitted, Z[:, self.features]).T
        return scores

    @property
    def refusal(self) -> NotStorableError:
        return own_learner(self.fitted)


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Gives a subset's merit and its size."""

    rows: Rows

    def __call__(self, subset: Sequence[int]) -> Evaluation:
        features = self.rows.features
        usable = {each for each in subset if 0 <= each < len(features) and features[each]}
        if not 0 < len(usable) == len(subset):  # A user's operator may have made it.
            raise ValueError(f"a subset lists different usable columns by position, not {subset}")
        return Evaluation((self.rows.merit(subset), len(subset)), names=OBJECTIVES)
