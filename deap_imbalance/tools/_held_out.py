"""Scoring each generation's front on rows that the run never sees."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from deap.base import Toolbox

WITHOUT_HELD_OUT = (
    "its fronts are not scored on the test rows; give its toolbox a 'held_out', or else "
    "'combine' and 'objective_names', each of which is registered or has None in 'objective_rows'"
)


class HeldOutScorer:
    """Scores fronts through a toolbox's ``held_out`` alias, each survivor only once."""

    def __init__(self, toolbox: Toolbox, rows: tuple[Any, Any]) -> None:
        if not isinstance(rows, tuple | list) or len(rows) != 2:
            raise ValueError("held_out must be a pair (X, y)")
        if not hasattr(toolbox, "held_out"):
            raise ValueError(
                "the toolbox has no 'held_out'; register a function that takes X and y, "
                "and returns an evaluate for those rows"
            )
        self._evaluate = toolbox.held_out(*rows)
        self._key = getattr(toolbox, "key", id)
        # Each individual is kept beside its values, lest another be given its id.
        self._known: dict[Hashable, tuple[Any, Any]] = {}

    def __call__(self, population: list[Any], on_front: np.ndarray) -> np.ndarray:
        """Return the front's individuals x objectives."""
        evaluate = self._evaluate
        # PFC is measured among all the survivors, as it is on the validation rows.
        among = getattr(evaluate, "among", None)
        scored = population if among else [population[n] for n in np.flatnonzero(on_front)]
        keys = list(map(self._key, scored))
        new = {key: each for key, each in zip(keys, scored, strict=True) if key not in self._known}
        if fresh := list(new.values()):
            values = evaluate.batch(fresh) if hasattr(evaluate, "batch") else map(evaluate, fresh)
            self._known |= zip(new, zip(fresh, values, strict=True), strict=True)
        self._known = {key: self._known[key] for key in keys}
        evaluations = [self._known[key][1] for key in keys]
        front = among(evaluations)[on_front] if among else np.array(evaluations, dtype=float)
        if front.shape[1:] != (count := len(population[0].fitness.weights),):
            raise ValueError(f"an evaluate from 'held_out' must return a tuple of {count} values")
        return front
