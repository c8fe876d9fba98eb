"""What the toolboxes share whose objectives are a merit and then a size."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from deap.base import Toolbox

from ._toolbox import new_toolbox

OBJECTIVES, WEIGHTS = ("merit", "size"), (1.0, -1.0)
MERIT = "Merit says how well a model tells the classes apart, up to 1"


def sized_toolbox(operators: Any, container: Callable[..., Any], **parts: Any) -> Toolbox:
    """Return a toolbox whose `operators` have ``individual``, ``mate`` and ``mutate``."""
    toolbox = new_toolbox(
        individual=partial(operators.individual, container),
        decode=container,
        key=tuple,
        select=select_by_size,
        objective_rows={"merit": "training rows", "size": None},
        **parts,
    )
    toolbox.register("mate", operators.mate)
    toolbox.register("mutate", operators.mutate)
    return toolbox


def select_by_size(individuals: Sequence[Any], k: int) -> list[Any]:
    """Keep the best of each size, then the second best, and so on.

    Unlike a Pareto ranking, this keeps a large model while a smaller one is still ahead of it.
    """
    places: Counter[float] = Counter()
    ranked = []
    for individual in sorted(individuals, key=lambda each: each.fitness.wvalues, reverse=True):
        places[size := individual.fitness.wvalues[1]] += 1
        ranked.append((places[size], individual))
    return [individual for _, individual in sorted(ranked, key=lambda pair: pair[0])[:k]]


def best_by_size(individuals: Sequence[Any]) -> list[Any]:
    """Return the best of each size that beats all smaller ones, the smallest first."""
    front: list[Any] = []
    for individual in sorted(individuals, key=lambda each: each.fitness.wvalues, reverse=True):
        if not front or individual.fitness.values[1] < front[-1].fitness.values[1]:
            front.append(individual)
    return front[::-1]


def at_most(front: Sequence[Any], most: int, size: Callable[[Any], int] = len) -> Any:
    """Return a front's largest entry of at most this size, or else its first."""
    return front[sum(size(each) <= most for each in front[1:])]
