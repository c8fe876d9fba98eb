"""The toolbox that evolves a pipeline's hyperparameters."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from deap.base import Toolbox
from scipy import sparse
from sklearn.utils import check_consistent_length

from ...data import Split, TrainingSet, originals, prepare
from ...models import Container, HeldOutEvaluator, data_inputs, individual_maker, new_toolbox
from ...spaces import AnySampler, Space, clonable, ready_name
from ...tools import Objectives, as_seed
from ._evaluation import Candidates, error_of
from ._folds import make_splits
from ._model import as_given
from ._operators import cxParameters, initLatinHypercube, mutParameters, screen_children
from ._pipelines import has_own_encoder, is_routing, is_table, sampler_problem
from ._steps import is_sampler, steps_of

_LOOP_DEFAULTS = {"mu": 20, "ngen": 16, "cxpb": 0.9, "mutpb": 1.0, "archive": True, "retries": 10}


def hyperparameters(
    X: Any,
    y: Any,
    *,
    estimator: Any = None,
    space: Any = None,
    objectives: Any = ("balanced_accuracy", "pfc"),
    cv: Any = 5,
    groups: Any = None,
    params: Mapping[str, Any] | None = None,
    positive: Any = None,
    keep_copies: bool = False,
    container: Container | None = None,
    random_state: int | None = 0,
) -> Toolbox:
    """Return the toolbox that evolves a pipeline's hyperparameters, its sampler among them.

    Run it with its own `deap_imbalance.algorithms.loop_settings`, as
    `deap_imbalance.ParetoSearchCV` does. A candidate that raises gets the lowest values, and its
    error is in ``fitness.evaluation.details["error"]``.

    Parameters
    ----------
    X : array-like, DataFrame, sparse matrix or list
        A table, or whatever else `estimator` takes.
    y, positive, container
        As for `deap_imbalance.toolboxes.balanced_samples`.
    estimator : classifier, optional
        By default, table encoding, a choice of samplers and an RBF SVM.
    space, cv, keep_copies
        See `deap_imbalance.ParetoSearchCV`.
    objectives : default=("balanced_accuracy", "pfc")
        As ``scoring`` there.
    groups : array-like of shape (rows,), optional
        With a number for `cv`, no group is on both sides of a fold; a splitter is given them.
    params : dict, optional
        Metadata such as ``sample_weight``, as `deap_imbalance.ParetoSearchCV.fit` takes it.
    random_state : int, default=0
        With the genome, it seeds each step whose own ``random_state`` is None.

    Returns
    -------
    deap.base.Toolbox
        Beside the aliases it has ``space``, a `deap_imbalance.spaces.Space` whose ``params``
        reads a genome, and ``splits``, the folds.

    Examples
    --------
    >>> from deap_imbalance import data
    >>> space = {"sampler": AnySampler(["SMOTE"])}
    >>> toolbox = hyperparameters(*data.load("spect"), space=space)
    >>> toolbox.space.params([0.0, 0.25, 1.0])
    {'sampler': SMOTE(), 'sampler__k_neighbors': 3, 'sampler__sampling_strategy': 0.99...}
    >>> toolbox.evaluate([0.0, 0.25, 1.0])[0] > 0.6
    True
    """
    if estimator is None:
        estimator, ready = sampler_problem(None, None)
        space = ready if space is None else space
    if not hasattr(estimator, "get_params") or not hasattr(estimator, "fit"):
        raise TypeError(f"estimator must be a scikit-learn classifier, not {estimator!r}")
    if is_sampler(steps_of(estimator)[-1][1]):
        raise TypeError("estimator must end in a classifier: make_pipeline(sampler, classifier)")
    estimator, space = clonable(estimator), clonable(space)
    seed, params = as_seed(random_state), dict(params or {})
    X, training, own_inputs = _read(X, y, estimator, positive, groups)
    schema, y = training.schema, training.y
    splits = make_splits(cv, X, training, groups, keep_copies)
    genes = _fit_space(space, estimator, training, splits)
    inputs = {"estimator": estimator, "space": space, "objectives": objectives, "params": params}
    inputs |= data_inputs(training) | {"folds": splits, "seed": seed} | own_inputs
    params = params | ({"groups": groups} if groups is not None and is_routing() else {})
    candidates = Candidates(estimator, genes, X, y, schema, splits, objectives, params, seed)
    container = individual_maker(container, candidates.pooled.weights)
    toolbox = new_toolbox(
        individual=partial(_random_genome, container, genes),
        decode=container,
        evaluate=candidates,
        key=genes.key,
        rescore=partial(_rescore, candidates.pooled, candidates),
        objective_rows={name: each.rows for name, each in candidates.scorers.items()},
        loop_defaults=_LOOP_DEFAULTS | {"lambda_": _children},
        inputs=inputs,
    )
    toolbox.space, toolbox.splits = genes, splits
    toolbox.register("population", initLatinHypercube, container, genes)
    toolbox.register("mate", cxParameters, space=genes)
    toolbox.register("mutate", mutParameters, space=genes)
    toolbox.register("screen", screen_children, space=genes, population=toolbox.population)
    toolbox.register(
        "held_out", HeldOutEvaluator, candidates.answer, schema, candidates.pool_metrics
    )
    toolbox.register("combine", candidates.combine)
    toolbox.register("describe", _describe, genes)
    return toolbox


def _children(mu: int) -> int:
    return max(mu // 4, 4)


def _read(
    X: Any, y: Any, estimator: Any, positive: Any, groups: Any
) -> tuple[Any, TrainingSet, dict[str, Any]]:
    """Return the rows for the estimator, the checked labels, and any input that we leave unread."""
    framed = isinstance(X, pd.DataFrame)
    # A pipeline with its own encoder may want the very columns that ours would refuse.
    if is_table(X) and not (framed and has_own_encoder(estimator)):
        training = prepare(X, y, positive=positive, groups=groups)
        return as_given(X, training.schema), training, {}
    check_consistent_length(X, y)
    if sparse.issparse(X):
        X = X.tocsr()
    elif isinstance(X, tuple):
        X = list(X)
    blank = pd.DataFrame(0.0, X.index, X.columns) if framed else np.zeros((len(np.ravel(y)), 1))
    training = prepare(blank, y, positive=positive, groups=groups)
    content = (X.data, X.indices, X.indptr) if sparse.issparse(X) else X
    if framed:
        content, X = training.schema.encoder._checked(X, reset=False), as_given(X, training.schema)
    return X, replace(training, originals=originals(X, training.y)), {"data": content}


def _describe(space: Space, genomes: Sequence[Any]) -> pd.DataFrame:
    return pd.DataFrame(list(map(space.params, genomes)), dtype=object)


def _random_genome(container: Callable[[list[float]], Any], space: Space) -> Any:
    return container([random.random() for _ in space.dimensions])


def _rescore(pooled: Objectives, candidates: Candidates, pool: Sequence[Any]) -> None:
    """Refresh PFC, and put the candidates that raised just below all others, where plots can."""
    pooled.rescore(pool, candidates)
    failed = [individual for individual in pool if error_of(individual)]
    if failed:
        working = [candidates.signs * each.fitness.values for each in pool if not error_of(each)]
        worst = np.min([*working, np.zeros(len(pooled.names))], axis=0)
        for individual in failed:
            below = np.abs(individual.fitness.weights) * (1.001 * worst - 0.001)
            individual.fitness.wvalues = tuple(below.tolist())


def _fit_space(space: Any, estimator: Any, training: TrainingSet, splits: list[Split]) -> Space:
    """Return the space with each ready part cut to these folds."""
    if space is None:
        space = {name: AnySampler([step]) for name, step in steps_of(estimator) if ready_name(step)}
        if not space:
            raise ValueError("give a space: the estimator has no sampler with a ready one")
    kinds = {
        "numeric" if values is None else "categorical"
        for values in training.schema.encoder.categories_
        if values != []
    }
    columns = "mixed" if len(kinds) > 1 else next(iter(kinds), "categorical")
    expand = partial(AnySampler.options, y=training.y, splits=splits, columns=columns)
    return Space(space, expand)
