"""How the variants choose parents. Neighbours in the returned list are mated."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..tools import crowding_distances, pareto_ranks, weighted_values


def selCrowdedTournament(individuals: Sequence[Any], k: int) -> list[Any]:
    """Hold binary tournaments on front and then crowding distance, each entering equally often."""
    values = weighted_values(individuals)
    ranks = pareto_ranks(values)
    return _tournaments(individuals, k, -crowding_distances(values, ranks), ranks)


def _tournaments(individuals: Sequence[Any], k: int, *keys: np.ndarray) -> list[Any]:
    """Pick the lower of two by the last key, then by the one before, and then at random."""
    size = len(individuals)
    places = np.lexsort((np.random.random(size), *keys)).argsort()
    rounds = [np.random.permutation(size) for _ in range(2 * k // size + 1)]
    one, other = np.concatenate(rounds)[: 2 * k].reshape(k, 2).T
    return [individuals[n] for n in np.where(places[one] < places[other], one, other).tolist()]


def selFresh(population: Callable[..., list[Any]], individuals: Sequence[Any], k: int) -> list[Any]:
    """Ignore the individuals, and draw new ones."""
    return population(n=k)


def unchanged(*individuals: Any) -> tuple[Any, ...]:
    """Stand in for a crossover or a mutation."""
    return individuals
