"""The parts of a toolbox that a run's course depends on."""

from functools import partial
from typing import Any

from .._own_code import module_of, package_of
from ..tools import unguarded

BREEDING = "population", "mate", "mutate", "screen", "key", "select", "select_parents"
_SCORING = "evaluate", "rescore"


def toolbox_parts(toolbox: Any) -> dict[str, Any]:
    """Return the toolbox's inputs and operators, by name."""
    aliases = {name: as_operator(getattr(toolbox, name, None)) for name in BREEDING + _SCORING}
    return getattr(toolbox, "inputs", {}) | aliases


def as_operator(function: Any) -> Any:
    """Return what identifies an alias, such that our own code can change between releases.

    What our operators and evaluators hold follows from ``toolbox.inputs``, so only their public
    names, their plain options and any user's code within them count.
    """
    core = function = unguarded(function)
    arguments: list[Any] = []
    options: dict[str, Any] = {}
    while isinstance(core, partial):
        arguments = [*core.args, *arguments]
        options = core.keywords | options
        core = core.func
    if package_of(module_of(core)) == "deap_imbalance":
        name = getattr(core, "__name__", "_")
        return [
            None if name.startswith("_") else name,
            [as_operator(argument) for argument in arguments if callable(argument)],
            {key: value for key, value in options.items() if isinstance(value, int | float | str)},
        ]
    if any(map(callable, arguments)):  # As in DEAP's initRepeat, one of them may be ours.
        return [core, list(map(as_operator, arguments)), options]
    return function
