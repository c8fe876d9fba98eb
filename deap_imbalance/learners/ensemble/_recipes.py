"""A recipe for a small class-weighted model, cross-fitted on under-samples of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...data import TrainingSet, split
from .._sigmoid import fit_sigmoid
from ..svm import NO_KERNEL, add_decisions, rough_sums, solve, solver_cache
from ._trees import grow, vote
from ._views import Views

LEARNERS = ("rbf", "laplace", "trees")

_TREES = 8
# Fifty times libsvm's: averaging many members hides far larger errors than this leaves.
_TOLERANCE = 0.05
_SOLVER_CACHE = 2**26
# Rows farther out than this lose too many digits in rough kernel sums.
_MOST_REMOTE = 32
# Of each class, the most rows that a recipe is scored on.
_MOST_SCORED = 10_000


class Recipe(NamedTuple):
    """How to fit one member. `capacity` and `locality` run from 0 to 1."""

    learner: str
    view: str
    ratio: int  # Common rows in a sample for each rare one.
    capacity: float  # How closely it fits its sample: C, or how small a node is still split.
    locality: float  # How local it is: gamma, or how many features a split tries.
    seed: int
    features: tuple[int, ...]

    @property
    def settings(self) -> dict[str, Any]:
        """The learner's own parameters."""
        width = len(self.features)
        if self.learner == "trees":
            return {
                "min_samples_split": round(_between(20, 3, self.capacity)),
                "max_features": max(1, round(_between(0.4, 2.5, self.locality) * width**0.5)),
            }
        C, gamma = ((0.1, 100), (0.02, 5)) if self.learner == "rbf" else ((0.2, 25), (0.06, 3))
        return {
            "C": _between(*C, self.capacity),
            "gamma": _between(*gamma, self.locality) / width,
        }


def _between(first: float, last: float, position: float) -> float:
    return first * (last / first) ** position


class _Machine:
    """An SVM, fitted on rows whose weights are signed as their labels."""

    def __init__(self, X: np.ndarray, weights: np.ndarray, laplace: bool, C: float, gamma: float):
        self.kernel = np.float32(gamma), laplace
        rows, fitted = np.arange(len(X)), np.empty(len(X))
        cache = solver_cache(len(X), _SOLVER_CACHE)
        self.intercept = solve(
            X, NO_KERNEL, *self.kernel, _TOLERANCE, rows, C * weights, cache, fitted
        )
        (supports,) = fitted.nonzero()
        self.points, self.weights = X.take(supports, axis=0), fitted[supports]

    def scores(self, X: np.ndarray) -> np.ndarray:
        sums = np.zeros((1, len(X)))
        ends, machines = np.arange(1, len(self.points) + 1), np.zeros(len(self.points), np.int64)
        add_decisions(self.points, ends, machines, self.weights, *self.kernel, X, sums)
        return sums[0] + self.intercept


class _Forest:
    """A few randomised trees, fitted on rows whose weights are signed as their labels."""

    def __init__(
        self,
        X: np.ndarray,
        weights: np.ndarray,
        seed: int,
        min_samples_split: int,
        max_features: int,
    ):
        room = [np.empty(2 * len(X) * _TREES, kind) for kind in (np.int32, np.float32, np.int32)]
        columns, state = np.array(X.T, order="C"), np.array([seed], np.uint64)
        size = grow(columns, weights, _TREES, max_features, min_samples_split, state, *room)
        self.nodes = [array[:size].copy() for array in room]

    def scores(self, X: np.ndarray) -> np.ndarray:
        votes = np.empty(len(X))
        vote(X, _TREES, *self.nodes, votes)
        return votes


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted recipe: for each target class, one model a fold and a sigmoid."""

    recipe: Recipe
    models: list[list[_Machine | _Forest]]
    sigmoids: np.ndarray  # Targets x (slope, intercept).

    def log_odds(self, viewed: np.ndarray) -> np.ndarray:
        """Return rows x targets of log-odds, were each target half of the rows."""
        X = viewed.take(self.recipe.features, axis=1)
        if self.recipe.learner == "trees":
            sums = np.array([sum(model.scores(X) for model in folds) for folds in self.models])
        else:
            merged, intercepts = self._merged
            rough, remoteness = rough_sums(*merged, X)
            remote = remoteness > _MOST_REMOTE
            exact = np.zeros((len(rough), np.count_nonzero(remote)))
            add_decisions(*merged, X[remote], exact)
            sums = rough.astype(float)
            sums[:, remote] = exact
            sums += intercepts[:, None]
        return sums.T / len(self.models[0]) * self.sigmoids[:, 0] + self.sigmoids[:, 1]

    @cached_property
    def _merged(self) -> tuple[tuple[Any, Any, Any, Any, Any, Any], np.ndarray]:
        """Each target's SVMs as one, with a support vector once however many folds have it."""
        machines: list[Any] = [model for folds in self.models for model in folds]
        points = np.concatenate([machine.points for machine in machines])
        whole_rows = points.view(f"V{points.strides[0]}").ravel()
        _, first, point = np.unique(whole_rows, return_index=True, return_inverse=True)
        owner = np.repeat(np.arange(len(machines)), [len(machine.points) for machine in machines])
        target, weights = owner // len(self.models[0]), [machine.weights for machine in machines]
        matrix = csr_array((np.concatenate(weights), (point, target)))
        ends, targets = matrix.indptr[1:].astype(np.int64), matrix.indices.astype(np.int64)
        intercepts = np.reshape([each.intercept for each in machines], (len(self.models), -1))
        gamma, laplace = machines[0].kernel
        return (points[first], ends, targets, matrix.data, gamma, laplace), intercepts.sum(axis=1)


