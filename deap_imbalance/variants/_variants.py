"""The variants, and the one table of them."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

from deap.base import Toolbox

from .._checks import check_choice
from ..tools import rescored, selNSGA2
from ._mating import selCrowdedTournament, selFresh, unchanged

Variant = Callable[[Toolbox], Toolbox]


def _with_selection(
    toolbox: Toolbox, parents: Callable[..., Any], survivors: Callable[..., Any]
) -> Toolbox:
    """Return a copy of a toolbox with other selectors."""
    variant = copy(toolbox)
    variant.register("select_parents", parents)
    rescore = getattr(toolbox, "rescore", None)
    variant.register("select", rescored(survivors, rescore) if rescore else survivors)
    return variant


def nsga2(toolbox: Toolbox) -> Toolbox:
    """Return NSGA-II (Deb and others, 2002): Pareto fronts, and then crowding distance.

    Parents win binary tournaments on the same two, where our toolboxes' own win tournaments of
    three on the front alone.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        It is left as it is.

    Returns
    -------
    deap.base.Toolbox

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> evolve(nsga2(toolbox), mu=10, max_evaluations=50).stopped
    'evaluations'
    """
    return _with_selection(toolbox, selCrowdedTournament, selNSGA2)


def random_search(toolbox: Toolbox) -> Toolbox:
    """Return the control: every child is drawn afresh, by the toolbox's ``population``.

    Nothing is mated, mutated or screened. The best so far are kept as in NSGA-II.

    Parameters
    ----------
    toolbox : deap.base.Toolbox

    Returns
    -------
    deap.base.Toolbox

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> evolve(random_search(toolbox), mu=10, max_evaluations=25).history.evaluations
    array([10, 20, 25])
    """
    control = _with_selection(toolbox, partial(selFresh, toolbox.population), selNSGA2)
    control.register("mate", unchanged)
    control.register("mutate", unchanged)
    vars(control).pop("screen", None)
    return control


VARIANTS: dict[str, Variant] = {each.__name__: each for each in (nsga2, random_search)}
"""The variants by name, as estimators, studies and the command take them."""


def as_variant(variant: Variant | str | None) -> Variant:
    """Return the function that a name stands for. None stands for the toolbox as it is."""
    if variant is None:
        return copy
    if callable(variant):
        return variant
    check_choice("variant", variant, VARIANTS)
    return VARIANTS[variant]
