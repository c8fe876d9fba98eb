"""From members' answers to objective values, including those that depend on the pool."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter, is_
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._cohorts import Unscored, measure_of
from ..base import Evaluation, Fitness, adopt, score_together
from ..metrics import Objective, as_objective, class_masks, count_confusions, pfc, pfc_within

_stamp = attrgetter("fitness.wvalues")
_measures_made: Counter[int] = Counter()


def evaluation_of(individual: Any) -> Evaluation | None:
    """Return the evaluation behind an individual's fitness, if it is still known."""
    return getattr(individual.fitness, "evaluation", None)


def assign(individual: Any, values: Sequence[float]) -> None:
    """Set a fitness that the caller will rescore, keeping the evaluation on any kind of fitness."""
    fitness = adopt(individual).fitness if isinstance(values, Evaluation) else individual.fitness
    if getattr(type(fitness), "values", None) is Fitness.values:
        fitness._assign(values)
    else:
        fitness.values = values


def rescore_of(toolbox: Any) -> Callable[[Sequence[Any]], None]:
    """Return a toolbox's ``rescore``, or else one that asks the evaluations how to measure them."""
    return getattr(toolbox, "rescore", _rescore_unaided)


def _rescore_unaided(pool: Sequence[Any]) -> None:
    for evaluation in map(evaluation_of, pool):
        if evaluation is None or evaluation.outputs is None:
            continue
        if measure := measure_of(evaluation):
            fitnesses = [individual.fitness for individual in pool if evaluation_of(individual)]
            return score_together(fitnesses, measure)


def _next_identity(labels: np.ndarray) -> tuple[int, int]:
    """Number the measures of one table: a script that every worker runs numbers them alike."""
    table = zlib.crc32(labels.data)
    _measures_made[table] += 1
    return table, _measures_made[table]


@dataclass(frozen=True, eq=False)
class PoolMeasure:
    """The objectives of the pool. It is small, since it comes back from a worker with each task."""

    pooled: list[tuple[int, Objective]]
    labels: np.ndarray
    masks: np.ndarray
    identity: tuple[int, int]

    def __call__(self, evaluations: Sequence[Evaluation]) -> np.ndarray:
        """Return members x objectives, with those of the pool measured among these members."""
        values = np.fromiter(chain(*evaluations), float).reshape(len(evaluations), -1)
        outputs = [evaluation.outputs for evaluation in evaluations]
        for position, metric in self.pooled:
            values[:, position] = self._of(metric, outputs)
        return values

    def _of(self, metric: Objective, outputs: Sequence[Any]) -> np.ndarray:
        first = np.asarray(outputs[0])
        if metric.function is pfc and (first.dtype, first.shape) == (bool, self.labels.shape):
            return pfc_within(outputs, self.masks)
        values = metric.function(np.array(outputs), self.labels.astype(np.int64))
        return np.asarray(values, dtype=float)


