"""Which of the values that a function closes over are settings, and which are only a log."""

import dis
import inspect
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

Captured = Callable[[FunctionType], dict[str, Any]]

_CONTAINERS = list | dict | set
_STORES = {"STORE_DEREF", "STORE_SUBSCR", "STORE_SLICE"}


def read_values(function: FunctionType) -> dict[str, Any]:
    """Return what a function closes over, less the logs and counters that it only fills."""
    return {
        name: value
        for name, value in inspect.getclosurevars(function).nonlocals.items()
        if set(_fills(function.__code__, name, value)) != {True}
    }


def steady_values(function: FunctionType) -> dict[str, Any]:
    """Also leave out the containers that it both fills and reads, such as a cache."""
    return {
        name: value
        for name, value in read_values(function).items()
        if not (isinstance(value, _CONTAINERS) and any(_fills(function.__code__, name, value)))
    }


def without_containers(function: FunctionType) -> dict[str, Any]:
    """Return what a function closes over as release 0.1.0 saw it."""
    values = inspect.getclosurevars(function).nonlocals
    return {name: value for name, value in values.items() if not isinstance(value, _CONTAINERS)}


def _fills(code: CodeType, name: str, value: Any) -> Iterator[bool]:
    """Say of each use of a variable if it is like ``x.append(1)``, ``x[k] += 1`` or ``x += 1``."""
    methods = {"append", "extend", "insert", "update"} if isinstance(value, _CONTAINERS) else set()
    methods |= {"add"} if isinstance(value, set) else set()
    # The code of a lambda has no source of its own, but each step knows where its text starts.
    steps = [
        (step, (step.positions.lineno, step.positions.col_offset))
        for step in dis.get_instructions(code)
        if step.positions
    ]
    filling = {
        start
        for step, start in steps
        if step.opname in _STORES
        or (step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in methods)
    }
    for step, start in steps:
        if step.opname.endswith("_DEREF") and step.argval == name:
            yield start in filling
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and name in inner.co_freevars:
            yield from _fills(inner, name, value)
