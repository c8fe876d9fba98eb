"""The variables that a user's code reads: its globals, its closure, and a class's attributes."""

import dis
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .._own_code import is_library, is_own
from ._describing import SHOWING

# Python and scikit-learn add these to a class by themselves.
_NOT_ATTRIBUTES = "__", "_abc_", "_sklearn_"
# With these, code can reach a global without naming it.
_OPEN_A_MODULE = {
    *("globals", "vars", "eval", "exec"),
    *("modules", "import_module", "__import__", "__globals__", "f_globals"),
}


class Variable(NamedTuple):
    """A name, and the cell, class or dict of globals that holds it."""

    name: str
    owner: Any

    @property
    def title(self) -> str:
        """What a message calls it."""
        # There DEAP keeps the arguments that made a class.
        if isinstance(self.owner, type) and self.name == "reduce_args":
            return f"creator.{self.owner.__name__}"
        return self.name

    def value(self) -> Any:
        """Return what it holds now, or None if it holds nothing."""
        if isinstance(self.owner, CellType):
            with suppress(ValueError):
                return self.owner.cell_contents
            return None
        namespace = vars(self.owner) if isinstance(self.owner, type) else self.owner
        match value := namespace.get(self.name):
            case property():
                return value.fget
            case staticmethod() | classmethod():
                return value.__func__
        return value


def of_class(kind: type) -> list[Variable]:
    """Return a class's attributes, among which are its methods."""
    names = [name for name in vars(kind) if not name.startswith(_NOT_ATTRIBUTES)]
    return [Variable(name, kind) for name in names if name not in SHOWING]


def of_function(function: FunctionType) -> list[Variable]:
    """Return the variables that a function names, also within the user's own modules."""
    code = function.__code__
    variables = list(map(Variable, code.co_freevars, function.__closure__ or ()))
    steps = list(_steps(code))
    for step in steps:
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
            variables.append(Variable(step.argval, function.__globals__))
        elif step.opname == "IMPORT_NAME" and not is_library(step.argval):
            variables += _imported(step.argval, function.__globals__.get("__package__"))

    used = {step.argval for step in steps if step.opcode in dis.hasname}
    if opens_modules := bool(used & _OPEN_A_MODULE):
        variables += _of_module(function.__globals__)
    computes_names = opens_modules or bool(used & {"getattr", "__dict__"})

    words = {step.argval for step in steps if isinstance(step.argval, str)}
    modules: list[ModuleType] = []
    for variable in variables:  # The list grows, since a module may hold others.
        if _holds_own_code(module := variable.value()) and module not in modules:
            modules.append(module)
            whole = _of_module(vars(module))
            named = [each for each in whole if each.name in words]
            # A module that is only handed on may be used for anything in it.
            variables += whole if computes_names or not named else named
    return list({(id(each.owner), each.name): each for each in variables}.values())


def _of_module(namespace: dict[str, Any]) -> list[Variable]:
    return [Variable(name, namespace) for name in namespace if not name.startswith("__")]


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the steps of some code, and of the functions that it defines."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _steps(constant)


def _imported(name: str, package: str | None) -> list[Variable]:
    """Return the module of an import within a function, be that absolute or relative."""
    for candidate in name, f"{package}.{name}".rstrip("."):
        with suppress(ImportError, ValueError):
            return [Variable(import_module(candidate).__name__, sys.modules)]
    return []


def _holds_own_code(value: Any) -> bool:
    return isinstance(value, ModuleType) and (
        is_own(value.__name__) or value.__name__ == "deap.creator"
    )
