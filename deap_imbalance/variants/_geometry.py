"""Objective space as the variants see it: costs on one scale, and directions through it."""

from functools import lru_cache
from itertools import count
from math import comb

import numpy as np
from deap.tools import uniform_reference_points


def scaled_costs(values: np.ndarray, among: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Turn maximised values into costs that run from 0 to 1 `among` some rows.

    So a count of rows weighs no more than an accuracy. An infinite value counts as one a whole
    range beyond the finite ones.
    """
    costs = -values
    for column in costs.T if np.isinf(costs).any() else ():
        finite = column[np.isfinite(column)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
        column.clip(low - (high - low or 1), high + (high - low or 1), out=column)
    costs -= costs[among].min(axis=0)
    spans = costs[among].max(axis=0)
    return costs / np.where(spans > 0, spans, 1)


@lru_cache(16)
def lattice(n_objectives: int, most: int) -> np.ndarray:
    """Return Das and Dennis's finest lattice of at most `most` directions, or else the axes."""
    if n_objectives == 1:
        return np.ones((1, 1))
    divisions = next(p for p in count(1) if comb(p + n_objectives, p + 1) > most)
    return uniform_reference_points(n_objectives, divisions)


def subproblems(n_objectives: int, size: int) -> np.ndarray:
    """Return exactly `size` directions. Some come twice if no lattice has that many."""
    directions = lattice(n_objectives, size)
    return directions[np.arange(size) * len(directions) // size]


def distances_to_lines(costs: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Return points x directions of squared distances to lines through the ideal point."""
    units = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    # Not by a matrix product, whose last bits depend on the processor.
    along = sum(np.outer(cost, unit) for cost, unit in zip(costs.T, units.T, strict=True))
    return np.square(costs).sum(axis=1, keepdims=True) - np.square(along)
