"""A recipe for one member, and the kinds of learner that it can name: ours, and a user's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from ...models import as_learner
from ...spaces import Option, Space
from ._boosting import boost
from ._fold_models import Forest, Machine, Model, fit_classifier, fit_linear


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
    "rbf": Learner(partial(Machine, laplace=False), _rbf, samples=True, seeded=False),
    "laplace": Learner(partial(Machine, laplace=True), _laplace, samples=True, seeded=False),
    "trees": Learner(Forest.grown, _trees, samples=True),
    "linear": Learner(fit_linear, _linear, seeded=False),
    "boosted": Learner(boost, _boosted, standing=5.0),
}


def own_learners(learners: Any, *, weighted: bool) -> dict[str, Learner]:
    """Read ``learners=``. With `weighted` rows, each must take a ``sample_weight``."""
    learners = [learners] if isinstance(learners, str) else learners
    if not isinstance(learners, Mapping | list | tuple | None):
        raise TypeError(f"learners must be a list or a dict of classifiers, not {learners!r}")
    own: dict[str, Learner] = {}
    entries = learners if isinstance(learners, Mapping) else dict(enumerate(learners or (), 1))
    for key, entry in entries.items():
        classifier, space = _classifier_and_space(entry)
        name = key if isinstance(key, str) else type(classifier).__name__
        if name in LEARNERS:
            raise ValueError(f"{name!r} is one of the built-in learners; give yours another name")
        if weighted and not has_fit_parameter(classifier, "sample_weight"):
            raise ValueError(f"the learner {name} takes no sample_weight, so it cannot follow it")
        settings = partial(_own_settings, space)
        clone(classifier).set_params(**clone(settings(0.5, 0.5, 1), safe=False))  # Fails early.
        own[f"{name} {key}" if name in own else name] = Learner(
            partial(fit_classifier, classifier), settings
        )
    return own


def _classifier_and_space(entry: Any) -> tuple[Any, Space]:
    classifier, space = entry, None
    if isinstance(entry, Option):
        classifier, space = entry.value, entry.space
    elif isinstance(entry, tuple | list) and len(entry) == 2:
        classifier, space = entry
    classifier = as_learner(classifier)
    is_estimator = hasattr(classifier, "__sklearn_tags__") and not isinstance(classifier, type)
    if not (is_estimator and is_classifier(classifier)):
        raise TypeError(
            f"each of learners is a classifier, or a pair of one and its space; not {entry!r}"
        )
    return classifier, space if isinstance(space, Space) else Space(space or {})


def _own_settings(space: Space, capacity: float, locality: float, width: int) -> dict[str, Any]:
    """Read the first two parameters from the genes, and draw the others with a gene as the seed."""
    genes = capacity, locality
    further = [
        np.random.default_rng([int(genes[n % 2] * 2**32), n]).random()
        for n in range(2, len(space.dimensions))
    ]
    return space.params([*genes, *further])
