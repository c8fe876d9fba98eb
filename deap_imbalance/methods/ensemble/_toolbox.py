"""The toolbox that evolves the ensemble's recipes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from deap.base import Toolbox
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_array, check_consistent_length

from ..._checks import check_count
from ...data import prepare
from ...models import (
    Container,
    HeldOutEvaluator,
    Threshold,
    check_threshold,
    data_inputs,
    individual_maker,
    new_toolbox,
)
from ...tools import Objective, Objectives, as_seed
from ._evaluation import Evaluator
from ._fitting import CrossFitter
from ._operators import choose_members, cxRecipes, initRecipe, mutRecipe, ration_boosting
from ._portfolio import gene_choices, portfolio
from ._recipes import LEARNERS

_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 400, 1200
# Up to this many rows times targets, a generation has as many children as parents.
_SMALL_TABLE, _FEWEST_CHILDREN = 1000, 0.2
# The most boosted recipes times targets in the portfolio.
_BOOSTED_FITS = 12


def ensemble_members(
    X: Any,
    y: Any,
    *,
    objectives: Sequence[str | Objective] = ("roc_pr_auc", "pfc"),
    folds: int = 4,
    sample_size: int | None = None,
    learners: Any = None,
    threshold: Threshold = "balanced_accuracy",
    cost_ratio: float | None = None,
    keep_rows: bool = True,
    keep_copies: bool = False,
    groups: Any = None,
    sample_weight: Any = None,
    positive: Any = None,
    container: Container | None = None,
    random_state: int | None = 0,
) -> Toolbox:
    """Return the toolbox that evolves recipes for SVMs, forests, linear models and boosted trees.

    Parameters
    ----------
    X, y, keep_copies, groups, positive, container
        As for `deap_imbalance.toolboxes.balanced_samples`.
    objectives : sequence of str or Objective, default=("roc_pr_auc", "pfc")
        See `deap_imbalance.tools.Objectives`. All are measured out of fold.
    folds : int, default=4
        A member is one model for each fold, fitted on the other folds. A group stays within one.
    sample_size : int, optional
        The most rows in the under-sample of an SVM or a forest; by default 16 times the root of the
        rows of two average classes, from 400 to 1,200. Where the rare class fills more than half
        of that, a sample is balanced, with at most twice this many rows on each side.
    learners : list or dict, optional
        Further kinds of member: scikit-learn classifiers or their registered names, or pairs of one
        and its `deap_imbalance.spaces.Space` as a dict. A dict's keys name them.
    threshold, cost_ratio
        As for `deap_imbalance.EvolvedEnsembleClassifier`.
    sample_weight : array-like of shape (rows,), optional
        How much each row counts, relative to the others, in fitting, scoring and the threshold.
    keep_rows : bool, default=True
        If False, no member is an SVM, whose support vectors are training rows, and none ranks a
        value among those of training. The model then holds no row, and can be shared.
    random_state : int, default=0
        Deals the groups, and draws the rows on which a large table is scored.

    Returns
    -------
    deap.base.Toolbox
        Beside the usual aliases, ``portfolio()`` gives good recipes to start from,
        ``choose(individuals, k)`` picks an accurate and diverse ensemble, and
        ``describe(individuals)`` gives recipes as a data frame.

    Examples
    --------
    >>> from deap_imbalance import algorithms, data, evolve
    >>> X, y = data.load("spect")
    >>> toolbox = ensemble_members(X, y)
    >>> settings = algorithms.loop_settings(toolbox, mu=12, ngen=2)
    >>> evolution = evolve(toolbox, **settings, random_state=0)
    >>> toolbox.combine(toolbox.choose(evolution.archive, 5)).score(X, y) > 0.7
    True
    """
    check_count("folds", folds, 2)
    weights, seed = None, as_seed(random_state)
    if sample_weight is not None:
        weights = _checked_weights(sample_weight, X, y, groups)
        if not (counted := weights > 0).all():
            X, y, groups = (e if e is None else _safe_indexing(e, counted) for e in (X, y, groups))
        weights = weights[counted] / weights[counted].mean()
    training = prepare(X, y, positive=positive, groups=groups, keep_copies=keep_copies, enrich=True)
    rows, width = training.X.shape
    schema, own = training.schema, {}
    if learners is not None:
        from ._own_learners import own_learners  # It imports imbalanced-learn, which takes long.

        own = own_learners(learners, weighted=weights is not None)
    check_threshold(threshold, cost_ratio, len(schema.classes))
    if sample_size is None:
        each = 2 * rows / len(schema.classes)
        sample_size = int(np.clip(16 * each**0.5, _SMALLEST_SAMPLE, _LARGEST_SAMPLE))
    check_count("sample_size", sample_size, 2)

    choices = gene_choices(training, own, keep_rows=keep_rows)
    allowed = {name: (LEARNERS | own)[name] for name in choices["learners"]}
    fitter = CrossFitter(
        training, allowed, folds=folds, sample_size=sample_size, seed=seed, weights=weights
    )
    scoring = Objectives(objectives, fitter.truth, positive=schema.positive)
    counted = np.ones(rows, bool) if weights is None else counted
    evaluator = Evaluator(fitter, scoring, schema, counted)
    container = individual_maker(container, scoring.weights)
    inputs = {"objectives": objectives, "folds": folds, "sample_size": sample_size, "seed": seed}
    inputs |= {"learners": learners, "sample_weight": weights, "keep_rows": keep_rows}
    toolbox = new_toolbox(
        individual=partial(initRecipe, container, width, **choices),
        decode=container,
        evaluate=evaluator,
        key=tuple,
        rescore=partial(scoring.rescore, evaluate=evaluator),
        objective_rows=scoring.rows,
        loop_defaults={"mu": 20, "ngen": 5, "mutpb": 1.0, "archive": True},
        inputs=data_inputs(training) | inputs,
    )
    # The three scalings, and the temporaries behind one; then the members' scores in a batch.
    toolbox.memory = 40 * training.X.size, 32 * len(fitter.scored) * len(fitter.counts)
    toolbox.register("mate", cxRecipes)
    toolbox.register("mutate", mutRecipe, **choices)
    toolbox.register("choose", choose_members, y=fitter.truth)
    toolbox.register("combine", evaluator.combine, threshold=threshold, cost_ratio=cost_ratio)
    toolbox.register("describe", evaluator.describe)
    toolbox.register("held_out", HeldOutEvaluator, evaluator.answer, schema, objectives)
    boosted = _BOOSTED_FITS // len(fitter.targets)
    toolbox.register("screen", ration_boosting, first=min(boosted, 3), learners=choices["learners"])
    toolbox.register("portfolio", portfolio, container, width, list(own), boosted, seed, **choices)
    toolbox.loop_defaults["lambda_"] = partial(_children, rows * len(fitter.targets))
    return toolbox


def _children(work: int, mu: int) -> int:
    per_parent = np.clip(_SMALL_TABLE / work, _FEWEST_CHILDREN, 1)
    return max(round(mu * per_parent), min(mu, 2))


def _checked_weights(sample_weight: Any, *beside: Any) -> np.ndarray:
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must be one number a row, not of shape {weights.shape}")
    check_consistent_length(weights, *beside)
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must have no negative weight, and not be all zero")
    return weights
