"""Choosing parents and survivors, for any genome."""

import math
import random
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from typing import Any

import moocore
import numpy as np

from .._compiled import compiled

_HUGE = 1e300


def weighted_values(individuals: Sequence[Any]) -> np.ndarray:
    """Return individuals x objectives, all to be maximised."""
    weighted = [individual.fitness.wvalues for individual in individuals]
    widths = set(map(len, weighted))
    if 0 in widths:
        raise ValueError("an individual has no fitness yet; evaluate before selecting")
    if len(widths) > 1:
        raise ValueError("the individuals differ in their number of objectives")
    flat = [*chain.from_iterable(weighted)]
    values = np.fromiter(flat, float, len(flat)).reshape(len(weighted), *widths)
    if math.isnan(values.max(initial=0)):
        # DEAP's sorting would put such an individual in the first front.
        raise ValueError("an individual's fitness is NaN; objectives must be numbers")
    return values


def pareto_ranks(values: np.ndarray) -> np.ndarray:
    """Return each row's front, 0 for those that no other dominates when maximising."""
    if values.shape[1] == 1:
        return np.unique(-values[:, 0], return_inverse=True)[1]
    if not (np.abs(values) < _HUGE).all():  # moocore misranks these, or crashes. Order is enough.
        values = np.column_stack([np.unique(line, return_inverse=True)[1] for line in values.T])
    ranks = moocore.pareto_rank(-values)
    return ranks - ranks.min()


def crowding_distances(values: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Return each row's crowding distance within its front, as DEAP defines it.

    An infinite value counts as a huge one, where DEAP's arithmetic would give NaN.
    """
    distances, order = np.zeros(len(values)), np.arange(len(values))
    ranks = ranks.astype(np.int64)
    for objective in np.maximum(np.minimum(values, _HUGE), -_HUGE).T:
        order = order[np.lexsort((objective[order], ranks[order]))]
        _add_gaps(objective[order], ranks[order], order, values.shape[1], distances)
    return distances


@compiled
def _add_gaps(
    line: np.ndarray, ranks: np.ndarray, rows: np.ndarray, n_objectives: int, distances: np.ndarray
) -> None:
    """Add each row's gap between its neighbours, given one objective sorted within each front."""
    first = 0
    for last in range(len(line)):
        if last + 1 == len(line) or ranks[last + 1] != ranks[last]:
            span = (line[last] - line[first]) * n_objectives
            for at in range(first + 1, last if span > 0 else 0):
                distances[rows[at]] += (line[at + 1] - line[at - 1]) / span
            distances[rows[first]] = distances[rows[last]] = np.inf
            first = last + 1


def selNSGA2(individuals: Sequence[Any], k: int) -> list[Any]:
    """Keep the `k` best by Pareto front, cutting the last front by crowding distance.

    This is DEAP's operator of the same name in array code, and it refuses a NaN.

    Returns
    -------
    list
        The survivors, best first, each with ``fitness.crowding_dist`` set.

    Examples
    --------
    >>> from deap_imbalance import Individual
    >>> pool = [Individual([n]) for n in range(3)]
    >>> for individual, values in zip(pool, [(0, 0), (1, 2), (2, 1)]):
    ...     individual.fitness.values = values
    >>> selNSGA2(pool, 2)
    [[1], [2]]
    """
    if not individuals:
        return []
    values = weighted_values(individuals)
    ranks = pareto_ranks(values)
    distances = crowding_distances(values, ranks)
    for individual, distance in zip(individuals, distances.tolist(), strict=True):
        individual.fitness.crowding_dist = distance
    return [individuals[i] for i in np.lexsort((-distances, ranks))[:k].tolist()]


def selRankTournament(individuals: Sequence[Any], k: int, tournsize: int = 3) -> list[Any]:
    """Pick `k` parents, each from the best front among `tournsize` drawn at random.

    DEAP's ``selTournament`` would in effect compare the first objective alone.

    Examples
    --------
    >>> from deap_imbalance import Individual
    >>> worse, better = Individual([0]), Individual([1])
    >>> worse.fitness.values, better.fitness.values = (0, 0), (1, 1)
    >>> selRankTournament([worse, better], 2, tournsize=50)
    [[1], [1]]
    """
    ranks = pareto_ranks(weighted_values(individuals))
    drawn = np.array(random.choices(range(len(individuals)), k=k * tournsize), int)
    drawn = drawn.reshape(tournsize, k)
    return [individuals[i] for i in drawn[ranks[drawn].argmin(axis=0), np.arange(k)].tolist()]


def unique(
    individuals: Iterable[Any], key: Callable[[Any], Hashable], known: Iterable[Any] = ()
) -> list[Any]:
    """Drop the individuals that repeat an earlier one, or one that is `known`.

    Parameters
    ----------
    individuals : iterable
    key : callable
        Equal for two genomes that mean the same model, as ``toolbox.key`` is.
    known : iterable, optional

    Examples
    --------
    >>> unique([[1, 2], [2, 1], [3, 4], [5, 6]], frozenset, known=[[4, 3]])
    [[1, 2], [5, 6]]
    """
    return unseen(individuals, key, set(map(key, known)))


def unseen(
    individuals: Iterable[Any], key: Callable[[Any], Hashable], seen: set[Hashable]
) -> list[Any]:
    """Return the individuals whose keys are not in `seen`, adding their keys to it."""
    fresh = []
    for individual in individuals:
        if (identity := key(individual)) not in seen:
            seen.add(identity)
            fresh.append(individual)
    return fresh
