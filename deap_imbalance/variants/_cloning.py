"""A quicker ``deepcopy`` for flat genomes, which is otherwise half of a cheap run."""

from array import array
from copy import deepcopy
from functools import lru_cache
from typing import Any

import numpy as np
from deap.base import Fitness

_IMMUTABLE = frozenset({bool, int, float, str, type(None), np.bool_, np.int64, np.float64})
_PLAIN_FITNESS = frozenset({"wvalues", "crowding_dist"})


def clone(individual: Any) -> Any:
    """Return what ``deepcopy`` would."""
    kind: Any = type(individual)
    container = _container(kind)
    if container is list and _IMMUTABLE.issuperset(map(type, individual)):
        twin: Any = list.__new__(kind)
        twin.extend(individual)
    elif container is array:
        twin = array.__new__(kind, individual.typecode, individual)
    elif container is np.ndarray and not individual.dtype.hasobject:
        twin = individual.copy()
    else:
        return deepcopy(individual)
    for name, value in individual.__dict__.items():
        twin.__dict__[name] = _fitness(value) if name == "fitness" else deepcopy(value)
    return twin


@lru_cache(16)
def _container(kind: type) -> type | None:
    """Return what holds a class's genes, unless it copies itself in its own way, as trees do."""
    copier = getattr(kind, "__deepcopy__", None)
    if getattr(copier, "__module__", None) not in (None, "deap.creator"):
        return None
    return next((each for each in (list, array, np.ndarray) if issubclass(kind, each)), None)


def _fitness(fitness: Any) -> Any:
    kind = type(fitness)
    if kind.__deepcopy__ is not Fitness.__deepcopy__ or not _PLAIN_FITNESS.issuperset(
        vars(fitness)
    ):
        return fitness.__deepcopy__({})
    twin = object.__new__(kind)  # Calling a class that `creator` made costs several times this.
    twin.wvalues = fitness.wvalues
    return twin