class Objectives:
    """Some objectives on one table: the arithmetic behind ``evaluate`` and ``rescore``.

    Parameters
    ----------
    objectives : sequence of str, Objective or function
        The names are those in `deap_imbalance.metrics.METRICS`.
    y : array-like of int
        The class codes, from 0, of the rows that members answer on.
    positive : int, default=1
        The code of the rare class.
    n_classes : int, optional
        Needed only if `y` may lack the last class.

    Attributes
    ----------
    names : tuple of str
    weights : tuple of float
        For an `Individual`: 1 for an objective that is maximised, and -1 for one that is not.
    pooled : list of (position, Objective)
        Those that depend on the pool.
    needs_scores : bool
        Whether `evaluate` must be given `probabilities`.

    Examples
    --------
    >>> from deap_imbalance import Individual
    >>> objectives = Objectives(["balanced_accuracy", "pfc"], y=[0, 0, 1, 1])
    >>> pool = [Individual(), Individual()]
    >>> for member, evaluation in zip(pool, objectives.evaluate([[0, 0, 1, 1], [1, 0, 1, 1]])):
    ...     member.fitness.values = evaluation
    >>> objectives.rescore(pool)
    >>> [member.fitness.values for member in pool]
    [(1.0, 0.5), (0.75, 0.5)]
    """

    def __init__(
        self,
        objectives: Sequence[str | Objective],
        y: ArrayLike,
        *,
        positive: int = 1,
        n_classes: int = 2,
    ) -> None:
        is_one = isinstance(objectives, str | Objective) or callable(objectives)
        self._metrics = [as_objective(each) for each in ([objectives] if is_one else objectives)]
        self.names = tuple(metric.name for metric in self._metrics)
        if not self.names or len(set(self.names)) < len(self.names):
            raise ValueError(f"objectives must be one or more different names, not {self.names}")
        self.weights = tuple(1.0 if metric.maximize else -1.0 for metric in self._metrics)
        self.needs_scores = any(m.uses == "scores" for m in self._metrics)
        self._y, self._positive = np.array(y, dtype=np.int64), positive
        self._n_classes = max(n_classes, int(self._y.max()) + 1)
        self.pooled = [
            (position, metric)
            for position, metric in enumerate(self._metrics)
            if metric.uses == "failures"
        ]
        labels = self._recoded(self._y).astype(np.min_scalar_type(self._n_classes))
        self._masks = class_masks(labels)  # Also here, since checkpoints' fingerprints cover it.
        identity = _next_identity(labels) if self.pooled else (0, 0)
        self._measure = PoolMeasure(self.pooled, labels, self._masks, identity)
        self._last_rescored: list[tuple[float, ...]] = []

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last_rescored": []}

    @property
    def rows(self) -> dict[str, str | None]:
        """For ``toolbox.objective_rows``: what plots call the rows that each is measured on."""
        return {metric.name: metric.usual_rows for metric in self._metrics}

    def evaluate(
        self,
        predicted: ArrayLike,
        probabilities: ArrayLike | None = None,
        validation: ArrayLike | None = None,
        *,
        genomes: Sequence[Any] | None = None,
    ) -> list[Evaluation]:
        """Score members by their answers. An objective of the pool is 0 until it is assigned.

        Parameters
        ----------
        predicted : array-like of shape (members, rows)
            Class codes.
        probabilities : array-like of shape (members, rows, classes), optional
            As from ``predict_proba``.
        validation : array-like of bool, of shape (members, rows) or (rows,), optional
            The rows that each member is scored on; all by default. PFC uses every row.
        genomes : sequence of individuals, optional
            The members, for objectives that use the genome. One with a fitness of DEAP's own
            is also made ready to keep its evaluation.

        Returns
        -------
        list of Evaluation
            Their outputs are the members' failures.
        """
        codes = np.asarray(predicted)
        fits = codes.ndim == 2 and codes.shape[1] == len(self._y) and codes.dtype.kind in "biu"
        if not fits or not 0 <= codes.min() <= codes.max() < self._n_classes:
            raise ValueError(f"predicted must be members x {len(self._y)} rows of class codes")
        if self.needs_scores and probabilities is None:
            raise ValueError(f"the objectives {self.names} need the members' scores")
        codes = np.ascontiguousarray(codes, dtype=np.min_scalar_type(self._n_classes))
        counted = np.ascontiguousarray(True if validation is None else validation, dtype=bool)
        if counted.shape != codes.shape:
            counted = np.broadcast_to(counted, codes.shape).copy()
        confusions = np.zeros((len(codes), self._n_classes, self._n_classes), dtype=np.int64)
        if any(metric.uses == "confusions" for metric in self._metrics):
            count_confusions(self._y, codes, counted, confusions)

        values = np.zeros((len(self._metrics), len(codes)))
        for line, metric in zip(values, self._metrics, strict=True):
            if metric.uses == "confusions":
                line[:] = metric.function(confusions, self._positive)
            elif metric.uses == "labels":
                line[:] = [
                    metric.function(self._recoded(self._y[rows]), self._recoded(answers[rows]))
                    for answers, rows in zip(codes, counted, strict=True)
                ]
            elif metric.uses == "scores":
                line[:] = [
                    self._from_scores(metric, self._y[rows], answers[rows])
                    for answers, rows in zip(np.asarray(probabilities), counted, strict=True)
                ]
            elif metric.uses == "genome":
                if genomes is None:
                    raise ValueError(f"the objective {metric.name!r} needs the members' genomes")
                line[:] = [metric.function(genome) for genome in genomes]
        if (undefined := np.isnan(values)).any():
            name = self.names[undefined.any(axis=1).argmax()]
            raise ValueError(f"the objective {name!r} gave NaN")
        truth = self._y.astype(codes.dtype)
        for genome in () if genomes is None else genomes:
            adopt(genome)
        return list(map(self.evaluation, values.T.tolist(), (row != truth for row in codes)))

    def evaluation(
        self, values: Sequence[float], failures: np.ndarray | None, details: Any = None
    ) -> Evaluation:
        """Return one member's `Evaluation`, with the objectives of the pool marked as unscored."""
        marked = list(values)
        for position, _ in self.pooled:
            marked[position] = Unscored(self._measure, marked[position])
        return Evaluation(marked, failures, details, self.names)

    def rescore(self, pool: Sequence[Any], evaluate: Callable[[Any], Any] | None = None) -> None:
        """Refresh the objectives that depend on the pool, from the members' stored failures.

        A member without outputs keeps its values: a candidate that raised, or one that your own
        ``evaluate`` gave a plain tuple.

        Parameters
        ----------
        pool : list of individuals
        evaluate : callable, optional
            For the members that have no fitness yet.
        """
        as_many = len(pool) == len(self._last_rescored)
        if not self.pooled or (as_many and all(map(is_, map(_stamp, pool), self._last_rescored))):
            return
        fitnesses = []
        for individual in pool:
            fitness = individual.fitness
            if evaluation_of(individual) is not None:
                fitnesses.append(fitness)
            elif evaluate is not None and not fitness.valid:
                assign(individual, evaluate(individual))
                fitnesses.append(fitness)
        if not fitnesses:
            self._refuse_zeros(pool)
        score_together(fitnesses, self._measure)
        self._last_rescored = list(map(_stamp, pool))

    def among(self, evaluations: Sequence[Evaluation]) -> np.ndarray:
        """Return members x objectives, with those of the pool measured among these members."""
        return self._measure(evaluations)

    def _refuse_zeros(self, pool: Sequence[Any]) -> None:
        """Tell plain tuples that wait for a value from those with objectives of their own."""
        distinct = {individual.fitness.values for individual in pool}
        if len(distinct) < 2:  # As under a penalty.
            return
        for position, metric in self.pooled:
            if all(values[position : position + 1] == (0,) for values in distinct):
                raise ValueError(
                    f"{metric.name!r} is 0 for every member, and rescoring needs their outputs: "
                    "evaluate must return an Evaluation"
                )

    def _recoded(self, codes: np.ndarray) -> np.ndarray:
        return (codes == self._positive if self._n_classes == 2 else codes).astype(np.int64)

    def _from_scores(self, metric: Objective, y: np.ndarray, probabilities: np.ndarray) -> float:
        scored = [self._positive] if self._n_classes == 2 else np.unique(y).tolist()
        return sum(metric.function(y == code, probabilities[:, code]) for code in scored) / len(
            scored
        )
