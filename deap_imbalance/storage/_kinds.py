"""The kinds of part that a model file may hold. A file names a kind, and never a class."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from ..register import LEARNERS, METHODS

_Class = TypeVar("_Class", bound=type)

_CLASSES: dict[str, type] = {}
KINDS: dict[type, str] = {}
# A field that is declared as one of these must hold one. In JSON, 1 may stand for 1.0.
_ACCEPTED: dict[Any, Any] = {each: each for each in (int, bool, str, np.ndarray)}
_ACCEPTED[float] = int | float


def storable(kind: str) -> Callable[[_Class], _Class]:
    """Let a model file hold the objects of a dataclass, under a name that never changes.

    Its fields may hold numbers, text, arrays of numbers, lists, dicts and other storable objects.
    A model of encoded rows may also have ``check(n_features, n_classes)``, which is called when it
    is read, and ``held_rows``, the numbers of any training rows that it holds.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from deap_imbalance import data, learners, load_model
    >>> @storable("example stump")
    ... @dataclass
    ... class Stump:
    ...     cut: float
    ...     def predict_proba(self, Z):
    ...         return np.column_stack([Z[:, 0] <= self.cut, Z[:, 0] > self.cut]).astype(float)
    >>> schema = data.prepare([[1], [2], [8], [9]], ["low", "low", "top", "top"]).schema
    >>> path = getfixture("tmp_path") / "stump.npz"
    >>> learners.FittedModel(schema, Stump(0.0)).save(path)
    0
    >>> load_model(path).predict([[7]]).tolist()
    ['top']
    """

    def add(cls: _Class) -> _Class:
        if (owner := _CLASSES.get(kind, cls).__module__) != cls.__module__:
            raise ValueError(f"the kind {kind!r} is taken by {owner}; choose another name")
        _CLASSES[kind], KINDS[cls] = cls, kind
        return cls

    return add


def is_storable(part: Any) -> bool:
    """Tell whether a part's own class has a kind. A subclass may predict otherwise."""
    return type(part) in KINDS


def content_of(part: Any) -> dict[str, Any]:
    """Return what is stored of a part: its ``_to_data()``, or else its fields."""
    if hasattr(part, "_to_data"):
        return part._to_data()
    return {each.name: getattr(part, each.name) for each in fields(part)}


def class_of(kind: str) -> Any:
    """Return the class behind a kind, or None. A method's kinds begin with its name."""
    if kind not in _CLASSES and (method := METHODS.lookup(kind.partition(" ")[0])):
        _ = method.code  # Importing the method makes its kinds known.
    if kind not in _CLASSES:
        LEARNERS.lookup(kind)  # This imports the built-in learners, and then installed plug-ins.
    return _CLASSES.get(kind)


def built(cls: Any, content: dict[str, Any]) -> Any:
    """Return the part that `content_of` was given."""
    if hasattr(cls, "_from_data"):
        return cls._from_data(content)
    for each in fields(cls):
        if not isinstance(content[each.name], _ACCEPTED.get(each.type, object)):
            raise ValueError(f"{each.name} is no {each.type.__name__}")  # type: ignore[union-attr]
    return cls(**content)
