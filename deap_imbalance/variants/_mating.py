"""How the variants choose parents. Neighbours in the returned list are mated."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ..tools import crowding_distances, pareto_ranks, weighted_values
from ._geometry import subproblems
from ._survival import strength_fitness


def selCrowdedTournament(individuals: Sequence[Any], k: int) -> list[Any]:
    """Hold binary tournaments on the front, and then on crowding distance."""
    return _tournaments(individuals, k, _crowded_places(individuals))


def selFrontTournament(individuals: Sequence[Any], k: int) -> list[Any]:
    """Hold binary tournaments on the front alone."""
    return _tournaments(individuals, k, pareto_ranks(weighted_values(individuals)))


def selStrengthTournament(individuals: Sequence[Any], k: int) -> list[Any]:
    """Hold binary tournaments on SPEA2's fitness."""
    return _tournaments(individuals, k, strength_fitness(weighted_values(individuals)))


def _crowded_places(individuals: Sequence[Any]) -> np.ndarray:
    """Return each one's place by front, then by crowding distance, and then at random."""
    values = weighted_values(individuals)
    ranks = pareto_ranks(values)
    keys = np.random.random(len(ranks)), -crowding_distances(values, ranks), ranks
    return np.lexsort(keys).argsort()


def _tournaments(individuals: Sequence[Any], k: int, places: np.ndarray) -> list[Any]:
    """Pick the lower placed of two, `k` times. Each individual enters equally often."""
    rounds = [np.random.permutation(len(places)) for _ in range(2 * k // len(places) + 1)]
    one, other = np.concatenate(rounds)[: 2 * k].reshape(k, 2).T
    return [individuals[n] for n in np.where(places[one] <= places[other], one, other).tolist()]


def selNeighbors(
    individuals: Sequence[Any], k: int, neighborhood: float, local_rate: float
) -> list[Any]:
    """Choose a pair for one subproblem after another, among its neighbours or else among all.

    Each parent wins a binary tournament as in NSGA-II. That makes up for the pressure lost where
    a good child cannot take over several subproblems, and keeps the ends of the front.
    """
    places, size, pairs = _crowded_places(individuals), len(individuals), (k + 1) // 2
    turns = np.resize(np.random.permutation(size), pairs)
    n_neighbors = min(size, max(2, round(neighborhood * size)))
    reach = np.where(np.random.random(pairs) < local_rate, n_neighbors, size)
    drawn = np.random.randint(reach, size=(2, 2, pairs))
    one, other = _nearest_subproblems(len(individuals[0].fitness.weights), size)[turns, drawn]
    winners: Any = np.where(places[one] <= places[other], one, other)
    return [individuals[n] for n in winners.T.ravel()[:k].tolist()]


@lru_cache(4)
def _nearest_subproblems(n_objectives: int, size: int) -> np.ndarray:
    """Return, for each subproblem, all of them from the nearest, which is itself."""
    directions, places = subproblems(n_objectives, size), np.arange(size)
    return np.lexsort((abs(places[:, None] - places), cdist(directions, directions).round(9)))


def selFresh(population: Callable[..., list[Any]], individuals: Sequence[Any], k: int) -> list[Any]:
    """Ignore the individuals, and draw new ones."""
    return population(n=k)


def unchanged(*individuals: Any) -> tuple[Any, ...]:
    """Stand in for a crossover or a mutation."""
    return individuals
