"""Digests that tell whether data, a learner or an operator is the same as last time.

A pickle will not do: its bytes change with memory layout, hash seeds and library versions.
"""

import ast
import hashlib
import inspect
import json
import sys
import textwrap
import types
from collections.abc import Mapping
from functools import partial
from numbers import Integral, Real
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
from deap.base import Toolbox

from ..tools import Guard, PoolMeasure, unguarded
from ._closures import Captured, read_values, steady_values, without_containers

# They change how fast an estimator runs, or what it prints, and not what it learns.
_INCIDENTAL = {"n_jobs", "verbose", "cache_size", "memory"}
# The aliases that the course of a run depends on.
_ALIASES = (
    *("population", "mate", "mutate", "screen", "key"),
    *("evaluate", "rescore", "select", "select_parents"),
)
# What stood for the ``screen`` that two of our toolboxes had in format 1.
_RETIRED_SCREEN: list[Any] = ["screen_children", [], {}]


def fingerprint(thing: Any, captured: Captured = read_values) -> str:
    """Return a short digest that is the same in every process and on every machine.

    Installed code counts by its name. A user's own code counts by its source, less comments and
    layout, and by the values that it closes over, but not by the globals that it reads.
    `captured` chooses among those values.
    """
    return _digest(json.dumps(_describe(thing, (), captured)).encode())


def is_ours(thing: Any) -> bool:
    """Say whether a function, a method or an object's class belongs to this package."""
    return str(getattr(thing, "__module__", "")).partition(".")[0] == "deap_imbalance"


def run_fingerprints(
    toolbox: Toolbox, settings: dict[str, Any], captured: Captured = steady_values
) -> dict[str, str]:
    """Name everything that a result depends on, and digest each."""
    aliases = {alias: _operator(getattr(toolbox, alias, None)) for alias in _ALIASES}
    things = {**getattr(toolbox, "inputs", {}), **aliases, **settings}
    return {name: fingerprint(thing, captured) for name, thing in things.items()}


def differences(saved: dict[str, str], now: dict[str, str], toolbox: Toolbox) -> list[str]:
    """Name what has changed since a checkpoint, which may be older than the rule for closures."""
    changed = [name for name in saved if saved[name] != now.get(name)]
    if not hasattr(toolbox, "screen") and saved.get("screen") == fingerprint(_RETIRED_SCREEN):
        changed.remove("screen")
    older = run_fingerprints(toolbox, {}, without_containers) if changed else {}
    return [name for name in changed if saved[name] != older.get(name)]


def _operator(function: Any) -> Any:
    """Return what identifies an alias, such that our own code can change between releases.

    What our operators and evaluators hold follows from ``toolbox.inputs``, so only their public
    names, their plain options and any user's code within them count.
    """
    arguments: list[Any] = []
    options: dict[str, Any] = {}
    core = function = unguarded(function)
    while isinstance(core, partial):
        arguments, options, core = [*core.args, *arguments], core.keywords | options, core.func
    if not is_ours(core):
        if not callable(core) or not any(map(callable, arguments)):
            return function
        return [core, [_operator(argument) for argument in arguments], options]
    name = getattr(core, "__name__", "_")
    return [
        None if name.startswith("_") else name,
        [_operator(argument) for argument in arguments if callable(argument)],
        {key: value for key, value in options.items() if isinstance(value, int | float | str)},
    ]


