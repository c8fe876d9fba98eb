"""The one estimator for any method that is just a function."""

import inspect
from collections.abc import Callable
from typing import Any, Self

from deap.base import Toolbox

from .._checks import check_choice
from ..algorithms import loop_settings
from ..register import METHODS, method_named
from ..storage import storable
from ..variants import Variant, as_variant
from ._estimator import EvolvingClassifier

_LOOP_NAMES = {
    "population_size": "mu",
    "generations": "ngen",
    "max_evaluations": "max_evaluations",
    "crossover_rate": "cxpb",
    "mutation_rate": "mutpb",
}


def made_by(make: Any, X: Any, y: Any, options: dict[str, Any], **known: Any) -> Toolbox:
    """Call a method's function with its `options`, and with what it takes of what is `known`."""
    taken = list(inspect.signature(make).parameters)
    if inspect.getfullargspec(make).varkw:
        taken += ["groups", "positive"]
    if known["groups"] is not None and "groups" not in taken:
        raise ValueError("the method takes no groups; give its function that parameter")
    given = {name: value for name, value in known.items() if value is not None and name in taken}
    return make(X, y, **given | options)


def check_option(function: Any, name: str, n_given: int, kind: str, others: Any = ()) -> None:
    """Refuse a name that a function does not take after its first `n_given` arguments."""
    if not inspect.getfullargspec(function).varkw:
        named = list(inspect.signature(function).parameters)[n_given:]
        if not named and not others:
            raise ValueError(f"unknown {kind} {name!r}; it takes no options")
        check_choice(kind, name, dict.fromkeys([*named, *others]))


@storable("toolbox classifier")
class ToolboxClassifier(EvolvingClassifier):
    """Evolves any toolbox, and predicts with its ``combine`` of the last population.

    Parameters
    ----------
    method : callable or str
        A function ``(X, y, **options)`` that returns a toolbox, or its registered name. It is
        also given ``groups``, ``positive`` and ``random_state``, if it names them.
    population_size, generations, max_evaluations, crossover_rate, mutation_rate : optional
        By default, the toolbox's own; see `deap_imbalance.algorithms.loop_settings`.
    variant, positive, n_jobs, random_state : optional
        As for `deap_imbalance.MOGASampClassifier`.
    **options
        For the function. They are parameters like the others, so that a search can tune them.

    Attributes
    ----------
    members_, front_, history_, model_, classes_
        As for `deap_imbalance.MOGASampClassifier`.

    Examples
    --------
    >>> from deap_imbalance import data, toolboxes
    >>> model = ToolboxClassifier(toolboxes.scorecards, max_size=1, generations=5, random_state=0)
    >>> len(model.fit(*data.load("german")).history_)
    6
    """

    def __init__(
        self,
        method: Callable[..., Toolbox] | str,
        *,
        population_size: int | None = None,
        generations: int | None = None,
        max_evaluations: int | None = None,
        variant: Variant | str | None = None,
        crossover_rate: float | None = None,
        mutation_rate: float | None = None,
        positive: Any = None,
        n_jobs: int | None = None,
        random_state: int | None = None,
        **options: Any,
    ) -> None:
        self.method, self.variant, self.positive = method, variant, positive
        self.population_size, self.generations = population_size, generations
        self.max_evaluations = max_evaluations
        self.crossover_rate, self.mutation_rate = crossover_rate, mutation_rate
        self.n_jobs, self.random_state = n_jobs, random_state
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, and the options that have been set."""
        return super().get_params(deep) | self._options

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters, or the function's options."""
        options = {n: v for n, v in parameters.items() if n not in self._get_param_names()}
        super().set_params(**{n: v for n, v in parameters.items() if n not in options})
        for name in options:
            self.check_option(name)
        self._options = self._options | options
        return self

    def check_option(self, name: str, kind: str = "parameter") -> None:
        """Refuse a name that neither this class nor the function takes."""
        check_option(self._toolbox_function(), name, 2, kind, self._get_param_names())

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        # A function is no data, so the model predicts but cannot be fitted again.
        return cls(**{"method": None} | data["parameters"])._predict_with(data["model"])

    def _toolbox_function(self) -> Callable[..., Toolbox]:
        if callable(self.method):
            return self.method
        return METHODS.find(method_named(self.method)).build()._toolbox_function()

    def _toolbox(self, X: Any, y: Any, groups: Any, seed: int, **row_data: Any) -> Toolbox:
        for name in self._options:
            self.check_option(name)
        known = {"groups": groups, "positive": self.positive, "random_state": seed}
        toolbox = made_by(self._toolbox_function(), X, y, self._options, **known)
        if not hasattr(toolbox, "combine"):
            raise ValueError(
                "a method must return a toolbox with 'combine', a function from evaluated "
                "individuals to their fitted classifier"
            )
        return toolbox

    def _settled(self, X: Any, y: Any, groups: Any) -> dict[str, Any]:
        toolbox = as_variant(self.variant)(self._toolbox(X, y, groups, self.random_state))
        settings = loop_settings(toolbox, **self._loop_options())
        return {name: settings.get(argument) for name, argument in _LOOP_NAMES.items()}
