"""How the variants choose survivors.

None remembers anything between generations. A remembered ideal point would be stale as soon as
PFC is rescored, and without one a checkpoint's population is all that a run needs to resume.
"""

from collections.abc import Sequence
from typing import Any

import moocore
import numpy as np
from deap.tools import emo
from scipy.spatial.distance import cdist

from ..tools import pareto_ranks, weighted_values
from ._geometry import distances_to_lines, lattice, scaled_costs, subproblems


def _fronts(values: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of the fronts that fit within `k`, and those of the front that is cut."""
    ranks = pareto_ranks(values)
    cut = np.sort(ranks)[min(k, len(ranks)) - 1]
    return np.flatnonzero(ranks < cut), np.flatnonzero(ranks == cut)


def selReferencePoints(individuals: Sequence[Any], k: int) -> list[Any]:
    """Keep whole fronts, and from the last those nearest to the emptiest reference lines.

    DEAP's ``selNSGA3`` scales its objectives rightly only if their best values are 0, and sorts
    in Python. This gives its other steps such values.
    """
    values = weighted_values(individuals)
    kept, last = _fronts(values, k)
    costs = scaled_costs(values[np.concatenate([kept, last])])
    ideal, worst = np.zeros(costs.shape[1]), np.ones(costs.shape[1])
    intercepts = emo.find_intercepts(emo.find_extreme_points(costs, ideal), ideal, worst, worst)
    distances = distances_to_lines(costs / intercepts, lattice(costs.shape[1], k))
    niches, nearest, n = distances.argmin(axis=1), distances.min(axis=1), len(kept)
    counts = np.bincount(niches[:n], minlength=distances.shape[1])
    chosen = emo.niching(last, min(k - n, len(last)), niches[n:], nearest[n:], counts)
    return [individuals[row] for row in [*kept, *chosen]]


def selHypervolume(individuals: Sequence[Any], k: int) -> list[Any]:
    """Keep whole fronts, and from the last drop the least contributor, one at a time."""
    values = weighted_values(individuals)
    kept, last = _fronts(values, k)
    costs, alive = scaled_costs(values[last]), np.ones(len(last), dtype=bool)
    # As in the paper, a front of two objectives keeps its ends.
    reference = np.full(costs.shape[1], 1e9 if costs.shape[1] == 2 else 2.0)
    for _ in range(len(kept) + len(last) - k if costs.shape[1] > 1 else 0):
        (rows,) = alive.nonzero()
        alive[rows[moocore.hv_contributions(costs[rows], ref=reference).argmin()]] = False
    return [individuals[row] for row in [*kept, *last[alive]][:k]]


def strength_fitness(values: np.ndarray) -> np.ndarray:
    """Return SPEA2's fitness, to be minimised: below 1 exactly for those that none dominates."""
    no_worse = np.logical_and.reduce([column[:, None] >= column for column in values.T])
    dominates = no_worse & ~no_worse.T
    raw = np.einsum("i,ij->j", dominates.sum(axis=1), dominates)
    costs, kth = scaled_costs(values), min(int(len(values) ** 0.5), len(values) - 1)
    return raw + 1 / (np.partition(cdist(costs, costs), kth, axis=1)[:, kth] + 2)


def selStrength(individuals: Sequence[Any], k: int) -> list[Any]:
    """Keep the fittest by SPEA2, thinning a front that is too large where it is densest.

    DEAP's ``selSPEA2`` does this in Python loops, and on unscaled objectives.
    """
    values = weighted_values(individuals)
    front = np.flatnonzero(pareto_ranks(values) == 0)
    if len(front) <= k:
        return [individuals[row] for row in strength_fitness(values).argsort(kind="stable")[:k]]
    costs = scaled_costs(values[front])
    distances = cdist(costs, costs)
    np.fill_diagonal(distances, np.inf)
    nearest, alive = distances.min(axis=1), np.ones(len(front), dtype=bool)
    for _ in range(len(front) - k):
        (tied,) = (nearest == nearest.min()).nonzero()
        lines = np.sort(distances[tied], axis=1).tolist()  # The next nearest settle a tie.
        dropped = tied[lines.index(min(lines))]
        alive[dropped], nearest[dropped] = False, np.inf
        bereft = alive & (distances[dropped] == nearest)
        distances[:, dropped] = np.inf
        nearest[bereft] = distances[bereft].min(axis=1)
    return [individuals[row] for row in front[alive]]


def selSubproblems(individuals: Sequence[Any], k: int) -> list[Any]:
    """Give each of `k` subproblems an individual of its own, in the subproblems' order.

    A subproblem prefers a low Tchebycheff cost, and an individual the nearest direction. The
    match is stable: no two of them would both rather have each other.
    """
    values, k = weighted_values(individuals), min(k, len(individuals))
    costs = scaled_costs(values, among=np.concatenate(_fronts(values, k)))
    directions = subproblems(costs.shape[1], k)
    weights = 1 / np.maximum(directions, 1e-6)
    tchebycheff = np.maximum.reduce(list(map(np.outer, weights.T, costs.T)))
    by_sum = costs.sum(axis=1).argsort(kind="stable")  # Of equals, none that is dominated first.
    wishes = [iter(line) for line in by_sum[tchebycheff[:, by_sum].argsort(kind="stable")].tolist()]
    distance = distances_to_lines(costs, directions).item
    holders: dict[int, int] = {}
    unmatched = list(range(k))
    while unmatched:
        suitor = unmatched.pop()
        for row in wishes[suitor]:
            if row not in holders or distance(row, suitor) < distance(row, holders[row]):
                unmatched += [holders[row]] if row in holders else []
                holders[row] = suitor
                break
    return [individuals[row] for row in sorted(holders, key=holders.__getitem__)]
