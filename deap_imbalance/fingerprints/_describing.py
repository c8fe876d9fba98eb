"""Any value as JSON data, the same in every process and on every machine.

A pickle will not do: its bytes change with memory layout, hash seeds and library versions.
"""

import ast
import hashlib
import inspect
import json
import logging
import pickle
import random
import textwrap
import types
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from deap.base import Toolbox

from .._own_code import is_own
from ..register import TABLES
from ..tools import Guard, PoolMeasure
from ._toolbox import toolbox_parts

# They change how fast an estimator runs, or what it prints, and not what it learns.
_INCIDENTAL = {"n_jobs", "verbose", "cache_size", "memory"}
# What these packages' objects hold follows from a toolbox's inputs, and is free to change.
_PRIVATE = "deap_imbalance.methods", "deap_imbalance.models", "deap_imbalance.parallel"
_GENERATORS = random.Random, np.random.RandomState, np.random.Generator
_GLOBAL_GENERATORS = vars(random)["_inst"], np.random.mtrand._rand
# A model's words for itself change no result.
SHOWING = "to_text", "sections"
# A figure or a connection leads to a whole web of objects, so there is an end to following them.
_MOST_LEVELS, _MOST_FOREIGN_OBJECTS = 60, 2000


def digest(content: Any) -> str:
    """Return a short digest of bytes."""
    return hashlib.sha256(content).hexdigest()[:24]


class _Label(str):
    """The name of a type or an attribute, which may be a registered name only by chance."""


def _labelled(attributes: Any) -> Any:
    if not isinstance(attributes, dict):
        return attributes
    return {_Label(n) if isinstance(n, str) else n: value for n, value in attributes.items()}


