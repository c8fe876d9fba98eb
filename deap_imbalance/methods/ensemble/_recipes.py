"""A recipe for one member, and the kinds of learner that it can name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from ._boosting import boost
from ._fold_models import Forest, Machine, Model, fit_linear


class Recipe(NamedTuple):
    """How to fit one member. `capacity` and `locality` run from 0 to 1."""

    learner: str
    view: str
    ratio: int  # Common rows in a sample for each rare one; on all rows, the most that they weigh.
    capacity: float  # How closely it fits its rows: C, or the size of a tree.
    locality: float  # How local it is: gamma, or how many features a split tries.
    seed: int
    features: tuple[int, ...]


@dataclass(frozen=True)
class Learner:
    """A kind of member."""

    fit: Callable[..., Model]  # Of rows, weights signed as their labels, and the settings.
    settings: Callable[[float, float, int], dict[str, Any]]  # Of capacity, locality and width.
    samples: bool = False  # Whether it sees an under-sample, and not all the rows.
    seeded: bool = True  # Whether `fit` takes a ``seed``.
    standing: float = 1.0  # Its member's weight, before the rows have spoken.


def _between(first: float, last: float, position: float) -> float:
    return first * (last / first) ** position


def _rbf(capacity: float, locality: float, width: int) -> dict[str, Any]:
    return {"C": _between(0.1, 100, capacity), "gamma": _between(0.02, 5, locality) / width}


def _laplace(capacity: float, locality: float, width: int) -> dict[str, Any]:
    return {"C": _between(0.2, 25, capacity), "gamma": _between(0.06, 3, locality) / width}


def _trees(capacity: float, locality: float, width: int) -> dict[str, Any]:
    return {
        "min_samples_split": round(_between(20, 3, capacity)),
        "max_features": max(1, round(_between(0.4, 2.5, locality) * width**0.5)),
    }


def _linear(capacity: float, locality: float, width: int) -> dict[str, Any]:
    return {"C": _between(0.3, 100, capacity) / width}


def _boosted(capacity: float, locality: float, width: int) -> dict[str, Any]:
    return {
        "num_leaves": round(_between(3, 32, capacity)),
        "lambda_l2": _between(30, 3, capacity),
        "feature_fraction": min(_between(0.8, 0.3, locality), 5 / width**0.5),
        "extra_trees": locality < 0.3,
    }


LEARNERS = {
    "rbf": Learner(partial(Machine.fitted, laplace=False), _rbf, samples=True, seeded=False),
    "laplace": Learner(partial(Machine.fitted, laplace=True), _laplace, samples=True, seeded=False),
    "trees": Learner(Forest.grown, _trees, samples=True),
    "linear": Learner(fit_linear, _linear, seeded=False),
    "boosted": Learner(boost, _boosted, standing=5.0),
}