class CrossFitter:
    """Fits recipes on one table, and scores each row by a model that has not seen it.

    With two classes the one target is the positive class. With more, each is a target against
    the rest. A large table is scored on a fixed draw of its rows, `scored`. A copy of a row is
    scored in its original's fold, and never fitted on.
    """

    def __init__(self, training: TrainingSet, *, folds: int, sample_size: int, seed: int) -> None:
        y, positive = training.y, training.schema.positive
        self.X, self.y, self.sample_size = training.X, y, sample_size
        self.views = Views(self.X)
        self.counts = np.bincount(y)
        self.targets = [positive] if len(self.counts) == 2 else list(range(len(self.counts)))
        self._class_rows = [np.flatnonzero(y == code) for code in range(len(self.counts))]
        rng = np.random.default_rng(seed)
        drawn = [rng.permutation(rows)[:_MOST_SCORED] for rows in self._class_rows]
        self.scored = np.sort(np.concatenate(drawn))
        self.folds, self._originals, self._is_copy = folds, training.originals, training.is_copy
        self._class_rows = [rows[~self._is_copy[rows]] for rows in self._class_rows]
        self._group_folds = None if training.groups is None else _deal_groups(training, folds, seed)
        self._viewed: dict[str, np.ndarray] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_viewed": {}}

    def fit(self, recipe: Recipe) -> tuple[Member, np.ndarray]:
        """Return the member, and its out-of-fold log-odds as scored rows x targets."""
        if recipe.view not in self._viewed:
            self._viewed[recipe.view] = self.views.apply(recipe.view, self.X)
        table, features = self._viewed[recipe.view], np.array(recipe.features)
        rng = np.random.default_rng(recipe.seed)
        fold_of = self._deal(rng)
        scored_folds, settings = fold_of[self.scored], recipe.settings
        tested = [(scored_folds == fold).nonzero()[0] for fold in range(self.folds)]
        held_out = [table.take(self.scored[at], axis=0).take(features, axis=1) for at in tested]

        models: list[list[_Machine | _Forest]] = []
        sigmoids = np.empty((len(self.targets), 2))
        scores = np.empty((len(self.targets), len(self.scored)))
        for target, line, sigmoid in zip(self.targets, scores, sigmoids, strict=True):
            models.append([])
            for fold, (rows, weights) in enumerate(self._samples(target, fold_of, recipe, rng)):
                X = table.take(rows, axis=0).take(features, axis=1)
                model = (
                    _Forest(X, weights, int(rng.integers(2**62)), **settings)
                    if recipe.learner == "trees"
                    else _Machine(X, weights, recipe.learner == "laplace", **settings)
                )
                line[tested[fold]] = model.scores(held_out[fold])
                models[-1].append(model)
            sigmoid[:] = fit_sigmoid(line, self.y[self.scored] == target, 0.5)
        return Member(recipe, models, sigmoids), scores.T * sigmoids[:, 0] + sigmoids[:, 1]

    def _deal(self, rng: np.random.Generator) -> np.ndarray:
        """Return each row's fold. Every recipe has its own deal, so none is fitted to one."""
        if self._group_folds is not None:
            return self._group_folds
        fold_of = np.empty(len(self.y), np.int16)
        for rows in self._class_rows:
            fold_of[rows] = rng.permutation(len(rows)) % self.folds
        return fold_of[self._originals]

    def _samples(
        self, target: int, fold_of: np.ndarray, recipe: Recipe, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Give each fold's sample of the other folds, with weights that balance its two sides."""
        is_target = self.y == target
        sides = [(side & ~self._is_copy).nonzero()[0] for side in (is_target, ~is_target)]
        sides.sort(key=len)
        for fold in range(self.folds):
            rare, common = (rows[fold_of[rows] != fold] for rows in sides)
            rare = _draw(rare, 2 * self.sample_size, rng)
            room = max(self.sample_size - len(rare), len(rare))
            common = _draw(common, min(recipe.ratio * len(rare), room), rng)
            rows, sign = np.concatenate([rare, common]), 1 if is_target[rare[0]] else -1
            weights = np.empty(len(rows))
            weights[: len(rare)] = sign * len(rows) / (2 * len(rare))
            weights[len(rare) :] = -sign * len(rows) / (2 * len(common))
            yield rows, weights


def _draw(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= count else rows[rng.choice(len(rows), count, replace=False)]


def _deal_groups(training: TrainingSet, folds: int, seed: int) -> np.ndarray:
    """Return each row's fold, with groups whole and every class left to train on in each.

    The even and the odd folds come from two halves that both hold every class.
    """
    distinct = training.without_copies()
    y, groups = distinct.y, np.asarray(distinct.groups)
    halves = split(training.schema.classes[y], 0.5, groups=groups, random_state=seed)
    fold_of = np.empty(len(y), np.int16)
    is_rarest = y == np.bincount(y).argmin()
    for parity, rows in enumerate(halves):
        own = np.arange(parity, folds, 2)
        _, group = np.unique(groups[rows], return_inverse=True)
        turn = np.argsort(np.argsort(-np.bincount(group, is_rarest[rows]), kind="stable"))
        fold_of[rows] = own[turn[group] % len(own)]
    return fold_of[np.cumsum(~training.is_copy)[training.originals] - 1]