class Describer:
    """Describes values, and notes the code that it meets in them.

    A user's function stands for its source and defaults, and other code for its name.
    """

    def __init__(self) -> None:
        self.met: list[Any] = []  # Functions, classes, modules and registered names, each once.
        self.generators: dict[Any, str] = {}  # The user's own random generators, with their names.
        self.skipped_private = False  # Whether it has passed over some object's inner state.
        self._registered = {name for table in TABLES.values() for name in table.own()}
        self._parents: list[int] = []
        self._foreign_objects = 0

    def digest(self, thing: Any) -> str:
        """Return the digest of a thing's description."""
        self._foreign_objects = 0
        return digest(json.dumps(self.describe(thing)).encode())

    def variable_digest(self, value: Any) -> str:
        """Also tell apart what only a user's code could: a list from a set, and a dict's order."""
        order = list(value) if isinstance(value, dict) else None
        return self.digest([_Label(type(value).__name__), value, order])

    def describe(self, thing: Any) -> Any:
        """Return JSON data that differs when `thing` does."""
        match thing:
            case _Label():
                return thing
            case str() if thing in self._registered:
                return self._meet(thing)
            case None | str() | bool():
                return thing
            case np.bool_() | Integral():
                return thing.item() if isinstance(thing, np.generic) else int(thing)
            case Real():
                return repr(float(thing))  # As text, since max_features=1.0 is not max_features=1.
            case bytes() | complex() | range() | PurePath() | np.dtype():
                return repr(thing)
        if id(thing) in self._parents or len(self._parents) > _MOST_LEVELS:
            return "cycle"
        self._note_generator(thing, "an argument")
        self._parents.append(id(thing))
        try:
            return self._code(thing) if callable(thing) else self._collection(thing)
        finally:
            self._parents.pop()

    def closure(self, function: types.FunctionType) -> dict[str, Any]:
        """Return the values, among those that a function closes over, that describe it."""
        if is_own(function.__module__):
            return {}  # They are read as variables, like its globals.
        return self._closed_over(function)

    def state(self, thing: Any) -> Any:
        """Return what an object holds. One such as a date or a deque tells only by its pickle."""
        state = thing.__getstate__()
        return pickle.dumps(thing, 4) if state is None and not hasattr(thing, "__dict__") else state

    def _closed_over(self, function: types.FunctionType) -> dict[str, Any]:
        values = dict(inspect.getclosurevars(function).nonlocals)
        containers = {n: v for n, v in values.items() if isinstance(v, list | dict | set)}
        if hasattr(function, "__wrapped__") and not is_own(function.__module__):
            # What a library's decorator keeps for itself changes with the library's version.
            return {name: value for name, value in values.items() if name not in containers}
        # With their types, since a list, a set and a dict can be described alike.
        typed = {name: [_Label(type(each).__name__), each] for name, each in containers.items()}
        return _labelled(values | typed)

    def _collection(self, thing: Any) -> Any:
        match thing:
            case list() | tuple():
                return list(map(self.describe, thing))
            case set() | frozenset():
                return sorted(map(self.describe, thing), key=json.dumps)
            case Mapping():
                pairs = [pair for pair in thing.items() if not isinstance(pair[1], PoolMeasure)]
                for name, value in pairs:
                    self._note_generator(value, name)
                return sorted(map(self.describe, pairs), key=json.dumps)
            case pd.DataFrame():
                return [[str(name), self.describe(column)] for name, column in thing.items()]
            case pd.Series() | pd.Index():
                return self.describe(thing.to_numpy())
            case np.ndarray() if thing.dtype.kind in "biuf":
                return [thing.shape, digest(np.ascontiguousarray(thing, dtype="<f8"))]
            case np.ndarray():
                return [thing.shape, digest(json.dumps(thing.tolist(), default=str).encode())]
            case random.Random() | np.random.RandomState() if thing in _GLOBAL_GENERATORS:
                self.skipped_private = True
                return "the run's own generator"
            case np.random.RandomState():
                return self.describe(thing.get_state(legacy=False))
            case np.random.Generator():
                return self.describe(thing.bit_generator.state)
            case types.ModuleType():
                return self._meet(thing).__name__
            case types.CodeType():
                constants = list(map(self.describe, thing.co_consts))
                return repr([thing.co_code, thing.co_names, constants])
            case logging.Logger():
                self.skipped_private = True
                return thing.name
            case Toolbox():
                self.skipped_private = True
                return self.describe(toolbox_parts(thing))
        return self._object(thing)

    def _code(self, thing: Any) -> Any:
        match thing:
            case partial() if not thing.args and not thing.keywords:
                return self.describe(thing.func)
            case partial():
                return self.describe([thing.func, thing.args, _labelled(thing.keywords)])
            case Guard():  # It comes and goes by itself, and changes nothing in `evolve`.
                return self.describe(thing.select)
            case types.MethodType():
                return [thing.__name__, self.describe(thing.__self__)]
            case types.FunctionType() if is_own(thing.__module__):
                bound = [thing.__defaults__, thing.__kwdefaults__, self.closure(thing)]
                return [self._source(self._meet(thing)), self.describe(bound)]
            case types.FunctionType():
                return [self._meet(thing).__name__, self.describe(self.closure(thing))]
            case type() if is_own(thing.__module__):
                methods = {n: v for n, v in vars(thing).items() if inspect.isfunction(v)}
                methods = {_Label(n): each for n, each in methods.items() if n not in SHOWING}
                return [self._meet(thing).__name__, *map(self.describe, [methods, thing.__bases__])]
            case type() | types.BuiltinFunctionType() | np.ufunc():
                return self._meet(thing).__name__
        if hasattr(thing, "__wrapped__"):  # By numba, or by a cache.
            self.skipped_private = True
            return self.describe(thing.__wrapped__)
        return self._object(thing)

    def _object(self, thing: Any) -> Any:
        kind = type(thing)
        if hasattr(thing, "get_params"):
            return [self.describe(kind), self._changed_parameters(thing)]
        if hasattr(thing, "rvs") and hasattr(thing, "dist"):  # A SciPy distribution.
            return [thing.dist.name, self.describe([thing.args, thing.kwds])]
        if kind.__module__.startswith(_PRIVATE):
            self.skipped_private = True
            return None
        if not is_own(kind.__module__):
            self._foreign_objects += 1
        described = self.describe(kind)
        if is_own(kind.__module__) or self._foreign_objects <= _MOST_FOREIGN_OBJECTS:
            with suppress(Exception):  # A lock, a queue or an open file.
                described = [described, self.describe(_labelled(self.state(thing)))]
        return described

    def _changed_parameters(self, estimator: Any) -> list[Any]:
        """Return only what the user changed, so that a later release's new one changes nothing."""
        declared = inspect.signature(type(estimator)).parameters
        changed = []
        for name, value in sorted(estimator.get_params(deep=False).items()):
            described = None if name in _INCIDENTAL else self.describe(value)
            is_default = name in declared and described == self.describe(declared[name].default)
            if name not in _INCIDENTAL and not is_default:
                changed.append((name, described))
        return changed

    def _source(self, function: types.FunctionType) -> str:
        """Return a function's source, less comments and layout."""
        if function.__name__ != "<lambda>":  # A lambda's source is the whole line around it.
            with suppress(OSError, SyntaxError):  # Typed at a prompt.
                return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
        return self.describe(function.__code__)

    def _note_generator(self, thing: Any, name: Any) -> None:
        if isinstance(thing, types.BuiltinMethodType):  # As in `draw = generator.random`.
            thing = thing.__self__
        if isinstance(thing, _GENERATORS) and thing not in _GLOBAL_GENERATORS:
            self.generators.setdefault(thing, str(name))

    def _meet(self, code: Any) -> Any:
        if code not in self.met:
            self.met.append(code)
        return code
