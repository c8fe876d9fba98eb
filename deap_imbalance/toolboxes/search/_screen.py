"""Choosing which children to cross-validate, by a model of the scores so far.

Breeding a child costs microseconds and evaluating it whole fits, so extra ones are bred and a
Gaussian process picks those that might extend the front the most.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...spaces import Space
from ...tools import pareto_ranks, unique, weighted_values

# More broods, or less optimism, and the search settles on the first good sampler that it meets.
_BROODS, _OPTIMISM = 3, 2
_LAST_DRAWS = 100
# The model's cost is cubic in the candidates that it learns from.
_MOST_REMEMBERED = 200
# The kernel's scales, in genes, and the noise in a standardised score.
_JOINT_SCALE, _SINGLE_SCALE, _CHOICE_GAP, _NOISE = 0.7, 0.3, 0.3, 0.05


def screen_children(
    breed: Callable[[], list[Any]],
    evaluated: Sequence[Any],
    space: Space,
    population: Callable[[int], list[Any]],
) -> list[Any]:
    """Return a brood's worth of the most promising, from several bred and one drawn at random."""
    broods = [breed() for _ in range(_BROODS)]
    wanted = len(broods[0])
    bred = [child for brood in broods for child in brood]
    children = unique(bred + population(wanted), space.key, evaluated)
    if len(children) < wanted:  # What is left of a small space may lie far from any parent.
        children = unique(children + population(_LAST_DRAWS), space.key, evaluated)
    if len(children) <= wanted:  # Filled with repeats, so that the loop tries again.
        return (children + broods[0])[:wanted]

    values = weighted_values(evaluated)
    remembered = np.argsort(pareto_ranks(values), kind="stable")[:_MOST_REMEMBERED]
    values = values[remembered]
    values = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)
    known = _coordinates([evaluated[n] for n in remembered], space)
    hopes = _upper_bounds(known, values, _coordinates(children, space), space)

    # How far each would stand out from every point so far, those chosen before it included.
    gains = (hopes[:, None] - values).max(axis=2).min(axis=1)
    chosen = []
    for _ in range(wanted):
        best = int(gains.round(6).argmax())  # Rounded, lest the last bits of BLAS break a tie.
        chosen.append(children[best])
        gains = np.minimum(gains, (hopes - hopes[best]).max(axis=1))
        gains[best] = -np.inf
    return chosen


def _coordinates(genomes: Sequence[Sequence[float]], space: Space) -> np.ndarray:
    """Return genomes x genes: a position if ordered, a slot if not, and NaN if inactive."""
    table = np.full((len(genomes), len(space.dimensions)), np.nan)
    for row, genome in zip(table, genomes, strict=True):
        for gene in space.active(genome):
            dimension = space.dimensions[gene]
            row[gene] = genome[gene] if dimension.ordered else dimension.level(genome[gene])
    return table


def _upper_bounds(
    known: np.ndarray, values: np.ndarray, new: np.ndarray, space: Space
) -> np.ndarray:
    """Return the predicted values of new points, plus `_OPTIMISM` standard deviations."""
    between = _similarity(known, new, space)
    among = _similarity(known, known, space) + _NOISE * np.eye(len(known))
    weights = np.linalg.solve(among, between)
    doubt = np.sqrt(np.maximum(1 - (weights * between).sum(axis=0), 0))
    return weights.T @ values + _OPTIMISM * doubt[:, None]


def _similarity(first: np.ndarray, second: np.ndarray, space: Space) -> np.ndarray:
    """Average a Matern kernel over the genes active in both with a sum of one-gene kernels.

    The sum carries a lesson such as "a large C is good" from one sampler to all the others.
    """
    squares, singles = np.zeros((2, len(first), len(second)))
    for gene, dimension in enumerate(space.dimensions):
        gaps = np.abs(first[:, gene, None] - second[:, gene])
        gaps = gaps if dimension.ordered else _CHOICE_GAP * np.sign(gaps)
        squares += np.nan_to_num(gaps**2)
        singles += np.nan_to_num(np.exp(-((gaps / _SINGLE_SCALE) ** 2)))
    distances = np.sqrt(3 * squares) / _JOINT_SCALE
    active = np.outer(np.isfinite(first).sum(axis=1), np.isfinite(second).sum(axis=1))
    return ((1 + distances) * np.exp(-distances) + singles / np.sqrt(active)) / 2
