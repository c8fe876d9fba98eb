"""What the estimators share: each is a thin front over a toolbox and the loop."""

import inspect
import os
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from deap.base import Toolbox
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._checks import check_count, check_rate
from .._memory import own_room, require_memory
from ..algorithms import evolve
from ..parallel import batched, open_map, workers_memory
from ..runs import Checkpoint
from ..tools import Evolution, as_seed
from ..variants import Variant, as_variant


def _check_memory(toolbox: Toolbox, population_size: int, X: Any) -> None:
    """Refuse a run that cannot fit, if the toolbox says what it needs."""
    shared, each = getattr(toolbox, "memory", (0, 0))
    needed = shared + population_size * each
    # Every worker has its own caches and its own copy of the table.
    copies = shared + 8 * getattr(X, "size", 0)
    n_workers, a_worker = workers_memory(toolbox.map, copies, most=population_size)

    def remedy() -> str:
        if n_workers and (spare := own_room() - needed) > 0:
            fitting = int(spare / a_worker)
            return f"{fitting} workers on this machine would fit" if fitting > 1 else "run serially"
        fitting = int(0.9 * (own_room(n_workers * a_worker) - shared) / max(each, 1))
        if fitting < 1:
            return "pass fewer rows, or a smaller cache_size where the method has one"
        return f"`population_size={fitting}` would fit"

    job = f"a population of {population_size}" + (f" on {n_workers} workers" if n_workers else "")
    require_memory(needed, job, remedy, n_workers * a_worker)


class EvolvingEstimator(BaseEstimator):
    """An estimator whose subclasses set `make_toolbox`, and may extend the private hooks."""

    make_toolbox: ClassVar[Callable[..., Toolbox]]
    population_size: int
    generations: int | None
    max_evaluations: int | None = None
    variant: Variant | str | None = None
    crossover_rate: float
    mutation_rate: float
    n_jobs: int | None
    random_state: Any
    # In a run folder, `generations` is always meant, and test rows are scored only if they can be.
    _is_a_run = False
    # The parameters that give back the method of a run stored in format 1.
    _FORMAT_1: ClassVar[dict[str, Any]] = {"keep_copies": True}

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        held_out: tuple[Any, Any] | None = None,
        map: Callable[..., Any] | None = None,
        checkpoint: Checkpoint | str | os.PathLike[str] | None = None,
        callback: Callable[[Evolution], Any] | None = None,
    ) -> Self:
        """Evolve on the training rows.

        Parameters
        ----------
        X : array-like or DataFrame of shape (rows, columns)
        y : array-like of shape (rows,)
        groups : array-like of shape (rows,), optional
            No group is then on both sides of a validation split.
        held_out : (X, y), optional
            Each generation's front is also scored on these rows, in ``history_``. They never
            affect the model.
        map : callable, optional
            Spreads the evaluations, in place of ``n_jobs``: a pool from
            `deap_imbalance.parallel`, or any other map. The result is the same.
        checkpoint : path or deap_imbalance.runs.Checkpoint, optional
            Saves the run there, and continues it if it has been started before.
        callback : callable, optional
            Called with the `Evolution` after each generation. Returning True stops the run.

        Returns
        -------
        self
        """
        return self._fit(X, y, groups, held_out, map, checkpoint, callback)

    def _fit(
        self,
        X: Any,
        y: Any,
        groups: Any,
        held_out: Any,
        map: Any,
        checkpoint: Any,
        callback: Any,
        **row_data: Any,
    ) -> Self:
        check_count("population_size", self.population_size, 1)
        if self.generations is not None or self.max_evaluations is None:
            check_count("generations", self.generations, 0)
        variant = as_variant(self.variant)
        check_rate("crossover_rate", self.crossover_rate)
        check_rate("mutation_rate", self.mutation_rate)
        if checkpoint is not None and self.random_state is None:
            raise ValueError("a checkpoint needs a seed to continue from; set random_state")
        if isinstance(checkpoint, str | os.PathLike):
            checkpoint = Checkpoint(checkpoint)
        if checkpoint is not None:
            self._follow_format(checkpoint.format)
        seed = as_seed(self.random_state)
        toolbox = variant(self._toolbox(X, y, groups, seed, **row_data))
        if self._is_a_run and not hasattr(toolbox, "held_out"):
            held_out = None
        options = {
            "mu": self.population_size,
            "ngen": self._generation_limit(),
            "max_evaluations": self.max_evaluations,
            "held_out": held_out,
            "cxpb": self.crossover_rate,
            "mutpb": self.mutation_rate,
            **self._loop_options(toolbox),
        }
        with open_map(self.n_jobs) if map is None else nullcontext(batched(map)) as mapper:
            toolbox.map = mapper
            _check_memory(toolbox, self.population_size, X)
            evolution = evolve(
                toolbox, **options, random_state=seed, callback=callback, checkpoint=checkpoint
            )
            self.history_ = evolution.history
            last = evolution.history[-1]
            places = pd.Index(np.flatnonzero(last.ranks == 0), name="individual")
            self.front_ = pd.DataFrame(last.front, places, list(evolution.history.objectives))
            self._finish(toolbox, evolution)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _follow_format(self, version: int) -> None:
        """Become the method that a stored run or study was begun with."""
        if version == 1:
            self.set_params(**{k: v for k, v in self._FORMAT_1.items() if hasattr(self, k)})

    def _toolbox(self, X: Any, y: Any, groups: Any, seed: int, **row_data: Any) -> Toolbox:
        make = type(self).make_toolbox
        given = self.get_params(deep=False) | {"groups": groups, "random_state": seed} | row_data
        taken = inspect.signature(make).parameters
        if groups is not None and "groups" not in taken:
            raise ValueError(f"{type(self).__name__} takes no groups")
        return make(X, y, **{name: given[name] for name in given if name in taken})

    def _generation_limit(self) -> int | None:
        """Return ``generations``, unless it was left at its default and there is a budget."""
        if self.max_evaluations is None or self._is_a_run:
            return self.generations
        declared = inspect.signature(type(self)).parameters.get("generations")
        return (
            None if declared is None or self.generations == declared.default else self.generations
        )

    def _loop_options(self, toolbox: Toolbox) -> dict[str, Any]:
        """Return further arguments for `evolve`."""
        return {}

    def _finish(self, toolbox: Toolbox, evolution: Evolution) -> None:
        """Set the fitted attributes beyond the history and the front."""
        raise NotImplementedError

    def _copy_input_attributes(self, source: Any) -> None:
        self.n_features_in_ = source.n_features_in_
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(source, "feature_names_in_"):
            self.feature_names_in_ = source.feature_names_in_


