"""The states of the random generators that a user's own operators draw from."""

import random
from collections import Counter
from typing import Any

import numpy as np


class OwnGenerators:
    """Saves and restores some generators, given with the names of the variables that hold them."""

    def __init__(self, names: dict[Any, str]) -> None:
        self._generators = {}
        seen = Counter[str]()
        for generator, name in names.items():
            seen[name] += 1
            self._generators[f"{name} {seen[name]}"] = generator

    def states(self) -> dict[str, Any]:
        """Return each one's state."""
        return {name: _state(generator) for name, generator in self._generators.items()}

    def restore(self, states: dict[str, Any]) -> None:
        """Take back `states`, as they come out of JSON."""
        for name in states.keys() & self._generators.keys():
            _restore(self._generators[name], states[name])


def _state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return None if isinstance(generator, random.SystemRandom) else generator.getstate()


def _restore(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    elif state is not None:
        version, words, spare = state
        generator.setstate((version, tuple(words), spare))
