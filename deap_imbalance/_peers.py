"""PFC for loops that read a new fitness before they select, as DEAP's do for a hall of fame."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

import numpy as np

Refresh = Callable[[Sequence[Any], Sequence[np.ndarray]], None]
"""Scores some fitnesses, given the outputs of a pool that ends with their own."""

_by_name: WeakValueDictionary[str, "Peers"] = WeakValueDictionary()


class Peers:
    """A population's outputs, and its offspring's fitnesses that wait to be scored among both."""

    def __init__(self, refresh: Refresh | None, outputs: Sequence[np.ndarray] = ()) -> None:
        self.refresh, self.outputs = refresh, outputs
        self._waiting: dict[int, Any] = {}
        self._name = ""

    def __reduce__(self) -> tuple[Any, ...]:
        return first_peers, (None, self._name)

    def hold(self, fitness: Any) -> None:
        """Keep a fitness's values back until one of those that wait is read."""
        self._waiting[id(fitness)] = fitness, vars(fitness).pop("wvalues")
        fitness._peers = self

    def release(self) -> None:
        """Score all that wait."""
        waiting, self._waiting, fitnesses = self._waiting, {}, []
        for fitness, wvalues in waiting.values():
            if fitness._peers is self and "wvalues" not in vars(fitness):  # Or it has moved on.
                fitness.wvalues = wvalues
                fitnesses.append(fitness)
        outputs = [*self.outputs, *(fitness.evaluation.outputs for fitness in fitnesses)]
        if self.refresh and fitnesses:
            self.refresh(fitnesses, outputs)
        inherited = self if self.outputs else Peers(self.refresh, outputs)
        for fitness in fitnesses:
            fitness._peers = inherited


def first_peers(refresh: Refresh | None, name: str = "") -> Peers:
    """Return the peers of those without parents. They are found again after a pickling."""
    if (peers := _by_name.get(name)) is None:
        peers = Peers(refresh)
        peers._name = name or uuid4().hex
        _by_name[peers._name] = peers
    return peers
