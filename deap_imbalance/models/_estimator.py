"""What the estimators share: each is a thin front over a toolbox and the loop."""

import inspect
import os
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from deap.base import Toolbox
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._checks import check_count, check_rate
from .._memory import own_room, require_memory
from ..algorithms import evolve, loop_settings
from ..migrations import toolbox_for
from ..parallel import batched, open_map, workers_memory
from ..runs import Checkpoint, RunFolder
from ..tools import WITHOUT_HELD_OUT, Evolution, History, as_seed
from ..variants import Variant, as_variant
from ._fitted import copy_input_attributes
from ._held_out import ensure_held_out
from ._learners import class_probabilities
from ._saving import SavingMixin, plain_parameters, set_known_parameters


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


class EvolvingEstimator(SavingMixin, BaseEstimator):
    """An estimator whose subclasses set `make_toolbox`, and may extend the private hooks."""

    make_toolbox: ClassVar[Callable[..., Toolbox]]
    population_size: Any
    generations: int | None
    max_evaluations: int | None = None
    variant: Variant | str | None = None
    crossover_rate: Any
    mutation_rate: Any
    n_jobs: int | None
    random_state: Any
    # In a run folder, `generations` is always meant, and test rows are scored only if they can be.
    _is_a_run = False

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
        self._check_settings()
        self.__dict__.pop("_refitted", None)
        if isinstance(checkpoint, str | os.PathLike):
            checkpoint = Checkpoint(checkpoint)
        if checkpoint is not None and self.random_state is None:
            raise ValueError("a checkpoint needs a seed to continue from; set random_state")
        seed = as_seed(self.random_state)
        make = partial(self._toolbox, X, y, groups, seed, **row_data)
        toolbox = as_variant(self.variant)(toolbox_for(checkpoint, self, make))
        if held_out is not None:
            ensure_held_out(toolbox, y, getattr(self, "positive", None))
        if self._is_a_run and held_out is not None and not hasattr(toolbox, "held_out"):
            warnings.warn(f"there is no test hypervolume, since {WITHOUT_HELD_OUT}", stacklevel=2)
            held_out = None
        options = loop_settings(toolbox, **self._loop_options(), held_out=held_out)
        with open_map(self.n_jobs) if map is None else nullcontext(batched(map)) as mapper:
            toolbox.map = mapper
            _check_memory(toolbox, options["mu"], X)
            evolution = evolve(
                toolbox, **options, random_state=seed, callback=callback, checkpoint=checkpoint
            )
            self._take_history(evolution.history)
            self._finish(toolbox, evolution)
        return self

    def _take_history(self, history: History) -> None:
        self.history_, last = history, history[-1]
        places = pd.Index(np.flatnonzero(last.ranks == 0), name="individual")
        self.front_ = pd.DataFrame(last.front, places, list(history.objectives))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _check_settings(self) -> None:
        """Refuse a setting under its own name. None stands for the toolbox's default."""
        as_variant(self.variant)
        for name, least in ("population_size", 1), ("generations", 0), ("offspring_size", 1):
            if (count := getattr(self, name, None)) is not None:
                check_count(name, count, least)
        for name in "crossover_rate", "mutation_rate":
            if (rate := getattr(self, name)) is not None:
                check_rate(name, rate)

    def _toolbox(self, X: Any, y: Any, groups: Any, seed: int, **row_data: Any) -> Toolbox:
        make = self._toolbox_function()
        given = self.get_params(deep=False) | {"groups": groups, "random_state": seed} | row_data
        taken = inspect.signature(make).parameters
        if groups is not None and "groups" not in taken:
            raise ValueError(f"{type(self).__name__} takes no groups")
        return make(X, y, **{name: given[name] for name in given if name in taken})

    def _toolbox_function(self) -> Callable[..., Toolbox]:
        return type(self).make_toolbox

    def _generation_limit(self) -> int | None:
        """Return ``generations``, unless it was left at its default and there is a budget."""
        if self.max_evaluations is None or self._is_a_run:
            return self.generations
        declared = inspect.signature(type(self)).parameters.get("generations")
        return (
            None if declared is None or self.generations == declared.default else self.generations
        )

    def _loop_options(self) -> dict[str, Any]:
        """Return the arguments of `evolve` that the parameters stand for."""
        return {
            "mu": self.population_size,
            "ngen": self._generation_limit(),
            "max_evaluations": self.max_evaluations,
            "lambda_": getattr(self, "offspring_size", None),
            "cxpb": self.crossover_rate,
            "mutpb": self.mutation_rate,
        }

    def _finish(self, toolbox: Toolbox, evolution: Evolution) -> None:
        """Set the fitted attributes beyond the history and the front."""
        raise NotImplementedError


