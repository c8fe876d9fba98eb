"""The keys of a study file that asks for variants."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from deap.base import Toolbox

from .._checks import check_choice
from ..estimators import METHODS, method_named
from ..metrics import as_objective
from ..variants import VARIANTS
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
        known = {"groups": groups, "positive": positive}
        given = {name: value for name, value in known.items() if value is not None}
        toolbox = METHODS[self.method].build().make_toolbox(X, y, **given | self.parameters)
        return (
            toolbox if self.variant == "none" else VARIANTS[self.variant](toolbox, **self.options)
        )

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
        estimator = METHODS[method := method_named(parameters.pop("method"))].build()
        _check_options(getattr(estimator, "make_toolbox", None), parameters, method, 2)
        for objective in parameters.get("objectives", []):
            as_objective(objective)
    variants: dict[str, Varied] = {}
    for place, options in entries_of("variants", study["variants"], "variant"):
        with under_key(place):
            name, variant = label(options, "variant"), options.pop("variant")
            check_choice("variant", variant, ["none", *VARIANTS])
            _check_options(VARIANTS.get(variant, lambda toolbox: toolbox), options, variant, 1)
            add_named(variants, name, Varied(variant, options, method, parameters))
    rates = {"cxpb": estimator.crossover_rate, "mutpb": estimator.mutation_rate}
    return {"variants": variants, **rates} | {key: study[key] for key in _ARGUMENTS if key in study}


def _check_options(
    function: Callable[..., Any] | None, options: dict[str, Any], name: str, n_given: int
) -> None:
    """Refuse an option that a function lacks, beyond its first `n_given` parameters."""
    taken = list(inspect.signature(function).parameters.values()) if function else []
    if sum(each.default is each.empty for each in taken) != n_given:
        raise ValueError(f"{name!r} has no toolbox that needs only the rows")
    if options and len(taken) == n_given:
        raise ValueError(f"{name!r} takes no options")
    for option in options:
        check_choice("option", option, [each.name for each in taken[n_given:]])
