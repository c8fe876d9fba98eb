"""The DEAP types: an individual, its fitness, and what an evaluation returns."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from deap import base

from ._peers import Peers

__all__ = ["Evaluation", "Fitness", "Individual"]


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

    Examples
    --------
    >>> evaluation = Evaluation((0.9, 0.0), outputs=np.array([True, False]))
    >>> evaluation, evaluation.outputs
    ((0.9, 0.0), array([ True, False]))
    """

    outputs: np.ndarray | None
    details: dict[str, Any] | None
    _peers: Peers | None = None  # Set where an objective depends on the pool.

    def __new__(  # noqa: D102
        cls,
        values: Iterable[float],
        outputs: np.ndarray | None = None,
        details: dict[str, Any] | None = None,
    ) -> Self:
        self = tuple.__new__(cls, values)
        self.outputs = outputs
        self.details = details
        return self


class _HeldBack:
    """Stands in for a fitness's ``wvalues`` while it has none of its own."""

    def __get__(self, fitness: Any, owner: type) -> tuple[float, ...]:
        if fitness is None or fitness._peers is None:
            return ()
        fitness._peers.release()
        return vars(fitness).get("wvalues", ())


class Fitness(base.Fitness):
    """A DEAP fitness that maximises two objectives and remembers its evaluation.

    Subclass it, or give it to ``creator.create``, for other weights.

    PFC is computed when a newly assigned fitness is first read: among all assigned since, and
    the population of their parents. So a hall of fame in DEAP's loops sees it.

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
    wvalues: Any = _HeldBack()
    _peers: Peers | None = None  # The last pool that it was scored in, which its clones inherit.

    @property
    def values(self) -> tuple[float, ...]:
        """The objective values; empty until they are assigned."""
        return self.getValues()

    @values.setter
    def values(self, values: Sequence[float]) -> None:
        parents = self._peers if self.evaluation is None else None
        self._assign(values)
        if not isinstance(values, Evaluation) or values.outputs is None:
            return
        peers = values._peers
        if parents and parents.outputs and np.shape(parents.outputs[0]) == np.shape(values.outputs):
            peers = parents if peers is None or peers.refresh == parents.refresh else peers
        if peers:
            peers.hold(self)

    @values.deleter
    def values(self) -> None:
        self.delValues()
        self.evaluation = None

    def _assign(self, values: Sequence[float]) -> None:
        self.setValues(values)
        self.evaluation = values if isinstance(values, Evaluation) else None

    def __getstate__(self) -> dict[str, Any]:
        _ = self.wvalues  # They may be held back.
        return {name: value for name, value in vars(self).items() if name != "_peers"}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # An evaluation never changes, so that clones can share its arrays.
        _ = self.wvalues  # They may be held back.
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        return twin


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