class EvolvingClassifier(ClassifierMixin, EvolvingEstimator):
    """The base of a classifier that evolves a toolbox, and predicts with its ``combine``.

    A subclass has the parameters ``population_size``, ``generations``, ``crossover_rate``,
    ``mutation_rate``, ``n_jobs`` and ``random_state``, and may have ``max_evaluations`` and
    ``variant``. Its static method ``make_toolbox(X, y)``
    is also given those of its parameters, and ``groups``, that it names. A method with no
    attributes or methods of its own needs no subclass: see `ToolboxClassifier`.

    Examples
    --------
    >>> from deap_imbalance import MOGASampClassifier
    >>> issubclass(MOGASampClassifier, EvolvingClassifier), MOGASampClassifier.make_toolbox.__name__
    (True, 'balanced_samples')
    """

    # What a model file lacks. For a model from a run folder, asking for one refits the run.
    _OF_THE_FIT: ClassVar[tuple[str, ...]] = ("members_",)

    def __getattr__(self, name: str) -> Any:
        if name in self._OF_THE_FIT and "_refitted" in vars(self):
            return getattr(self._refitted.model, name)
        return object.__getattribute__(self, name)  # For its error.

    def predict(self, X: Any) -> np.ndarray:
        """Return a label for each row."""
        check_is_fitted(self, "model_")
        return self.model_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a column for each of ``classes_``; each row sums to 1."""
        check_is_fitted(self, "model_")
        return class_probabilities(self.model_, X)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return scores: of two classes, above 0 for the second; of more, a column each."""
        check_is_fitted(self, "model_")
        if hasattr(self.model_, "decision_function"):
            return self.model_.decision_function(X)
        scores = self.predict_proba(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def sections(self) -> dict[str, str]:
        """Return what the terminal and the page say of the fitted model, as titles with text.

        By default they are the ``sections()`` of the model that ``combine`` returned, or else
        its ``to_text()``.
        """
        check_is_fitted(self, "model_")
        parts: list[Any] = [self, self.model_, getattr(self.model_, "model", None)]
        for part in parts:
            if part is not self and hasattr(part, "sections"):
                return dict(part.sections())
            if hasattr(part, "to_text"):
                return {"The model": part.to_text()}
        return {}

    def _front_texts(self) -> list[str]:
        """Return a text for each point of the last front, which the page shows for its genome."""
        return []

    def _settled(self, X: Any, y: Any, groups: Any) -> dict[str, Any]:
        """Return the parameters that were left to the toolbox, for a run folder to record."""
        return {}

    def _to_data(self) -> dict[str, Any]:
        """Return what a model file holds of a subclass that is `storable`."""
        check_is_fitted(self, "model_")
        return {"parameters": plain_parameters(self), "model": self.model_}

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        return set_known_parameters(cls(), data["parameters"])._predict_with(data["model"])

    def _predict_with(self, model: Any) -> Self:
        self.model_, self.classes_ = model, model.classes_
        copy_input_attributes(model, self)
        return self

    def _store(self, folder: RunFolder) -> dict[str, Any]:
        """Write any files of the model's own, and return its own entries for metrics.json."""
        return {}

    def _restore(self, folder: RunFolder, summary: dict[str, Any]) -> Self:
        """Take back what `_store` kept. An estimator that is not fitted by then is refitted."""
        return self

    def _finish(self, toolbox: Toolbox, evolution: Evolution) -> None:
        self._adopt(toolbox, evolution.population)

    def _adopt(self, toolbox: Toolbox, members: list[Any]) -> None:
        """Predict with these individuals, keeping nothing that only evolution needed."""
        self._predict_with(toolbox.combine(members))
        self.members_ = [toolbox.clone(member) for member in members]
        for member in self.members_:
            member.fitness.evaluation = None
