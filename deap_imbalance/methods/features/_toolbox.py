"""The toolbox of feature subsets."""

from collections.abc import Iterator
from functools import partial
from operator import mul
from typing import Any

from deap.base import Toolbox
from deap.tools import selRandom
from sklearn.base import is_classifier

from ..._checks import check_count
from ...base import Individual
from ...data import prepare
from ...models import (
    WEIGHTS,
    Container,
    add_models,
    as_learner,
    check_threshold,
    data_inputs,
    individual_maker,
    sized_toolbox,
)
from ...tools import as_seed
from ._evaluation import Evaluator, Rows, training_rows
from ._model import Subsets
from ._operators import Operators


def feature_subsets(
    X: Any,
    y: Any,
    *,
    estimator: Any = None,
    max_features: int = 12,
    cv: int = 3,
    threshold: str = "balanced_accuracy",
    cost_ratio: float | None = None,
    keep_copies: bool = False,
    groups: Any = None,
    positive: Any = None,
    container: Container | None = None,
    random_state: int | None = 0,
) -> Toolbox:
    """Return the toolbox that evolves subsets of the columns, for a high merit at a small size.

    A genome is a sorted list of columns' positions. Its merit, from 0 to 1, is the squared
    correlation of a learner's out-of-fold scores with the classes, with rare rows weighted up.
    At most 2,000 rows of each class are used.

    Parameters
    ----------
    X, y, keep_copies, groups, positive, container
        As for `deap_imbalance.toolboxes.balanced_samples`.
    estimator : classifier or its registered name, optional
        It is given the columns encoded and standardised. By default kernel ridge regression on
        ranks, which leaves out one row at a time and is far quicker.
    cv : int, default=3
        The folds that score a subset, with an `estimator` or with `groups`, which stay whole.
    threshold, cost_ratio
        As for `deap_imbalance.EvolvedEnsembleClassifier`, but `threshold` must name a metric.
    random_state : int, default=0
        Deals the folds, and draws the rows of a large table.

    Returns
    -------
    deap.base.Toolbox
        Beside the usual aliases, ``chances()`` gives each column's chance of being drawn.
        ``folds(count)`` gives a toolbox for the rows outside each fold, and ``validate(front,
        found)`` judges the best subset of each size by theirs.

    Examples
    --------
    >>> import numpy as np
    >>> from deap_imbalance import evolve
    >>> X = np.random.default_rng(0).normal(size=(300, 20))
    >>> toolbox = feature_subsets(X, X[:, 3] * X[:, 7] > 0.5, max_features=2)
    >>> evolution = evolve(toolbox, mu=10, max_evaluations=100, random_state=0)
    >>> list(evolution.population[0])
    [3, 7]
    """
    check_count("max_features", max_features, 1)
    check_count("cv", cv, 2)
    check_threshold(threshold, cost_ratio)
    estimator = as_learner(estimator)
    if estimator is not None and not (hasattr(estimator, "fit") and is_classifier(estimator)):
        raise ValueError(f"`estimator=` must be a scikit-learn classifier, not {estimator!r}")
    training = prepare(X, y, positive=positive, groups=groups, keep_copies=keep_copies)
    rows = training_rows(training, estimator, cv, seed := as_seed(random_state))
    subsets = Subsets(training, rows, threshold, cost_ratio)
    inputs = {"estimator": estimator, "max_features": max_features, "cv": cv, "seed": seed}
    if container is None:  # With no count of objectives, which a checkpoint would call a change.
        container = partial(Individual, weights=WEIGHTS)
    else:
        container = individual_maker(container, WEIGHTS)
    toolbox = _searching(rows, max_features, container)
    add_models(toolbox, subsets, data_inputs(training) | inputs, "columns")
    toolbox.register("folds", _folds, rows, max_features, container)
    return toolbox


def _searching(rows: Rows, max_features: int, container: Container) -> Toolbox:
    operators = Operators(rows, max_features)
    loop_defaults = {"mu": 24, "max_evaluations": 3000, "archive": True, "lambda_": partial(mul, 2)}
    toolbox = sized_toolbox(
        operators, container, evaluate=Evaluator(rows), loop_defaults=loop_defaults
    )
    toolbox.register("screen", operators.screen)
    toolbox.register("select_parents", selRandom)
    toolbox.register("chances", getattr, operators, "chances")
    return toolbox


def _folds(rows: Rows, max_features: int, container: Container, count: int) -> Iterator[Toolbox]:
    return (_searching(rows.take(~held), max_features, container) for held in rows.folds(count))
