"""Objectives such as PFC, which an individual has only among others.

``evaluate`` sees one individual, so it returns `Unscored` in their place. A fitness that is given
one joins a `Cohort`, and looks its value up there when it is first read.
"""

import warnings
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NoReturn, Protocol, Self
from weakref import WeakValueDictionary

import numpy as np


class Measure(Protocol):
    """Scores some members among each other, from their outputs."""

    @property
    def identity(self) -> Hashable:
        """What its copies from workers have in common, and no other toolbox's measure has."""

    def __call__(self, evaluations: Sequence[Any]) -> np.ndarray:
        """Return members x objectives."""


def _still_unscored(operation: Callable[..., Any]) -> Any:
    def method(self: "Unscored", *other: Any) -> Any:
        result = operation(self, *other)
        return result if result is NotImplemented else Unscored(self.measure, result)

    return method


class Unscored(float):
    """Stands in for an objective of the pool, and knows how it is measured."""

    measure: Measure

    def __new__(cls, measure: Measure, value: float = 0.0) -> Self:
        self = super().__new__(cls, value)
        self.measure = measure
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Unscored, (self.measure, float(self))

    def __mul__(self, weight: float) -> NoReturn:
        # DEAP's fitness does this with what it is assigned, and would keep the 0 for good.
        raise ValueError(
            "PFC is not known until it is measured among a population, from outputs that a plain "
            "tuple or DEAP's own Fitness would drop. Assign what `evaluate` returns as it is, to a "
            'fitness made by: creator.create("Fitness", deap_imbalance.Fitness, weights=...)'
        )

    # A penalty or a weighted sum that is made from it is no better known.
    __add__, __radd__ = _still_unscored(float.__add__), _still_unscored(float.__radd__)
    __sub__, __rsub__ = _still_unscored(float.__sub__), _still_unscored(float.__rsub__)
    __rmul__, __truediv__ = _still_unscored(float.__rmul__), _still_unscored(float.__truediv__)
    __neg__ = _still_unscored(float.__neg__)


def measure_of(values: Sequence[float]) -> Measure | None:
    """Return what measures the values that are still unscored, if there are any."""
    for value in values:
        if isinstance(value, Unscored):
            return value.measure
    return None


class Cohort:
    """Individuals that are scored together: a population, or some offspring beside their parents.

    It takes members until the first of them is scored.
    """

    def __init__(self, measure: Measure, parents: "Cohort | None" = None) -> None:
        self.measure, self.parents = measure, parents
        self.members: dict[Any, Any] = {}  # Each one's evaluation.

    @property
    def is_open(self) -> bool:
        """Whether members may still come and go."""
        return "scores" not in vars(self)

    @cached_property
    def scores(self) -> dict[Any, list[float]]:
        """Each member's values of all the objectives."""
        if not self.members:
            return {}
        elders = [] if self.parents is None else list(self.parents.members.values())
        values = self.measure([*elders, *self.members.values()])
        return dict(zip(self.members, values[len(elders) :].tolist(), strict=True))


_latest: WeakValueDictionary[Hashable, Cohort] = WeakValueDictionary()


def open_cohort(measure: Measure, parents: Cohort | None) -> Cohort:
    """Return the cohort that a newly evaluated child of `parents`, or of nobody, belongs to."""
    if parents is not None and parents.measure.identity != measure.identity:
        parents = None  # Another toolbox scored them.
    if parents is not None and parents.parents is not None:
        warnings.warn(
            "these offspring come from individuals that the toolbox has not selected, so PFC is "
            "measured among an earlier population. Unless they are trials of a local search, "
            "select with `toolbox.select`, after `deap_imbalance.tools.guard_selection(toolbox)` "
            "if the toolbox is your own",
            RuntimeWarning,
            stacklevel=3,
        )
        parents = parents.parents
    family = measure.identity, id(parents)
    cohort = _latest.get(family)
    if cohort is None or not cohort.is_open:
        cohort = _latest[family] = Cohort(measure, parents)
    return cohort
