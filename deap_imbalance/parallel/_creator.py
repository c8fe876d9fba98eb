"""Taking the classes of DEAP's ``creator`` to workers, which may never run the code that made them.

DEAP's own pickle makes a new class at every load, so ``isinstance`` would fail on a worker.
"""

import pickle
from contextlib import suppress
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary, WeakValueDictionary

from deap import creator

# A class has one token in every process.
_tokens: WeakKeyDictionary[type, str] = WeakKeyDictionary()
_classes: WeakValueDictionary[str, type] = WeakValueDictionary()


def created_classes() -> dict[str, type]:
    """Return the classes that ``creator`` holds now, by name."""
    held = vars(creator).items()
    return {name: each for name, each in held if isinstance(each, creator.MetaCreator)}


def reduce_class(kind: Any) -> tuple[Any, ...]:
    """Tell pickle how to rebuild a class, with any attribute that was set after its creation."""
    token = _tokens.setdefault(kind, uuid4().hex)
    _classes[token] = kind
    _, _, given = kind.reduce_args
    later = {
        name: value
        for name, value in vars(kind).items()
        if not name.startswith("__") and name != "reduce_args" and value is not given.get(name, ...)
    }
    return _rebuilt, (token, *kind.reduce_args), (None, later)


def _rebuilt(token: str, name: str, base: type, attributes: dict[str, Any]) -> type:
    kind = _classes.setdefault(token, creator.MetaCreator(name, base, attributes))
    _tokens[kind] = token
    return kind


def install_classes(pickles: dict[str, bytes]) -> None:
    """Put the calling process's classes in this worker's ``creator``."""
    for name, pickled in pickles.items():
        with suppress(ImportError, AttributeError):  # It may be one that the task never needs.
            setattr(creator, name, pickle.loads(pickled))