class EvolvingClassifier(ClassifierMixin, EvolvingEstimator):
    """The base of a classifier that evolves a toolbox, and predicts with its ``combine``.

    A subclass has the parameters ``population_size``, ``generations``, ``crossover_rate``,
    ``mutation_rate``, ``n_jobs`` and ``random_state``, and may have ``max_evaluations`` and
    ``variant``. Its static method ``make_toolbox(X, y)``
    is also given those of its parameters, and ``groups``, that it names.

    Examples
    --------
    >>> from deap_imbalance import MOGASampClassifier
    >>> issubclass(MOGASampClassifier, EvolvingClassifier), MOGASampClassifier.make_toolbox.__name__
    (True, 'balanced_samples')
    """

    def predict(self, X: Any) -> np.ndarray:
        """Return a label for each row."""
        check_is_fitted(self, "model_")
        return self.model_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a column for each of ``classes_``; each row sums to 1."""
        check_is_fitted(self, "model_")
        return self.model_.predict_proba(X)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return scores: of two classes, above 0 for the second; of more, a column each."""
        check_is_fitted(self, "model_")
        return self.model_.decision_function(X)

    def _finish(self, toolbox: Toolbox, evolution: Evolution) -> None:
        self._adopt(toolbox, evolution.population)

    def _adopt(self, toolbox: Toolbox, members: list[Any]) -> None:
        """Predict with these individuals, keeping nothing that only evolution needed."""
        self.model_ = toolbox.combine(members)
        self.classes_ = self.model_.classes_
        self._copy_input_attributes(self.model_)
        self.members_ = [toolbox.clone(member) for member in members]
        for member in self.members_:
            member.fitness.evaluation = None
