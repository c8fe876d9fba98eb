"""Drawing and varying genomes of hyperparameters."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from ...base import adopt
from ...spaces import Space
from ...tools import unique


def initLatinHypercube(container: Callable[[list[float]], Any], space: Space, n: int) -> list[Any]:
    """Return a list of `n` individuals that spread evenly along every gene.

    Parameters
    ----------
    container : callable
        Makes an individual from a list, as `Individual` and ``creator`` classes do.

    Examples
    --------
    >>> space = Space({"k": range(4)})
    >>> sorted(space.params(genome)["k"] for genome in initLatinHypercube(list, space, 4))
    [0, 1, 2, 3]
    """
    shape = n, len(space.dimensions)
    strata = np.random.random(shape).argsort(axis=0)
    positions = (strata + np.random.random(shape)) / n
    return [adopt(container(genes)) for genes in positions.tolist()]


def cxParameters(ind1: Any, ind2: Any, space: Space) -> tuple[Any, Any]:
    """Cross two genomes of a `deap_imbalance.spaces.Space` in place, and return both.

    An ordered gene that counts in both parents is blended half the time; otherwise it is
    exchanged or kept at random. One that counts in only one parent goes to both children, so
    that a child which takes over a sampler takes its tuned parameters too.

    Examples
    --------
    >>> children = cxParameters([0.1], [0.9], Space({"kind": ["a", "b"]}))
    >>> sorted(children)
    [[0.1], [0.9]]
    """
    first, second = set(space.active(ind1)), set(space.active(ind2))
    for gene in sorted(first | second):
        one, other = ind1[gene], ind2[gene]
        if gene not in first or gene not in second:
            ind1[gene] = ind2[gene] = one if gene in first else other
        elif space.dimensions[gene].ordered and random.random() < 0.5:
            step = random.uniform(-0.25, 1.25) * (other - one)
            ind1[gene], ind2[gene] = _clipped(one + step), _clipped(other - step)
        elif random.random() < 0.5:
            ind1[gene], ind2[gene] = other, one
    return ind1, ind2


def mutParameters(individual: Any, space: Space, sigma: float = 0.15) -> tuple[Any]:
    """Change two or three of the genes that count, in place, and return ``(individual,)``.

    An ordered gene takes a Gaussian step, or one time in ten is drawn afresh, as a choice is.
    The step's standard deviation is `sigma`, as a fraction of the gene's range.

    Examples
    --------
    >>> (genome,) = mutParameters([0.5], Space({"k": range(100)}))
    >>> genome != [0.5] and 0 <= genome[0] <= 1
    True
    """
    free = [gene for gene in space.active(individual) if space.dimensions[gene].size != 1]
    changed = [gene for gene in free if random.random() < 2.5 / max(len(free), 4)]
    for gene in changed or random.sample(free, min(len(free), 1)):
        if space.dimensions[gene].ordered and random.random() < 0.9:
            individual[gene] = _clipped(random.gauss(individual[gene], sigma))
        else:
            individual[gene] = random.random()
    return (individual,)


def screen_children(breed: Any, evaluated: Any, space: Space, population: Any) -> list[Any]:
    """Breed, and draw at random in place of repeats: the rest of a grid may be far from parents."""
    children = breed()
    new = unique(children, space.key, evaluated)
    if len(new) < len(children):
        new = unique(new + breed() + population(100), space.key, evaluated)
    return (new + children)[: len(children)]


def _clipped(position: float) -> float:
    """Stop at the ends, and not bounce off them: the best value often lies there."""
    return min(max(position, 0.0), 1.0)
