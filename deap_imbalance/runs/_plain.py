"""Python's and NumPy's values as JSON data, from which they come back with their own types."""

from array import array
from typing import Any

import numpy as np
from deap import creator

_COLLECTIONS = {kind.__name__: kind for kind in (tuple, set, frozenset)}


def to_plain(value: Any, *, bare: bool = False) -> Any:
    """Return JSON data for a value, or raise a TypeError. If `bare`, its subclass is ignored."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        plain: Any = {"__array__": value.tolist(), "dtype": value.dtype.str}
    elif isinstance(value, list) or (isinstance(value, array) and kind is not array):
        plain = list(map(to_plain, value))
    elif isinstance(value, array):
        plain = {"__array__": value.tolist(), "typecode": value.typecode}
    elif isinstance(value, dict):
        plain = {"__dict__": [list(map(to_plain, pair)) for pair in value.items()]}
    elif names := [name for name, each in _COLLECTIONS.items() if isinstance(value, each)]:
        plain = {"__items__": list(map(to_plain, value)), "type": names[0]}
    else:
        raise TypeError(f"a {kind.__name__} is not plain data")
    if bare or kind.__module__ in ("builtins", "array", "numpy"):
        return plain
    if getattr(creator, kind.__name__, None) is kind and not vars(value):
        return {"__creator__": kind.__name__, "content": plain}
    raise TypeError(f"a {kind.__name__} is not plain data")


def from_plain(plain: Any) -> Any:
    """Return the value that `to_plain` was given."""
    match plain:
        case list():
            return list(map(from_plain, plain))
        case {"__array__": items, "typecode": typecode}:
            return array(typecode, items)
        case {"__array__": items}:
            return np.array(items, plain.get("dtype"))[()]
        case {"__items__": items, "type": name}:
            return _COLLECTIONS[name](from_plain(items))
        case {"__dict__": pairs}:
            return dict(from_plain(pairs))
        case {"__creator__": name, "content": content}:
            if not isinstance(kind := getattr(creator, name, None), creator.MetaCreator):
                raise ValueError(f"the checkpoint needs the class creator.{name}; create it first")
            return kind(from_plain(content))
        case dict():
            return {name: from_plain(value) for name, value in plain.items()}
    return plain
