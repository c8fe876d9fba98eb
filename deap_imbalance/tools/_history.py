"""The record of a run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from deap.tools import Logbook
from numpy.typing import ArrayLike

from ..register import OBJECTIVES
from ._indicators import hypervolume, igd_plus, reference_point

_STORED = "evaluations", "values", "ranks", "held_out"


@dataclass(frozen=True, eq=False)
class Generation:
    """One generation's survivors, as numbers.

    Attributes
    ----------
    number : int
        0 for the random first generation.
    values : ndarray of shape (individuals, objectives)
        With PFC computed among these survivors.
    ranks : ndarray of shape (individuals,)
        0 on the Pareto front.
    evaluations : int
        How many individuals were evaluated for this generation.
    held_out : ndarray of shape (individuals on the front, objectives) or None
        The individuals of `front`, in its order, scored on the run's held-out rows.
    stats : dict or None
        What the run's ``stats`` compiled.

    Examples
    --------
    >>> Generation(0, np.array([[0.9, 0.2], [0.8, 0.1]]), np.array([0, 1]), 2).front
    array([[0.9, 0.2]])
    """

    number: int
    values: np.ndarray
    ranks: np.ndarray
    evaluations: int
    held_out: np.ndarray | None = None
    stats: dict[str, Any] | None = None

    @property
    def front(self) -> np.ndarray:
        """The values of the individuals that no other dominates."""
        return self.values[self.ranks == 0]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Generation)
            and (self.number, self.evaluations) == (other.number, other.evaluations)
            and np.array_equal(self.values, other.values)
        )


class History(list[Generation]):
    """A list with every `Generation` of a run. Identical runs compare equal.

    Parameters
    ----------
    generations : iterable of Generation
    objectives : sequence of str
    weights : sequence of float, optional
        DEAP's fitness weights, negative for an objective that is minimised. All 1 by default.
    rows : dict, optional
        What a plot calls the rows that each objective is measured on, or None if there are none.
        By default a registered metric has the "validation rows", and any other None.

    Examples
    --------
    >>> first = Generation(0, np.array([[0.9, 0.2], [0.8, 0.1]]), np.array([0, 1]), 2)
    >>> History([first], objectives=["balanced_accuracy", "pfc"]).to_frame()
       generation  individual  rank  balanced_accuracy  pfc
    0           0           0     0                0.9  0.2
    1           0           1     1                0.8  0.1
    """

    def __init__(
        self,
        generations: Iterable[Generation] = (),
        objectives: Sequence[str] = (),
        weights: Sequence[float] | None = None,
        *,
        rows: Mapping[str, str | None] | None = None,
    ) -> None:
        super().__init__(generations)
        self.objectives = tuple(objectives)
        self.weights = (1.0,) * len(self.objectives) if weights is None else tuple(weights)
        known = {name: OBJECTIVES.get(name) for name in self.objectives}
        self.rows = {name: metric and metric.usual_rows for name, metric in known.items()}
        self.rows |= rows or {}

    def to_dict(self) -> dict[str, Any]:
        """Return what checkpoints and studies store: plain data and arrays, less any stats."""
        generations = [{name: getattr(each, name) for name in _STORED} for each in self]
        axes = {"objectives": self.objectives, "weights": self.weights, "rows": self.rows}
        return axes | {"generations": generations}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Return the history that gave `to_dict`, even if its arrays have become lists."""
        history = cls((), stored["objectives"], stored["weights"], rows=stored["rows"])
        for number, each in enumerate(stored["generations"]):
            arrays = np.asarray(each["values"]), np.asarray(each["ranks"])
            held_out = None if each["held_out"] is None else np.asarray(each["held_out"], float)
            history.append(
                Generation(number, *arrays, each["evaluations"], held_out, each.get("stats"))
            )
        return history

    @property
    def selecting_rows(self) -> str:
        """What the rows that selected the fronts are called."""
        named = list(filter(None, self.rows.values()))
        return "validation rows" if "validation rows" in named or not named else named[0]

    def __repr__(self) -> str:
        return f"<History of {len(self)} generations on {', '.join(self.objectives)}>"

    @property
    def evaluations(self) -> np.ndarray:
        """How many evaluations had been spent by the end of each generation."""
        return np.cumsum([generation.evaluations for generation in self], dtype=int)

    def hypervolume(self, reference: ArrayLike | None = None, held_out: bool = False) -> np.ndarray:
        """Return the volume that each generation's front dominates; more is better.

        Parameters
        ----------
        reference : array-like of shape (objectives,), optional
            The worst corner, in the objectives' own units. By default this run's
            `reference_point`; runs that are compared need the same one.
        held_out : bool, default=False
            Use the fronts' values on the held-out rows. A generation without them has NaN.

        Returns
        -------
        ndarray of shape (generations,)

        Examples
        --------
        >>> first = Generation(0, np.array([[0.5, 1.0], [1.0, 3.0]]), np.array([0, 0]), 2)
        >>> History([first], ["recall", "size"], weights=[1, -1]).hypervolume([0, 4])
        array([2.])
        """
        corner = reference_point([self]) if reference is None else reference
        return self._measure(hypervolume, corner, 1, held_out)

    def igd_plus(self, reference: ArrayLike, held_out: bool = False) -> np.ndarray:
        """Return how far each generation's front falls short of another; less is better.

        Parameters
        ----------
        reference : array-like of shape (points, objectives)
            The true front, or the best known, in the objectives' own units.
        held_out : bool, default=False
            As in `hypervolume`.

        Returns
        -------
        ndarray of shape (generations,)

        Examples
        --------
        >>> first = Generation(0, np.array([[0.5, 1.0]]), np.array([0]), 1)
        >>> History([first], ["recall", "size"], weights=[1, -1]).igd_plus([[0.75, 2]])
        array([0.25])
        """
        return self._measure(igd_plus, reference, 2, held_out)

    def _measure(
        self, indicator: Callable[..., float], reference: ArrayLike, ndim: int, held_out: bool
    ) -> np.ndarray:
        signs, points = np.sign(self.weights), np.asarray(reference, dtype=float)
        fits = points.ndim == ndim and points.size and points.shape[-1] == len(signs)
        if not fits or not np.isfinite(points).all():
            raise ValueError(
                f"reference must be {'a point' if ndim == 1 else 'a list of points'} with a "
                f"finite number for each of {', '.join(self.objectives)}"
            )
        fronts = [each.held_out if held_out else each.front for each in self]
        if held_out and all(front is None for front in fronts):
            raise ValueError("the run scored no held-out rows; give it `held_out=`")
        return np.array(
            [np.nan if each is None else indicator(signs * each, signs * points) for each in fronts]
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each individual of each generation."""
        sizes = [len(generation.ranks) for generation in self]
        values = np.concatenate([generation.values for generation in self])
        return pd.DataFrame(
            {
                "generation": np.repeat([generation.number for generation in self], sizes),
                "individual": np.concatenate([np.arange(size) for size in sizes]),
                "rank": np.concatenate([generation.ranks for generation in self]),
                **dict(zip(self.objectives, values.T, strict=True)),
            }
        )

    def to_logbook(self) -> Logbook:
        """Return a DEAP logbook of the run's ``stats``.

        Without any, it has a chapter of minimum, mean and maximum for each objective.
        """
        logbook = Logbook()
        has_stats = any(generation.stats for generation in self)
        record: dict[str, Any] = dict.fromkeys(self.objectives)
        for generation in self:
            record = (
                (generation.stats or {})
                if has_stats
                else {
                    name: {"min": column.min(), "mean": column.mean(), "max": column.max()}
                    for name, column in zip(self.objectives, generation.values.T, strict=True)
                }
            )
            logbook.record(gen=generation.number, nevals=generation.evaluations, **record)
        logbook.header = ["gen", "nevals", *record]
        for name, chapter in logbook.chapters.items():
            chapter.header = list(record.get(name, ()))
        return logbook


@dataclass(eq=False)
class Evolution:
    """The state of a run: what `deap_imbalance.evolve` shows its callback and returns.

    Attributes
    ----------
    population : list
        The latest survivors, in the order of ``history[-1].values``.
    archive : list
        Every individual evaluated, in order, if the run keeps them. The PFC of one that has
        left the population is from its last pool; ``toolbox.rescore`` refreshes it.
    history : History
    stopped : str or None
        Why the run ended: ``"generations"``, ``"evaluations"``, ``"target"``, ``"time"``,
        ``"exhausted"`` or ``"callback"``. None until then.

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> evolution = evolve(toolboxes.balanced_samples(*data.load("spect")), ngen=2)
    >>> evolution.generation, evolution.stopped
    (2, 'generations')
    """

    population: list[Any] = field(default_factory=list, repr=False)
    archive: list[Any] = field(default_factory=list, repr=False)
    history: History = field(default_factory=History)
    stopped: str | None = None

    @property
    def generation(self) -> int:
        """The number of the latest generation."""
        return len(self.history) - 1

    @property
    def logbook(self) -> Logbook:
        """The history as DEAP's loops return it; see `History.to_logbook`."""
        return self.history.to_logbook()

    @property
    def front(self) -> list[Any]:
        """The survivors that no other dominates."""
        return [self.population[i] for i in np.flatnonzero(self.history[-1].ranks == 0)]
