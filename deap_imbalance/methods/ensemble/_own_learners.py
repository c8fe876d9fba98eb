"""The user's own classifiers as further kinds of member."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from ...models import as_learner
from ...spaces import Option, Space
from ._fold_models import fit_classifier
from ._recipes import LEARNERS, Learner


def own_learners(learners: Any, *, weighted: bool) -> dict[str, Learner]:
    """Read ``learners=``. With `weighted` rows, each must take a ``sample_weight``."""
    learners = [learners] if isinstance(learners, str) else learners
    if not isinstance(learners, Mapping | list | tuple):
        raise TypeError(f"learners must be a list or a dict of classifiers, not {learners!r}")
    own: dict[str, Learner] = {}
    entries = learners if isinstance(learners, Mapping) else dict(enumerate(learners, 1))
    for key, entry in entries.items():
        classifier, space = _classifier_and_space(entry)
        name = key if isinstance(key, str) else type(classifier).__name__
        if name in LEARNERS:
            raise ValueError(f"{name!r} is one of the built-in learners; give yours another name")
        if weighted and not has_fit_parameter(classifier, "sample_weight"):
            raise ValueError(f"the learner {name} takes no sample_weight, so it cannot follow it")
        settings = partial(_settings, space)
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


def _settings(space: Space, capacity: float, locality: float, width: int) -> dict[str, Any]:
    """Read the first two parameters from the genes, and draw the others with a gene as the seed."""
    genes = capacity, locality
    further = [
        np.random.default_rng([int(genes[n % 2] * 2**32), n]).random()
        for n in range(2, len(space.dimensions))
    ]
    return space.params([*genes, *further])
