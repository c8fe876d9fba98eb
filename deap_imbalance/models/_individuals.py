"""Making and copying individuals, ours or of a user's own class."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from deap.base import Fitness, Toolbox

from ..base import Individual, adopt
from ..tools import guard_selection

Container = Callable[..., Any]


def individual_maker(container: Container | None, weights: Sequence[float]) -> Container:
    """Return what makes an individual from its genes, once a user's `container` is checked."""
    if container is None:
        return partial(Individual, n_objectives=len(weights), weights=weights)
    trial: Any = container([]) if callable(container) else None
    fitness = getattr(trial, "fitness", None)
    if not isinstance(trial, list) or not isinstance(fitness, Fitness):
        raise TypeError(
            "container must make a list with a fitness, as "
            f'creator.create("Individual", list, fitness=...) does; not {container!r}'
        )
    if not np.array_equal(np.sign(fitness.weights), weights):
        raise ValueError(
            f"the container's fitness has weights={fitness.weights}, and these objectives need "
            f"weights={tuple(weights)}, or others with the same signs"
        )
    return partial(_adopted, container)


def _adopted(container: Container, genes: Iterable[Any] = ()) -> Any:
    return adopt(container(list(genes)))


def clone(individual: Any) -> Any:
    """Copy an individual whose genes are immutable, at a fraction of the cost of ``deepcopy``."""
    twin = list.__new__(type(individual))
    twin.extend(individual)
    attributes = individual.__dict__
    if len(attributes) > 1:  # Beside the fitness, the user's own, such as a strategy.
        twin.__dict__ = deepcopy(attributes)
    else:
        twin.fitness = individual.fitness.__deepcopy__({})
    return twin


class GuardingClone:
    """`clone`, which also guards whatever selector the toolbox has by then.

    A stock toolbox does not tell when a user registers another, but every loop clones before it
    selects survivors.
    """

    __slots__ = ("_toolbox",)  # ``register`` would copy a dict of attributes.

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = weakref.ref(toolbox)  # A cycle would keep its table in memory.

    def __call__(self, individual: Any) -> Any:
        """Return a copy."""
        if (toolbox := self._toolbox()) is not None:
            guard_selection(toolbox)
        return clone(individual)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (clone,)
