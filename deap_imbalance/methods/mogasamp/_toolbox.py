"""The toolbox of balanced samples, whose genome and operators are in `deap_imbalance.tools`."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from deap.base import Toolbox
from sklearn.base import is_classifier

from ..._checks import check_count, check_positive, check_rate
from ...data import TrainingSet, prepare, split
from ...models import (
    Container,
    HeldOutEvaluator,
    LearnerTrainer,
    as_learner,
    data_inputs,
    draw_of_each_class,
    individual_maker,
    new_toolbox,
)
from ...models.svm import SVMTrainer, single
from ...tools import (
    Objective,
    Objectives,
    as_seed,
    cxClassSegments,
    initBalancedSample,
    mutBalancedSegment,
)
from ._evaluation import Evaluator

# With groups, the share of each class that no sample may draw from.
_HELD_OUT_SHARE = 0.1
_ROWS_AT_ONCE = 2**15


def balanced_samples(
    X: Any,
    y: Any,
    *,
    learner: Any = None,
    objectives: Sequence[str | Objective] = ("balanced_accuracy", "pfc"),
    sample_share: float = 0.9,
    C: float = 1.0,
    gamma: float | None = None,
    cache_size: float = 256,
    scored_rows: int | None = None,
    keep_copies: bool = False,
    groups: Any = None,
    positive: Any = None,
    container: Container | None = None,
    random_state: int | None = 0,
) -> Toolbox:
    """Return the toolbox that evolves balanced samples, as MOGASamp does.

    Parameters
    ----------
    X : array-like or DataFrame of shape (rows, columns)
        It is encoded and standardised before the learner sees it.
    y : array-like of shape (rows,)
    learner : scikit-learn classifier or its registered name, optional
        By default, the paper's RBF SVM in compiled code, a generation at a time.
    objectives : sequence of str or Objective, default=("balanced_accuracy", "pfc")
        See `deap_imbalance.tools.Objectives`. ``"roc_auc"`` is the AUC from scores. Accuracy is
        measured on the rows outside a sample, and PFC on all rows.
    sample_share : float, default=0.9
        A sample takes this share of the smallest class, and as many rows of each other class.
    C, gamma : float, default=1.0 and 1 / features
        Of the default SVM.
    cache_size : float, default=256
        Megabytes for the table's kernel, as many for the solver's, and a quarter as many for
        the members seen so far. Past that, they are computed as needed, with the same result.
    scored_rows : int, optional
        Score members on a fixed draw of at most this many rows of each class, which is much
        faster on a large table. The paper scores on all. Precision and its kin then suit the
        draw's class ratio, and not the table's.
    keep_copies : bool, default=False
        Treat copies of a row as rows of their own; see `deap_imbalance.data.originals`.
    groups : array-like of shape (rows,), optional
        No group is then on both sides of a validation split. Here, whole groups with about a
        tenth of each class are kept out of every sample, and accuracy is measured on them.
    positive : label, optional
        The class of interest, which here wins a tied vote; by default the rarest.
    container : class, optional
        Your own class of individuals, such as one of ``creator``: a list with a fitness.
    random_state : int, default=0
        Chooses the held-out groups and the scored rows.

    Returns
    -------
    deap.base.Toolbox
        Beside the aliases it has ``class_rows``, the rows that each segment may hold, and
        ``class_size``, the length of a segment.

    Examples
    --------
    >>> from deap_imbalance import data
    >>> toolbox = balanced_samples(*data.load("yeast-me1"))
    >>> sample = toolbox.individual()
    >>> len(sample), toolbox.evaluate(sample)[0] > 0.8
    (76, True)
    """
    check_rate("sample_share", sample_share)
    check_positive("sample_share", sample_share)
    learner = as_learner(learner)
    read = partial(prepare, X, y, positive=positive, groups=groups, keep_copies=keep_copies)
    training = _narrowed(read()) if learner is None else read()
    schema = training.schema
    trainer = _trainer(training.X, training.y, learner, C, gamma, cache_size)

    held_out = None
    drawable = validates = ~training.is_copy
    if training.groups is not None:
        rows, seed = np.flatnonzero(drawable), as_seed(random_state)
        labels, subjects = schema.classes[training.y[rows]], training.groups[rows]
        _, held = split(labels, _HELD_OUT_SHARE, groups=subjects, random_state=seed)
        held_out = validates = np.isin(np.arange(len(drawable)), rows[held])
        drawable = drawable & ~held_out
    class_rows = [np.flatnonzero(drawable & (training.y == code)) for code in schema.rarity]
    smallest = min(map(len, class_rows))
    # Rounded first, lest 0.9 * 70 come out just under 63.
    size = max(1, min(math.floor(round(sample_share * smallest, 9)), smallest - 1))

    scored, y_scored = None, training.y
    if scored_rows is not None:
        check_count("scored_rows", scored_rows, 1)
        rng = np.random.default_rng(as_seed(random_state))
        scored = np.sort(np.concatenate(draw_of_each_class(training.y, scored_rows, rng)))
        y_scored = training.y[scored]
    scoring = Objectives(objectives, y_scored, positive=schema.positive)
    evaluator = Evaluator(trainer, scoring, schema, training.originals, held_out, validates, scored)
    container = individual_maker(container, scoring.weights)
    inputs = {"learner": learner, "objectives": objectives, "sample_share": sample_share}
    inputs |= {"C": float(C), "gamma": gamma and float(gamma), "validation groups": held_out}
    toolbox = new_toolbox(
        individual=partial(initBalancedSample, container, class_rows, size),
        decode=container,
        evaluate=evaluator,
        key=frozenset,
        rescore=partial(scoring.rescore, evaluate=evaluator),
        objective_rows=scoring.rows,
        loop_defaults={},  # Those of `evolve` are MOGASamp's.
        inputs=data_inputs(training) | inputs | {"scored_rows": scored},
    )
    toolbox.class_rows, toolbox.class_size = class_rows, size
    pool_rows = "all training rows" if scored is None else "all scored rows"
    toolbox.objective_rows = scoring.rows | {metric.name: pool_rows for _, metric in scoring.pooled}
    toolbox.memory = _memory(evaluator, size)
    toolbox.register("mate", cxClassSegments, n_classes=len(class_rows))
    toolbox.register("mutate", mutBalancedSegment, class_rows=class_rows)
    toolbox.register("combine", evaluator.combine)
    toolbox.register("held_out", HeldOutEvaluator, evaluator.answer, schema, objectives)
    return toolbox


def _narrowed(training: TrainingSet) -> TrainingSet:
    """Move the rows into single precision from the last up, so that no table is held twice."""
    wide, training = training.X, replace(training, X=np.empty(training.X.shape, np.float32))
    for start in reversed(range(0, len(wide), _ROWS_AT_ONCE)):
        rows = slice(start, start + _ROWS_AT_ONCE)
        training.X[rows] = single(wide[rows])
        with suppress(ValueError):  # Something else still uses them.
            wide.resize((start, wide.shape[1]))
    return training


def _memory(evaluator: Evaluator, size: int) -> tuple[float, float]:
    """Return the bytes that a run needs at its peak: in all, and for each individual."""
    trainer, classes = evaluator.trainer, len(evaluator.schema.classes)
    rows, features = trainer.X.shape
    # A row's answer and failure are held for parents and children, and copied when rescoring.
    per_row = 7 + 4 * classes if evaluator.objectives.needs_scores else 7
    per_sampled_row = 100 * classes + 4 * features
    shared = 40.0 * rows + (trainer.memory(2 * size) if isinstance(trainer, SVMTrainer) else 0)
    return shared, per_row * rows + per_sampled_row * size * classes


def _trainer(
    X: np.ndarray, y: np.ndarray, learner: Any, C: float, gamma: float | None, cache_size: float
) -> SVMTrainer | LearnerTrainer:
    if learner is None:
        gamma = 1 / X.shape[1] if gamma is None else gamma
        check_positive("C", C)
        check_positive("gamma", gamma)
        if cache_size != 0:
            check_positive("cache_size", cache_size)
        return SVMTrainer(X, y, C=C, gamma=gamma, cache_size=cache_size)
    if not hasattr(learner, "__sklearn_tags__") or not is_classifier(learner):
        raise TypeError(f"learner must be a scikit-learn classifier, not {learner!r}")
    if C != 1 or gamma is not None:
        raise ValueError("C and gamma belong to the default SVM; set them on your learner")
    return LearnerTrainer(X, y, learner)
