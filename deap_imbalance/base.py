"""The DEAP types: an individual, its fitness, and what an evaluation returns."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from operator import mul
from typing import Any, Self

import numpy as np
from deap import base

from ._cohorts import Cohort, Measure, measure_of, open_cohort

__all__ = ["Evaluation", "Fitness", "Individual"]

_OF_THIS_PROCESS = "_cohort", "_member", "_on_evaluation"


class Evaluation(tuple[float, ...]):
    """Objective values, with what is needed to score them again in another population.

    To DEAP this is an ordinary tuple.

    Parameters
    ----------
    values : iterable of float
    outputs : ndarray, optional
        What the model did on each row, such as the rows that it got wrong.
    details : dict, optional
        Any JSON data to keep with the result. Checkpoints store it, as they do `outputs`.
    names : tuple of str, optional
        The objectives' names, for a plot of a plain population.

    Examples
    --------
    >>> evaluation = Evaluation((0.9, 0.0), outputs=np.array([True, False]))
    >>> evaluation, evaluation.outputs
    ((0.9, 0.0), array([ True, False]))
    """

    outputs: np.ndarray | None
    details: dict[str, Any] | None
    names: tuple[str, ...]

    def __new__(  # noqa: D102
        cls,
        values: Iterable[float],
        outputs: np.ndarray | None = None,
        details: dict[str, Any] | None = None,
        names: tuple[str, ...] = (),
    ) -> Self:
        self = tuple.__new__(cls, values)
        self.outputs = outputs
        self.details = details
        self.names = names
        return self


class Fitness(base.Fitness):
    """A DEAP fitness that maximises two objectives and remembers its evaluation.

    Subclass it, or give it to ``creator.create``, for other weights.

    A new individual's PFC is computed when its fitness is first read: among the population of its
    parents, and all that were evaluated along with it. So a hall of fame in DEAP's loops sees it.

    Attributes
    ----------
    evaluation : Evaluation or None
        The `Evaluation` last assigned to ``values``; None after a plain tuple or ``del``.
        Rescoring changes ``values`` and leaves this as ``evaluate`` returned it.

    Examples
    --------
    >>> Fitness((0.9, 0.5)).dominates(Fitness((0.8, 0.5)))
    True
    """

    weights: tuple[float, ...] = (1.0, 1.0)
    evaluation: Evaluation | None = None
    # Clones inherit these two, which is how a child finds its population and its recorder.
    _cohort: Cohort | None = None
    _on_evaluation: Callable[[], None] | None = None
    _member: object = None  # Its name in the cohort, while it waits to be scored there.

    @cached_property
    def wvalues(self) -> tuple[float, ...]:
        """The values times the weights; empty until they are assigned."""
        if self._cohort is None or self._member is None:
            return ()
        if self._cohort.parents is None and len(self._cohort.members) == 1:
            message = "a lone individual has a PFC of 0; evaluate a population before reading any"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        return tuple(map(mul, self._cohort.scores[self._member], self.weights))

    @property
    def values(self) -> tuple[float, ...]:
        """The objective values; empty until they are assigned."""
        return self.getValues()

    @values.setter
    def values(self, values: Sequence[float]) -> None:
        earlier: Any = self.evaluation
        self._assign(values)
        evaluation: Any = self.evaluation
        if evaluation is None or (measure := measure_of(evaluation)) is None:
            return
        # One that is only evaluated again is no child of its population.
        is_repeat = earlier is not None and np.array_equal(earlier.outputs, evaluation.outputs)
        self._cohort = open_cohort(measure, None if is_repeat else self._cohort)
        if evaluation.outputs is not None:
            self._member = object()
            self._cohort.members[self._member] = evaluation
            del self.wvalues

    @values.deleter
    def values(self) -> None:
        self._stop_waiting()
        self.delValues()
        self.evaluation = None

    def _assign(self, values: Sequence[float]) -> None:
        """Set the values as they are, for a caller that will rescore."""
        self._stop_waiting()
        if isinstance(values, Evaluation):
            self.setValues(tuple(map(float, values)))
            self.evaluation = values
        else:
            self.setValues(values)
            self.evaluation = None
        if self._on_evaluation is not None:
            self._on_evaluation()

    def _stop_waiting(self) -> None:
        if self._member is not None and self._cohort is not None and self._cohort.is_open:
            del self._cohort.members[self._member]
        self._member = None

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"wvalues": self.wvalues}
        return {name: value for name, value in state.items() if name not in _OF_THIS_PROCESS}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # An evaluation never changes, so that clones can share its arrays.
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        twin.wvalues, twin._member = self.wvalues, None
        return twin


def score_together(fitnesses: Sequence[Any], measure: Measure) -> None:
    """Make some evaluated fitnesses one population, and score those with outputs in it."""
    population = Cohort(measure)
    for place, fitness in enumerate(fitnesses):
        if fitness._member is not None:
            fitness._stop_waiting()
        fitness._cohort = population
        if fitness.evaluation.outputs is not None:
            population.members[place] = fitness.evaluation
    for place, values in population.scores.items():
        fitness = fitnesses[place]
        fitness.wvalues = tuple(map(mul, values, fitness.weights))


def is_settled(individual: Any) -> bool:
    """Tell whether an individual has been rescored in a population since it was evaluated."""
    fitness = individual.fitness
    return isinstance(fitness, Fitness) and fitness._cohort is not None and fitness._member is None


def adopt(individual: Any) -> Any:
    """Return an individual whose fitness, if it was one of DEAP's own, is now a `Fitness` too."""
    fitness = getattr(individual, "fitness", None)
    if isinstance(fitness, base.Fitness) and not isinstance(fitness, Fitness):
        fitness.__class__ = _with_ours(fitness.__class__)
    return individual


@lru_cache(16)
def _with_ours(theirs: Any) -> Any:
    """Return a subclass of `Fitness` and of a user's class, with the latter's name and weights."""

    def __reduce__(self: Fitness) -> tuple[Any, ...]:
        return _blank_fitness, (theirs,), self.__getstate__()

    members = {"weights": theirs.weights, "__module__": theirs.__module__, "__reduce__": __reduce__}
    # Past the metaclass of ``creator``, which takes only one base.
    return type.__new__(type(theirs), theirs.__name__, (Fitness, theirs), members)


def _blank_fitness(theirs: type) -> Fitness:
    return object.__new__(_with_ours(theirs))


class Individual(list[Any]):
    """A genome with a `Fitness`. For a balanced sample, the genes are row numbers.

    It is a list because DEAP's crossovers corrupt arrays, and an ordinary class because
    ``creator`` classes lose their identity when pickled.

    Parameters
    ----------
    genes : iterable
    n_objectives : int, default=2
    weights : sequence of float, optional
        As in DEAP, negative for an objective that is minimised. By default all are maximised.

    Examples
    --------
    >>> sample = Individual([3, 7, 12, 40])
    >>> sample.fitness.values = 0.9, 0.5
    >>> sample, sample.fitness.valid
    ([3, 7, 12, 40], True)
    """

    def __init__(
        self,
        genes: Iterable[Any] = (),
        n_objectives: int = 2,
        *,
        weights: Sequence[float] | None = None,
    ) -> None:
        super().__init__(genes)
        if not hasattr(self, "fitness"):  # A creator subclass has set its own by now.
            self.fitness = Fitness()
            self.fitness.weights = (1.0,) * n_objectives if weights is None else tuple(weights)
