"""The aliases that all our toolboxes share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from deap.base import Toolbox
from deap.tools import initRepeat

from ..base import Individual
from ..data import TrainingSet
from ..parallel import batch_map
from ..tools import rescored, selNSGA2, selRankTournament


def clone(individual: Any) -> Any:
    """Copy an individual whose genes are immutable, at a fraction of the cost of ``deepcopy``."""
    twin = list.__new__(type(individual))
    twin.extend(individual)
    twin.__dict__ = individual.__dict__.copy()
    twin.fitness = individual.fitness.__deepcopy__({})
    return twin


def data_inputs(training: TrainingSet) -> dict[str, Any]:
    """Return the entries of ``toolbox.inputs`` that stand for the user's data."""
    labels = training.schema.classes.tolist()
    return {
        "data": training.digest,
        "labels": (training.y, labels),
        "positive": labels[training.schema.positive],
        "groups": training.groups,
        "keep_copies": np.flatnonzero(training.is_copy),
    }


def new_toolbox(
    *,
    individual: Callable[[], Individual],
    evaluate: Callable[[Any], tuple[float, ...]],
    objective_names: Sequence[str],
    inputs: dict[str, Any],
    rescore: Callable[[Any], None] | None = None,
    weights: Sequence[float] | None = None,
) -> Toolbox:
    """Return a toolbox for flat genomes of JSON values, with NSGA-II selection.

    The caller adds ``mate``, ``mutate``, ``key``, ``combine`` and ``held_out``. `inputs` names
    everything that `evaluate` depends on; a checkpoint refuses to continue if one has changed.
    """
    toolbox = Toolbox()
    toolbox.objective_names = tuple(objective_names)
    toolbox.inputs = inputs
    toolbox.register("individual", individual)
    toolbox.register("population", initRepeat, list, toolbox.individual)
    toolbox.register("clone", clone)
    toolbox.register("map", batch_map)
    # Not by register, which adds a name: SCOOP keeps a quick named function on one worker.
    toolbox.evaluate = partial(evaluate)
    toolbox.register("select_parents", selRankTournament, tournsize=3)
    toolbox.register("select", selNSGA2 if rescore is None else rescored(selNSGA2, rescore))
    if rescore is not None:
        toolbox.register("rescore", rescore)
    toolbox.register("encode", list)
    toolbox.register("decode", Individual, n_objectives=len(objective_names), weights=weights)
    return toolbox
