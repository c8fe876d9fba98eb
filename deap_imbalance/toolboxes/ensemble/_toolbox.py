"""The evolved ensemble's genome: a recipe for one member.

A genome is ``[learner, view, ratio, capacity, locality, seed, *uses_feature]``. Children
inherit the settings but get a new seed, and so new folds and rows: luck is not passed on.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from deap.base import Toolbox
from scipy.special import expit, softmax

from ..._checks import check_choice, check_count
from ...base import Evaluation, Individual
from ...data import Schema, prepare
from ...learners import FittedModel
from ...learners.ensemble import LEARNERS, VIEWS, CalibratedMean, Calibration, CrossFitter, Recipe
from ...tools import Objective, Objectives, as_seed
from .._common import data_inputs, new_toolbox
from .._held_out import HeldOutEvaluator
from .._thresholds import Threshold, check_threshold, class_weights
from ._choice import choose_members

_RATIOS = (2, 4, 8, 16)
_FEATURE_SHARES = (1.0, 1.0, 0.7, 0.4)
_SEED, _FIRST_FEATURE = map(Recipe._fields.index, ["seed", "features"])


def initRecipe(container: Callable[[list[Any]], Any], n_features: int) -> Any:
    """Draw a recipe. Half use every feature, and the others about 70% or 40% of them.

    Parameters
    ----------
    container : callable
        Makes an individual from a list.
    n_features : int
        Of the encoded table.

    Returns
    -------
    individual

    Examples
    --------
    >>> len(initRecipe(Individual, n_features=4))
    10
    """
    uses = np.random.random(n_features) < random.choice(_FEATURE_SHARES)
    return _renewed(container([*_settings().values(), 0, *uses.tolist()]))


def cxRecipes(ind1: Any, ind2: Any) -> tuple[Any, Any]:
    """Exchange each gene with chance one half, in place, and give both children new seeds.

    Parameters
    ----------
    ind1, ind2 : individual

    Returns
    -------
    tuple of two individuals

    Examples
    --------
    >>> rest = ["ranks", 2, 0.5, 0.5, 0, True]
    >>> a, b = cxRecipes(["rbf", *rest], ["trees", *rest])
    >>> sorted([a[0], b[0]])
    ['rbf', 'trees']
    """
    for gene in np.flatnonzero(np.random.random(len(ind1)) < 0.5).tolist():
        ind1[gene], ind2[gene] = ind2[gene], ind1[gene]
    return _renewed(ind1), _renewed(ind2)


def mutRecipe(individual: Any, indpb: float = 0.4, flips: float = 2.0) -> tuple[Any]:
    """Draw some settings again, add or drop some features, and draw a new seed, in place.

    Parameters
    ----------
    individual : individual
    indpb : float, default=0.4
        The chance that a setting is drawn again.
    flips : float, default=2.0
        How many features change on average; past 20 features, how many in every 20.

    Returns
    -------
    tuple of one individual

    Examples
    --------
    >>> (child,) = mutRecipe(["rbf", "ranks", 2, 0.5, 0.5, 0, True, False], indpb=0, flips=0)
    >>> child[:5], child[6:]
    (['rbf', 'ranks', 2, 0.5, 0.5], [True, False])
    """
    for name, value in _settings().items():
        if random.random() < indpb:
            individual[Recipe._fields.index(name)] = value
    n_features = len(individual) - _FIRST_FEATURE
    chance = flips / min(max(n_features, 8), 20)
    for gene in (_FIRST_FEATURE + np.flatnonzero(np.random.random(n_features) < chance)).tolist():
        individual[gene] = not individual[gene]
    return (_renewed(individual),)


def _settings() -> dict[str, Any]:
    return {
        "learner": random.choices(LEARNERS, weights=(0.4, 0.35, 0.25))[0],
        "view": random.choice(VIEWS),
        "ratio": random.choice(_RATIOS),
        "capacity": random.random(),
        "locality": random.random(),
    }


def _renewed(individual: Any) -> Any:
    """Give a genome a new seed, and a feature if it has none."""
    individual[_SEED] = random.getrandbits(31)
    if not any(individual[_FIRST_FEATURE:]):
        individual[random.randrange(_FIRST_FEATURE, len(individual))] = True
    return individual


@dataclass(frozen=True, eq=False)
class _Evaluator:
    """Cross-fits a recipe and scores its out-of-fold answers."""

    fitter: CrossFitter
    objectives: Objectives
    schema: Schema

    def __call__(self, individual: Sequence[Any]) -> Evaluation:
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Sequence[Any]]) -> list[Evaluation]:
        odds = np.array([self.fitter.fit(self._recipe(each))[1] for each in individuals])
        return self.objectives.evaluate(*self._outputs(odds), genomes=individuals)

    def answer(self, individuals: Sequence[Sequence[Any]], Z: np.ndarray) -> Any:
        members = [self.fitter.fit(self._recipe(each))[0] for each in individuals]
        used = {member.recipe.view for member in members}
        viewed = {view: self.fitter.views.apply(view, Z) for view in used}
        return self._outputs(
            np.array([each.log_odds(viewed[each.recipe.view]) for each in members])
        )

    def _outputs(self, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(self.schema.classes) == 2:
            odds = np.concatenate([-odds, odds] if self.schema.positive else [odds, -odds], axis=2)
        return odds.argmax(axis=2), expit(odds)

    def combine(
        self, individuals: Sequence[Sequence[Any]], threshold: Threshold, cost_ratio: float | None
    ) -> FittedModel:
        fitter = self.fitter
        members, odds = zip(*(fitter.fit(self._recipe(each)) for each in individuals), strict=True)
        out_of_fold, y = np.mean(odds, axis=0), fitter.y[fitter.scored]
        calibration = Calibration.fit(out_of_fold, y, fitter.targets, fitter.counts)
        calibrated = softmax(calibration.log_probabilities(out_of_fold), axis=1)
        weights = class_weights(
            calibrated, y, fitter.counts, self.schema.positive, threshold, cost_ratio
        )
        evidence = {"probabilities": calibrated, "y": y, "counts": fitter.counts}
        model = CalibratedMean(fitter.views, list(members), calibration, weights, evidence)
        fitted = FittedModel(self.schema, model)
        fitted.out_of_fold = fitter.scored, calibrated
        return fitted

    def describe(self, individuals: Sequence[Sequence[Any]]) -> pd.DataFrame:
        names = self.schema.encoder.get_feature_names_out()
        return pd.DataFrame(
            {"learner": each.learner, "view": each.view, "ratio": each.ratio}
            | each.settings
            | {"features": names[list(each.features)].tolist()}
            for each in map(self._recipe, individuals)
        )

    def _recipe(self, genome: Sequence[Any]) -> Recipe:
        """Read a genome, checked, since a user's operator may have made it."""
        learner, view, ratio, capacity, locality, seed, *uses = genome
        check_choice("learner", learner, LEARNERS)
        check_choice("view", view, VIEWS)
        check_count("a recipe's ratio", ratio, 1)
        if len(uses) != (width := self.fitter.X.shape[1]) or not any(uses):
            raise ValueError(f"a recipe must use at least one of exactly {width} features")
        features = tuple(feature for feature, used in enumerate(uses) if used)
        return Recipe(learner, view, ratio, capacity, locality, seed, features)


