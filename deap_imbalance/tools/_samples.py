"""The operators of balanced samples.

A genome is a list of row numbers, with one segment of the same size for each class, the rarest
first. With two classes the segments are the minority half and the majority half.
"""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..base import adopt


def initBalancedSample(
    container: Callable[[list[int]], Any], class_rows: Sequence[np.ndarray], size: int
) -> Any:
    """Draw `size` rows of each class, without replacement.

    Parameters
    ----------
    container : callable
        Makes an individual from a list, as `Individual` and ``creator`` classes do.
    class_rows : sequence of ndarray
        The row numbers of each class, the rarest first.
    size : int

    Examples
    --------
    >>> from deap_imbalance import Individual
    >>> sample = initBalancedSample(Individual, [np.arange(3), np.arange(3, 100)], 2)
    >>> [row < 3 for row in sample]
    [True, True, False, False]
    """
    drawn = [np.random.permutation(rows)[:size] for rows in class_rows]
    return adopt(container(np.concatenate(drawn).tolist()))


def cxClassSegments(ind1: Any, ind2: Any, n_classes: int = 2) -> tuple[Any, Any]:
    """Exchange whole class segments in place.

    With two classes, each child has one parent's minority half and the other's majority half.
    With more, a random choice of segments is exchanged: at least one, and never all.

    Examples
    --------
    >>> cxClassSegments([0, 1, 10, 11], [1, 2, 20, 21])
    ([0, 1, 20, 21], [1, 2, 10, 11])
    """
    size = len(ind1) // n_classes
    exchanged = random.randrange(1, 2 ** (n_classes - 1)) if n_classes > 2 else 1
    for number in range(1, n_classes):
        if exchanged >> (number - 1) & 1:
            segment = slice(number * size, (number + 1) * size)
            ind1[segment], ind2[segment] = ind2[segment], ind1[segment]
    return ind1, ind2


def mutBalancedSegment(individual: Any, class_rows: Sequence[np.ndarray]) -> tuple[Any]:
    """Replace a random stretch of the sample, in place, by other rows of the same classes.

    Where a class has too few rows outside the sample, as many are replaced as it has.

    Parameters
    ----------
    individual : individual
    class_rows : sequence of ndarray
        The row numbers of each class, in the order of the segments.

    Examples
    --------
    >>> (sample,) = mutBalancedSegment([0, 1, 10, 11], [np.arange(3), np.arange(3, 100)])
    >>> sample != [0, 1, 10, 11], [row < 3 for row in sample]
    (True, [True, True, False, False])
    """
    size = len(individual) // len(class_rows)
    start, stop = sorted(random.sample(range(len(individual) + 1), 2))
    for number, rows in enumerate(class_rows):
        first, last = max(start, number * size), min(stop, (number + 1) * size)
        if first < last:
            inside = individual[number * size : (number + 1) * size]
            taken = np.bincount(inside, minlength=rows.max() + 1)
            outside = np.random.permutation(rows[taken[rows] == 0])
            fresh = outside[: last - first].tolist()
            individual[first : first + len(fresh)] = fresh
    return (individual,)
