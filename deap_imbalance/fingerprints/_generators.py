"""Refusing a user's own random generator where it would tie a study's cells together."""

from typing import Any

from sklearn.base import clone

from ._reading import Reader

_CURE = "draw from the functions of random or numpy.random, which each run seeds and saves"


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
