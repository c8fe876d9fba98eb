"""Selection within islands.

The population lists its islands one after another, so its order says who lives where. A child
learns its island from the ``island`` attribute that it is cloned with.
"""

import random
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from ..tools import pareto_ranks, weighted_values

Selector = Callable[[Sequence[Any], int], list[Any]]


def _places(size: int, n_islands: int) -> list[np.ndarray]:
    """Return each island's places in a population. There are fewer if one could hold no pair."""
    return np.array_split(np.arange(size), max(1, min(n_islands, size // 2)))


def _settled(population: Sequence[Any], n_islands: int) -> list[list[Any]]:
    """Cut a population into its islands, and tell each individual which is its own."""
    islands = [[population[n] for n in places] for places in _places(len(population), n_islands)]
    for number, island in enumerate(islands):
        for individual in island:
            individual.island = number
    return islands


def selIslandParents(
    select_parents: Selector, individuals: Sequence[Any], k: int, n_islands: int
) -> list[Any]:
    """Choose pairs of parents, each from one island, and as many from each.

    An odd `k` is rounded up, lest the last parent be given a mate from elsewhere.
    """
    islands = _settled(individuals, n_islands)
    turns = (random.randrange(len(islands)) + np.arange((k + 1) // 2)) % len(islands)
    pairs = np.bincount(turns, minlength=len(islands)).tolist()
    parents = [select_parents(each, 2 * n) for each, n in zip(islands, pairs, strict=True) if n]
    return list(chain(*parents))


def selIslandSurvivors(
    select: Selector, individuals: Sequence[Any], k: int, n_islands: int, migration_rate: float
) -> list[Any]:
    """Select within each island, and now and then move one of each front to the next island."""
    places = _places(min(k, len(individuals)), n_islands)
    pools: list[list[Any]] = [[] for _ in places]
    for number, individual in enumerate(individuals):
        pools[getattr(individual, "island", number) % len(pools)].append(individual)
    for pool, own in zip(pools, places, strict=True):
        while len(pool) < len(own):  # The population is still growing, or began elsewhere.
            pool.append(max(zip(pools, places, strict=True), key=_surplus)[0].pop())
    islands = [list(select(pool, len(own))) for pool, own in zip(pools, places, strict=True)]
    if random.random() < migration_rate:
        seats = [_on_front(island) for island in islands]
        migrants = [island[seat] for island, seat in zip(islands, seats, strict=True)]
        for number, (island, seat) in enumerate(zip(islands, seats, strict=True)):
            island[seat] = migrants[number - 1]
    return list(chain(*_settled(list(chain(*islands)), n_islands)))


def _surplus(island: tuple[list[Any], np.ndarray]) -> int:
    return len(island[0]) - len(island[1])


def _on_front(island: list[Any]) -> int:
    return random.choice(np.flatnonzero(pareto_ranks(weighted_values(island)) == 0).tolist())
