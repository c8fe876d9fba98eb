"""Refusing a user's own random generator, wherever its state would alter a result in silence."""

from typing import Any

from sklearn.base import clone

from ._describing import Describer
from ._reading import Reader

_CURE = "draw from the functions of random or numpy.random, which each run seeds and saves"


class GeneratorWatch:
    """Tells when a run draws from one of some generators, given with their names."""

    def __init__(self, generators: dict[Any, str]) -> None:
        self._names = generators
        self._states = {each: Describer().digest(each) for each in generators}

    def refuse_draws(self) -> None:
        """Raise an error if a generator's state has moved."""
        for generator, state in self._states.items():
            if Describer().digest(generator) != state:
                raise ValueError(
                    f"the run draws from the random generator in {self._names[generator]}, which "
                    f"a checkpoint cannot hold, so a resumed run would differ; {_CURE}"
                )


def refuse_shared_generators(user: str, code: Any) -> None:
    """Refuse a generator whose state would pass from one cell of a study to the next."""
    shared = _generators(code)
    if shared and hasattr(code, "fit"):  # Each cell has its own copy of an estimator's parameters.
        of_a_copy = _generators(clone(code, safe=False))
        shared = {each: name for each, name in shared.items() if each in of_a_copy}
    if names := ", ".join(shared.values()):
        raise ValueError(
            f"{user} reaches the random generator in {names}, which all cells would share, so "
            f"results would depend on their order; {_CURE}"
        )


def _generators(code: Any) -> dict[Any, str]:
    read = Reader()
    read(code)
    return read.generators
