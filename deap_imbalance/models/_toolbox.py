"""The aliases that all our toolboxes share."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
from deap.base import Toolbox
from deap.tools import initRepeat

from ..data import TrainingSet
from ..parallel import batch_map
from ..tools import guard_selection, rescored, selNSGA2, selRankTournament
from ._individuals import GuardingClone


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


def draw_of_each_class(y: np.ndarray, most: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Return at most so many rows of each class, shuffled."""
    return [rng.permutation(np.flatnonzero(y == code))[:most] for code in range(y.max() + 1)]


def new_toolbox(
    *,
    individual: Callable[[], Any],
    decode: Callable[[Any], Any],
    evaluate: Callable[[Any], tuple[float, ...]],
    key: Callable[[Any], Hashable],
    objective_rows: dict[str, str | None],
    inputs: dict[str, Any],
    loop_defaults: dict[str, Any],
    rescore: Callable[[Any], None] | None = None,
    select: Callable[..., list[Any]] = selNSGA2,
) -> Toolbox:
    """Return a toolbox for flat genomes of JSON values.

    The caller adds ``mate``, ``mutate``, ``combine`` and ``held_out``. `inputs` names everything
    that `evaluate` depends on; a checkpoint refuses to continue if one has changed.
    """
    toolbox = Toolbox()
    toolbox.objective_names, toolbox.objective_rows = tuple(objective_rows), objective_rows
    toolbox.inputs, toolbox.loop_defaults = inputs, loop_defaults
    toolbox.register("individual", individual)
    toolbox.register("population", initRepeat, list, toolbox.individual)
    toolbox.register("clone", GuardingClone(toolbox))
    toolbox.register("map", batch_map)
    # Not by register, which adds a name: SCOOP keeps a quick named function on one worker.
    toolbox.evaluate = partial(evaluate)
    toolbox.register("key", key)
    toolbox.register("select_parents", selRankTournament, tournsize=3)
    if rescore is not None:
        toolbox.register("rescore", rescore)
        select = rescored(select, toolbox.rescore)
    toolbox.register("select", select)
    guard_selection(toolbox)
    toolbox.register("encode", list)
    toolbox.register("decode", decode)
    return toolbox