def _digest(content: Any) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _describe(thing: Any, parents: tuple[int, ...], captured: Captured) -> Any:
    """Return JSON data that differs when `thing` does."""
    if thing is None or isinstance(thing, str | bool):
        return thing
    if isinstance(thing, np.bool_):
        return bool(thing)
    if isinstance(thing, Integral):
        return int(thing)
    if isinstance(thing, Real):
        return repr(float(thing))  # As text, since max_features=1.0 is not max_features=1.
    if isinstance(thing, bytes | complex | range | PurePath | np.dtype):
        return repr(thing)
    if id(thing) in parents:
        return "cycle"
    describe = partial(_describe, parents=(*parents, id(thing)), captured=captured)

    match thing:
        case list() | tuple():
            return [describe(item) for item in thing]
        case set() | frozenset():
            return sorted((describe(item) for item in thing), key=json.dumps)
        case Mapping():
            pairs = [pair for pair in thing.items() if not isinstance(pair[1], PoolMeasure)]
            return sorted(map(describe, pairs), key=json.dumps)
        case pd.DataFrame():
            return [[str(name), describe(column)] for name, column in thing.items()]
        case pd.Series() | pd.Index():
            return describe(thing.to_numpy())
        case np.ndarray() if thing.dtype.kind in "biuf":
            return [thing.shape, _digest(np.ascontiguousarray(thing, dtype="<f8"))]
        case np.ndarray():
            return [thing.shape, _digest(json.dumps(thing.tolist(), default=str).encode())]
        case partial() if not thing.args and not thing.keywords:
            return describe(thing.func)
        case partial():
            return describe([thing.func, thing.args, thing.keywords])
        case Guard():  # It comes and goes by itself, and changes nothing in `evolve`.
            return describe(thing.select)
        case types.MethodType():
            return [thing.__name__, describe(thing.__self__)]
        case types.ModuleType():
            return thing.__name__
        case types.FunctionType() if not _is_installed(thing):
            bound = [thing.__defaults__, thing.__kwdefaults__, _typed(captured(thing))]
            return [_source(thing), describe(bound)]
        case type() if not _is_installed(thing):
            methods = {n: v for n, v in vars(thing).items() if isinstance(v, types.FunctionType)}
            return [thing.__name__, describe(methods), describe(thing.__bases__)]
        case types.FunctionType():
            # What a library's decorator keeps for itself changes with the library's version.
            values = without_containers(thing) if hasattr(thing, "__wrapped__") else captured(thing)
            return [thing.__name__, describe(_typed(values))]
        case type() | types.BuiltinFunctionType() | np.ufunc():
            return thing.__name__
        case np.random.RandomState():
            return describe(thing.get_state(legacy=False))
        case np.random.Generator():
            return describe(thing.bit_generator.state)
    if hasattr(thing, "get_params"):
        given = thing.get_params(deep=False)
        defaults = inspect.signature(type(thing)).parameters
        # Only what the user changed, so that a new parameter in a later release changes nothing.
        state = {
            name: described
            for name, value in given.items()
            for described in [describe(value)]
            if name not in _INCIDENTAL
            and (name not in defaults or described != describe(defaults[name].default))
        }
        return [describe(type(thing)), sorted(state.items())]
    if hasattr(thing, "rvs") and hasattr(thing, "dist"):  # A SciPy distribution.
        return [thing.dist.name, describe([thing.args, thing.kwds])]
    try:
        return [describe(type(thing)), describe(thing.__getstate__())]
    except TypeError:  # A lock or an open file.
        return describe(type(thing))


def _is_installed(code: Any) -> bool:
    module = str(code.__module__)
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return (
        is_ours(code)
        or module.partition(".")[0] in sys.stdlib_module_names
        or not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    )


def _typed(values: dict[str, Any]) -> dict[str, Any]:
    """Add each container's type, since a list, a set and a dict can be described alike."""
    return {
        name: [type(value).__name__, value] if isinstance(value, list | dict | set) else value
        for name, value in values.items()
    }


def _source(function: types.FunctionType) -> str:
    if function.__name__ != "<lambda>":  # A lambda's source is the whole line around it.
        try:
            return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
        except (OSError, SyntaxError):  # Typed at a prompt.
            pass
    return _bytecode(function.__code__)


def _bytecode(code: types.CodeType) -> str:
    constants = [
        _bytecode(constant)
        if isinstance(constant, types.CodeType)
        else _describe(constant, (), read_values)
        for constant in code.co_consts
    ]
    return repr([code.co_code, code.co_names, constants])
