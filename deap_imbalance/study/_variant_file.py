"""The keys of a study file that asks for variants."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from deap.base import Toolbox

from ..metrics import as_objective
from ..models import check_option, made_by
from ..register import METHODS, VARIANTS, method_named
from ._entries import NUMBER, Types, add_named, check_table, entries_of, label, under_key

_ARGUMENTS: Types = {
    **dict.fromkeys(["seeds", "max_evaluations", "mu"], (int,)),
    **dict.fromkeys(["cxpb", "mutpb", "test_share", "alpha"], NUMBER),
    "reference": (list,),
}
_TOP = {"seed": (int,), "data": (list,), "variants": (list,), "toolbox": (str, dict), **_ARGUMENTS}


@dataclass(frozen=True)
class Varied:
    """A named variant of a named method's toolbox, each with its options."""

    variant: str
    options: dict[str, Any]
    method: str
    parameters: dict[str, Any]

    def __call__(self, X: Any, y: Any, groups: Any = None, positive: Any = None) -> Toolbox:
        """Return the toolbox for some training rows."""
        estimator = METHODS.find(self.method).build()
        make = estimator._toolbox_function()
        toolbox = made_by(make, X, y, self.parameters, groups=groups, positive=positive)
        if not isinstance(toolbox, Toolbox):
            raise TypeError(f"a method must return a toolbox, not {type(toolbox).__name__}")
        # A user's estimator class may have rates that its toolbox does not carry.
        rates = {"cxpb": estimator.crossover_rate, "mutpb": estimator.mutation_rate}
        rates = {name: rate for name, rate in rates.items() if rate is not None}
        toolbox.loop_defaults = rates | getattr(toolbox, "loop_defaults", {})
        return _variant(self.variant)(toolbox, **self.options)

    def __repr__(self) -> str:
        variant = label({"": self.variant, **self.options}, "")
        return f"{variant} on {label({'': self.method, **self.parameters}, '')}"


def read_variants(study: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments of `run_variants`, less the data and the seed."""
    check_table("", study, _TOP)
    for key in "seeds", "max_evaluations":
        if key not in study:
            raise ValueError(f"the key {key!r} is missing")
    [(_, parameters)] = entries_of("toolbox", [study.get("toolbox", "mogasamp")], "method")
    with under_key("toolbox"):
        method = method_named(parameters.pop("method"))
        make = METHODS[method].build()._toolbox_function()
        for option in parameters:
            check_option(make, option, 2, "option")
        for objective in parameters.get("objectives", []):
            as_objective(objective)
    variants: dict[str, Varied] = {}
    for place, options in entries_of("variants", study["variants"], "variant"):
        with under_key(place):
            name, variant = label(options, "variant"), options.pop("variant")
            function = _variant(variant)
            for option in options:
                check_option(function, option, 1, "option")
            add_named(variants, name, Varied(variant, options, method, parameters))
    return {"variants": variants} | {key: study[key] for key in _ARGUMENTS if key in study}


def _variant(name: str) -> Callable[..., Toolbox]:
    return (lambda toolbox: toolbox) if name == "none" else VARIANTS.find(name)