def ensemble_members(
    X: Any,
    y: Any,
    *,
    objectives: Sequence[str | Objective] = ("roc_pr_auc", "pfc"),
    folds: int = 4,
    sample_size: int = 400,
    threshold: Threshold = "balanced_accuracy",
    cost_ratio: float | None = None,
    keep_copies: bool = False,
    groups: Any = None,
    positive: Any = None,
    random_state: int | None = 0,
) -> Toolbox:
    """Return the toolbox that evolves recipes for small SVMs and forests on under-samples.

    Parameters
    ----------
    X : array-like or DataFrame of shape (rows, columns)
    y : array-like of shape (rows,)
    objectives : sequence of str or Objective, default=("roc_pr_auc", "pfc")
        See `deap_imbalance.tools.Objectives`. All are measured out of fold.
    folds : int, default=4
        A member is one model for each fold, fitted on a sample of the other folds.
    sample_size : int, default=400
        The most rows in a sample. Where the rare class fills more than half of that, a sample is
        balanced, with at most twice this many rows on each side.
    threshold : str, float or dict, default="balanced_accuracy"
        What the combined model's labels aim at; see `deap_imbalance.EvolvedEnsembleClassifier`.
    cost_ratio : float, optional
        In place of `threshold`: what missing a positive row costs, if any other error costs 1.
    keep_copies : bool, default=False
        Treat copies of a row as rows of their own; see `deap_imbalance.data.originals`.
    groups : array-like of shape (rows,), optional
        Each group stays within one fold.
    positive : label, optional
        By default the rarest class.
    random_state : int, default=0
        Deals the groups, and draws the rows on which a large table is scored.

    Returns
    -------
    deap.base.Toolbox
        Beside the usual aliases, ``choose(individuals, k)`` picks an accurate and diverse
        ensemble, and ``describe(individuals)`` gives recipes as a data frame.

    Examples
    --------
    >>> from deap_imbalance import data, evolve
    >>> X, y = data.load("spect")
    >>> toolbox = ensemble_members(X, y)
    >>> evolution = evolve(toolbox, mu=8, ngen=2, mutpb=1.0, archive=True, random_state=0)
    >>> toolbox.combine(toolbox.choose(evolution.archive, 5)).score(X, y) > 0.7
    True
    """
    check_count("folds", folds, 2)
    check_count("sample_size", sample_size, 2)
    training = prepare(X, y, positive=positive, groups=groups, keep_copies=keep_copies)
    check_threshold(threshold, cost_ratio, len(training.schema.classes))
    seed = as_seed(random_state)
    fitter = CrossFitter(training, folds=folds, sample_size=sample_size, seed=seed)
    scoring = Objectives(objectives, fitter.y[fitter.scored], positive=training.schema.positive)
    evaluator = _Evaluator(fitter, scoring, training.schema)
    container = partial(Individual, n_objectives=len(scoring.names), weights=scoring.weights)
    inputs = {"objectives": objectives, "folds": folds, "sample_size": sample_size, "seed": seed}
    toolbox = new_toolbox(
        individual=partial(initRecipe, container, training.X.shape[1]),
        evaluate=evaluator,
        rescore=partial(scoring.rescore, evaluate=evaluator),
        objective_names=scoring.names,
        weights=scoring.weights,
        inputs=data_inputs(training) | inputs,
    )
    # The three views, and the temporaries behind one; then the members' scores in a batch.
    toolbox.memory = 40 * training.X.size, 32 * len(fitter.scored) * len(fitter.counts)
    toolbox.register("mate", cxRecipes)
    toolbox.register("mutate", mutRecipe)
    toolbox.register("choose", choose_members, y=fitter.y[fitter.scored])
    toolbox.register("key", tuple)
    toolbox.register("combine", evaluator.combine, threshold=threshold, cost_ratio=cost_ratio)
    toolbox.register("describe", evaluator.describe)
    toolbox.register("held_out", HeldOutEvaluator, evaluator.answer, training.schema, objectives)
    return toolbox
