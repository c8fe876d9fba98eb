"""What the toolboxes share whose objectives are a merit and then a size."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..data import TrainingSet, split

OBJECTIVES, WEIGHTS = ("merit", "size"), (1.0, -1.0)


def select_by_size(individuals: Sequence[Any], k: int) -> list[Any]:
    """Keep the best of each size, then the second best, and so on.

    Unlike a Pareto ranking, this keeps a large model while a smaller one is still ahead of it.
    """
    places: Counter[float] = Counter()
    ranked = []
    for individual in sorted(individuals, key=lambda each: each.fitness.wvalues, reverse=True):
        places[size := individual.fitness.wvalues[1]] += 1
        ranked.append((places[size], individual))
    return [individual for _, individual in sorted(ranked, key=lambda pair: pair[0])[:k]]


def best_by_size(individuals: Sequence[Any]) -> list[Any]:
    """Return the best of each size that beats all smaller ones, the smallest first."""
    front: list[Any] = []
    for individual in sorted(individuals, key=lambda each: each.fitness.wvalues, reverse=True):
        if not front or individual.fitness.values[1] < front[-1].fitness.values[1]:
            front.append(individual)
    return front[::-1]


def at_most(front: Sequence[Any], most: int, size: Callable[[Any], int] = len) -> Any:
    """Return a front's largest entry of at most this size, or else its first."""
    return front[sum(size(each) <= most for each in front[1:])]


def turns(training: TrainingSet, rng: np.random.Generator) -> np.ndarray:
    """Number the groups, or else the original rows, class by class in a random order."""
    units = training.originals
    if training.groups is not None:
        split(training.schema.classes[training.y], 0.5, groups=training.groups)  # Or refuse.
        units = training.groups[units]
    _, units = np.unique(units, return_inverse=True)
    rarest = np.full(units.max() + 1, len(training.schema.classes))
    np.minimum.at(rarest, units, np.argsort(training.schema.rarity)[training.y])
    return np.argsort(np.lexsort((rng.random(len(rarest)), rarest)))[units]
