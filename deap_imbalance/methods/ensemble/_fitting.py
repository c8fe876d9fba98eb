"""Cross-fitting a recipe, so that every row is scored by a model that has not seen it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...data import TrainingSet, group_folds, shuffled_folds
from ...models import (
    by_relevance,
    draw_of_each_class,
    explained_variance,
    fit_sigmoid,
    target_classes,
)
from ._fold_models import Machine, Model
from ._model import Member
from ._recipes import Learner, Recipe
from ._views import DOUBLED, VIEWS, Lens, Views

# Of each class: the most rows that a recipe is scored on, that a learner which does not sample is
# fitted on, and that relevance is measured on.
_MOST_SCORED, _MOST_FITTED, _MOST_FOR_RELEVANCE = 10_000, 50_000, 600
# Recipes that go by relevance share this many deals of the folds, since measuring it is slow.
_SHARED_DEALS = 2
_MOST_REMEMBERED = 128
# Weights that balance a sample cost precision. Past this ratio, they leave this power of its own.
_MOST_BALANCED, _UNBALANCED = 16, 0.7

Fit = tuple[Member, np.ndarray]
"""A member, and its out-of-fold log-odds as scored rows x targets."""


class CrossFitter:
    """Fits recipes on one table.

    With two classes the one target is the positive class. With more, each is a target against
    the rest. A large table is scored on a fixed draw of its rows, `scored`. Scores are judged on
    the positions `judged` among those, where a row stands as often as its weight asks. A copy of a
    row is scored in its original's fold, and never fitted on.
    """

    def __init__(
        self,
        training: TrainingSet,
        learners: Mapping[str, Learner],
        *,
        folds: int,
        sample_size: int,
        seed: int,
        weights: np.ndarray | None = None,
    ) -> None:
        y, positive = training.y, training.schema.positive
        self.X, self.y, self.learners, self.sample_size = training.X, y, learners, sample_size
        self.views, self._weights, self._seed = Views.of(self.X), weights, seed
        self.counts = np.bincount(y, weights)
        self.targets = target_classes(positive, len(self.counts))
        drawn = draw_of_each_class(y, _MOST_SCORED, np.random.default_rng(seed))
        self.scored = np.sort(np.concatenate(drawn))
        self.judged = np.arange(len(self.scored))
        if weights is not None:
            resampled = np.concatenate([_resample(rows, weights[rows]) for rows in drawn])
            self.judged = self.scored.searchsorted(np.sort(resampled))
        self.truth = y[self.scored[self.judged]]
        self.folds, self._originals, self._is_copy = folds, training.originals, training.is_copy
        self._class_rows = [
            np.flatnonzero((y == code) & ~self._is_copy) for code in range(len(drawn))
        ]
        self._group_folds = None if training.groups is None else _deal_groups(training, folds, seed)
        self._scaled: dict[str, np.ndarray] = {}
        self._relevance: dict[tuple[int, int, bool], np.ndarray] = {}
        self._fits: dict[Recipe, Fit] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_scaled": {}, "_relevance": {}, "_fits": {}}

    def __call__(self, recipe: Recipe) -> Fit:
        """Fit a recipe, unless it is among the latest."""
        self.remember(recipe, fit := self._fits.get(recipe) or self._fit(recipe))
        return fit

    def remember(self, recipe: Recipe, fit: Fit) -> None:
        """Keep a fit, in place of the oldest."""
        self._fits = dict([*self._fits.items(), (recipe, fit)][-_MOST_REMEMBERED:])

    def settings(self, recipe: Recipe) -> dict[str, Any]:
        """Return the learner's own parameters."""
        width = len(recipe.features[: VIEWS[recipe.view].kept])
        if recipe.view == DOUBLED:
            width *= 2
        return self.learners[recipe.learner].settings(recipe.capacity, recipe.locality, width)

    def _fit(self, recipe: Recipe) -> Fit:
        learner, settings = self.learners[recipe.learner], self.settings(recipe)
        scaling = VIEWS[recipe.view].scaling
        table, rng = self._table(scaling), np.random.default_rng(recipe.seed)
        fold_of, lenses = self._folds(recipe, rng)
        tested = [(fold_of[self.scored] == fold).nonzero()[0] for fold in range(self.folds)]
        held_out = [
            lens(table.take(self.scored[at], axis=0))
            for lens, at in zip(lenses, tested, strict=True)
        ]

        models: list[list[Model]] = []
        sigmoids = np.empty((len(self.targets), 2))
        scores = np.empty((len(self.targets), len(self.scored)))
        for target, line, sigmoid in zip(self.targets, scores, sigmoids, strict=True):
            models.append([])
            for fold, (rows, weights) in enumerate(self._samples(target, fold_of, recipe, rng)):
                seed = [int(rng.integers(2**62))] if learner.seeded else []
                X = lenses[fold](table.take(rows, axis=0))
                model = learner.fit(X, weights, *seed, **settings)
                if isinstance(model, Machine):
                    model = replace(model, rows=rows[model.rows])
                models[-1].append(model)
                line[tested[fold]] = model.scores(held_out[fold])
            sigmoid[:] = fit_sigmoid(line[self.judged], self.truth == target, 0.5)
        return Member(scaling, lenses, models, sigmoids), scores.T * sigmoids[:, 0] + sigmoids[:, 1]

    def _table(self, scaling: str) -> np.ndarray:
        if scaling not in self._scaled:
            self._scaled[scaling] = self.views.apply(scaling, self.X)
        return self._scaled[scaling]

    def _folds(self, recipe: Recipe, rng: np.random.Generator) -> tuple[np.ndarray, list[Lens]]:
        """Return each row's fold, and each fold's features, chosen without its rows."""
        view, features = VIEWS[recipe.view], np.array(recipe.features)
        if view.scaling == DOUBLED:
            features = np.concatenate([features, features + self.X.shape[1]])
        if not (view.kept or view.weighted):
            return self._deal(rng), [Lens(features)] * self.folds
        deal = recipe.seed % _SHARED_DEALS
        fold_of, lenses = self._deal(np.random.default_rng([self._seed, deal])), []
        for fold in range(self.folds):
            if (key := (deal, fold, view.weighted)) not in self._relevance:
                kept = [rows[fold_of[rows] != fold] for rows in self._class_rows]
                rows = np.concatenate([r[:: -(-len(r) // _MOST_FOR_RELEVANCE) or 1] for r in kept])
                measure = explained_variance if view.weighted else by_relevance
                self._relevance[key] = measure(self._table("ranks")[rows].T.copy(), self.y[rows])
            if view.weighted:
                shares = self._relevance[key][features] + 1e-9
                lenses.append(Lens(features, np.sqrt(shares / shares.mean()).astype(np.float32)))
            else:
                order = self._relevance[key]
                lenses.append(Lens(order[np.isin(order, features)][: view.kept]))
        return fold_of, lenses

    def _deal(self, rng: np.random.Generator) -> np.ndarray:
        """Return each row's fold. Recipes differ in their deals, so that none is fitted to one."""
        if self._group_folds is not None:
            return self._group_folds
        fold_of = np.empty(len(self.y), np.int16)
        for rows in self._class_rows:
            fold_of[rows] = shuffled_folds(len(rows), self.folds, rng)
        return fold_of[self._originals]

    def _samples(
        self, target: int, fold_of: np.ndarray, recipe: Recipe, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Give each fold's rows from the other folds, with weights signed as their labels."""
        is_target = self.y == target
        sides = [(side & ~self._is_copy).nonzero()[0] for side in (is_target, ~is_target)]
        sides.sort(key=len)
        for fold in range(self.folds):
            rare, common = (rows[fold_of[rows] != fold] for rows in sides)
            if self.learners[recipe.learner].samples:
                rare = _draw(rare, 2 * self.sample_size, rng)
                room = max(self.sample_size - len(rare), len(rare))
                common = _draw(common, min(recipe.ratio * len(rare), room), rng)
                ratio = 1.0
                if recipe.ratio > _MOST_BALANCED:
                    ratio = (len(common) / len(rare)) ** _UNBALANCED
            else:
                rare, common = (_draw(rows, _MOST_FITTED, rng) for rows in (rare, common))
                ratio = min(recipe.ratio, len(common) / len(rare))
            rows, sign = np.concatenate([rare, common]), 1 if is_target[rare[0]] else -1
            weights = np.ones(len(rows)) if self._weights is None else self._weights[rows]
            for side, part in (weights[: len(rare)], sign), (weights[len(rare) :], -sign * ratio):
                side *= part * len(rows) / ((1 + ratio) * side.sum())
            yield rows, weights


def _draw(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= count else rows[rng.choice(len(rows), count, replace=False)]


def _resample(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Draw as many rows again, at even steps through their summed weights."""
    steps = (np.arange(len(rows)) + 0.5) * weights.mean()
    return rows[weights.cumsum().searchsorted(steps)]


def _deal_groups(training: TrainingSet, folds: int, seed: int) -> np.ndarray:
    """Return each row's fold by its group, or by that of the row which it is a copy of."""
    distinct = training.without_copies()
    labels, groups = training.schema.classes[distinct.y], np.asarray(distinct.groups)
    place_of_original = np.cumsum(~training.is_copy)[training.originals] - 1
    return group_folds(labels, groups, folds, seed)[place_of_original]
