"""Taking the classes of DEAP's ``creator`` to workers, which may never run the code that made them.

DEAP's own pickle makes a new class at every load, so ``isinstance`` would fail on a worker.
"""

import pickle
import sys
from importlib import import_module
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary, WeakValueDictionary

_CREATOR = "deap.creator"  # Imported only when needed, since it imports NumPy.
# A class has one token in every process.
_tokens: WeakKeyDictionary[type, str] = WeakKeyDictionary()
_classes: WeakValueDictionary[str, type] = WeakValueDictionary()


def is_created(thing: object) -> bool:
    """Tell a class that ``creator`` made."""
    return _CREATOR in sys.modules and isinstance(thing, sys.modules[_CREATOR].MetaCreator)


def created_classes() -> dict[str, type]:
    """Return the classes that ``creator`` holds now, by name."""
    held = vars(sys.modules[_CREATOR]) if _CREATOR in sys.modules else {}
    return {name: each for name, each in held.items() if is_created(each)}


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
    return _rebuilt, (token, *kind.reduce_args), later, None, None, _set_attributes


def _rebuilt(token: str, name: str, base: type, attributes: dict[str, Any]) -> type:
    fresh = import_module(_CREATOR).MetaCreator(name, base, attributes)
    kind = _classes.setdefault(token, fresh)
    _tokens[kind] = token
    return kind


def _set_attributes(kind: type, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(kind, name, value)


def install_classes(pickles: dict[str, bytes]) -> None:
    """Put the calling process's classes in this worker's ``creator``."""
    for name, pickled in pickles.items():
        held = vars(import_module(_CREATOR))
        try:
            held[name] = pickle.loads(pickled)
        except Exception:  # The task may never need it, but must not find an older one.
            held.pop(name, None)
