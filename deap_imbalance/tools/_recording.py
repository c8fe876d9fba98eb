"""Turning populations into a `History`, in our loop or in DEAP's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from deap.base import Toolbox

from ..base import adopt
from ._guarding import guard_selection
from ._held_out import HeldOutScorer
from ._history import Generation, History
from ._objectives import evaluation_of, rescore_of
from ._selection import pareto_ranks, weighted_values


def new_history(population: Sequence[Any], toolbox: Toolbox | None = None) -> History:
    """Return an empty history for the objectives of these individuals."""
    weights = population[0].fitness.weights
    names = getattr(evaluation_of(population[0]), "names", ())
    names = getattr(toolbox, "objective_names", names)
    if len(names) != len(weights):
        names = [f"objective_{number + 1}" for number in range(len(weights))]
    return History((), names, weights, rows=getattr(toolbox, "objective_rows", None))


def record(
    history: History,
    population: Sequence[Any],
    evaluations: int,
    score_front: HeldOutScorer | None = None,
    stats: Any = None,
) -> None:
    """Add a population to a history, as its next generation."""
    weighted = weighted_values(population)
    values, ranks = weighted / history.weights, pareto_ranks(weighted)
    held_out = None if score_front is None else score_front(list(population), ranks == 0)
    compiled = None if stats is None else stats.compile(population)
    history.append(Generation(len(history), values, ranks, evaluations, held_out, compiled))


class Recorder:
    """Keeps the `History` of a run in one of DEAP's loops. It goes where they take ``stats``.

    In a loop of your own, call `compile` with each generation's population.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
    stats : deap.tools.Statistics or MultiStatistics, optional
        What the logbook shows. By default, the front's size and the best of each objective.
    held_out : (X, y), optional
        Score each generation's front on these rows too, as `deap_imbalance.evolve` does.

    Attributes
    ----------
    history : History
        For every plot and indicator. Give each run a recorder of its own.

    Examples
    --------
    >>> from deap.algorithms import eaMuPlusLambda
    >>> from deap_imbalance import data, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> recorder, first = Recorder(toolbox), toolbox.population(n=8)
    >>> _ = eaMuPlusLambda(first, toolbox, 8, 8, 0.8, 0.2, 3, stats=recorder, verbose=False)
    >>> recorder.history, recorder.history.evaluations.tolist()
    (<History of 4 generations on balanced_accuracy, pfc>, [8, 16, 24, 32])
    """

    def __init__(
        self, toolbox: Toolbox, stats: Any = None, *, held_out: tuple[Any, Any] | None = None
    ) -> None:
        if not isinstance(toolbox, Toolbox):
            raise TypeError(f"a Recorder takes the run's toolbox, not {type(toolbox).__name__}")
        self.history = History(objectives=getattr(toolbox, "objective_names", ()))
        self._toolbox, self._stats = toolbox, stats
        self._score_front = None if held_out is None else HeldOutScorer(toolbox, held_out)
        self._evaluations = 0

    @property
    def fields(self) -> list[str]:
        """The logbook's columns."""
        return ["front", *self.history.objectives] if self._stats is None else self._stats.fields

    def compile(self, population: Sequence[Any]) -> dict[str, Any]:
        """Refresh a population's PFC, record it as the next generation, and return its log."""
        guard_selection(self._toolbox)
        rescore_of(self._toolbox)(population)
        if not self.history:
            self.history = new_history(population, self._toolbox)
        self._follow(population)
        record(self.history, population, self._evaluations, self._score_front, self._stats)
        self._evaluations = 0
        return self.history[-1].stats or self._summary()

    def _follow(self, population: Sequence[Any]) -> None:
        """Count the newcomers, and have their descendants report each evaluation.

        DEAP tells its statistics neither of the offspring that died nor of their number.
        """
        for individual in population:
            fitness = adopt(individual).fitness
            if fitness._on_evaluation != self._count:
                fitness._on_evaluation = self._count
                self._count()

    def _count(self) -> None:
        self._evaluations += 1

    def _summary(self) -> dict[str, Any]:
        front, signs = self.history[-1].front, np.sign(self.history.weights)
        best = signs * (signs * front).max(axis=0)
        named = dict(zip(self.history.objectives, best.tolist(), strict=True))
        return {"front": len(front), **named}
