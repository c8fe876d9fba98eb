"""The built-in variants."""

from collections.abc import Callable
from copy import copy, deepcopy
from functools import partial
from typing import Any

from deap.base import Toolbox
from deap.tools import selRandom

from .. import register
from .._checks import check_count, check_rate
from ..tools import guard_selection, rescored, selNSGA2, unguarded
from ._cloning import clone
from ._islands import selIslandParents, selIslandSurvivors
from ._mating import (
    selCrowdedTournament,
    selFresh,
    selFrontTournament,
    selNeighbors,
    selStrengthTournament,
    unchanged,
)
from ._survival import selHypervolume, selReferencePoints, selStrength, selSubproblems

Variant = Callable[[Toolbox], Toolbox]


def _with_selection(
    toolbox: Toolbox, parents: Callable[..., Any], survivors: Callable[..., Any]
) -> Toolbox:
    """Return a copy of a toolbox with other selectors."""
    variant = copy(toolbox)
    variant.register("select_parents", parents)
    rescore = getattr(toolbox, "rescore", None)
    variant.register("select", rescored(survivors, rescore) if rescore else survivors)
    guard_selection(variant)
    if getattr(toolbox.clone, "func", None) is deepcopy:
        variant.register("clone", clone)
    return variant


@register.variant("nsga2")
def nsga2(toolbox: Toolbox) -> Toolbox:
    """Return NSGA-II (Deb and others, 2002): Pareto fronts, and then crowding distance.

    Parents win binary tournaments on the same two, where our toolboxes' own win tournaments of
    three on the front alone.

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> evolve(nsga2(toolbox), mu=10, max_evaluations=50).stopped
    'evaluations'
    """
    return _with_selection(toolbox, selCrowdedTournament, selNSGA2)


@register.variant("nsga3")
def nsga3(toolbox: Toolbox) -> Toolbox:
    """Return NSGA-III (Deb and Jain, 2014): Pareto fronts, and then niches around reference lines.

    The lines are the finest even lattice with no more of them than survivors. Parents win
    binary tournaments on their front, where the paper draws them at random.

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> len(evolve(nsga3(toolbox), mu=10, ngen=2).population)
    10
    """
    return _with_selection(toolbox, selFrontTournament, selReferencePoints)


@register.variant("spea2")
def spea2(toolbox: Toolbox) -> Toolbox:
    """Return SPEA2 (Zitzler and others, 2001): the strength of dominators, and then density.

    The population is the paper's archive, and parents win binary tournaments within it.

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> len(evolve(spea2(toolbox), mu=10, ngen=2).population)
    10
    """
    return _with_selection(toolbox, selStrengthTournament, selStrength)


@register.variant("sms_emoa")
def sms_emoa(toolbox: Toolbox) -> Toolbox:
    """Return SMS-EMOA (Beume and others, 2007): Pareto fronts, and then hypervolume contributions.

    Parents win binary tournaments on their front. With ``lambda_=1`` it is steady-state, as in
    the paper.

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> len(evolve(sms_emoa(toolbox), mu=10, ngen=2).population)
    10
    """
    return _with_selection(toolbox, selFrontTournament, selHypervolume)


@register.variant("moead")
def moead(toolbox: Toolbox, *, neighborhood: float = 0.2, local_rate: float = 0.5) -> Toolbox:
    """Return MOEA/D (Zhang and Li, 2007): a Tchebycheff subproblem for each survivor.

    Subproblems are given individuals by stable matching (Li and others, 2014). So a generation
    is evaluated at once, and no child fills the population with copies of itself.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
    neighborhood : float, default=0.2
        The share of the subproblems that are neighbours of each.
    local_rate : float, default=0.5
        The chance that a pair of parents comes from one neighbourhood. At the usual 0.9 the
        front is slow to spread to its ends.

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> len(evolve(moead(toolbox, neighborhood=0.3), mu=10, ngen=2).population)
    10
    """
    check_rate("neighborhood", neighborhood)
    check_rate("local_rate", local_rate)
    parents = partial(selNeighbors, neighborhood=float(neighborhood), local_rate=float(local_rate))
    return _with_selection(toolbox, parents, selSubproblems)


@register.variant("islands")
def islands(toolbox: Toolbox, n_islands: int = 4, *, migration_rate: float = 0.2) -> Toolbox:
    """Return an island model, in which the toolbox's own selectors work on each island apart.

    The islands share ``mu`` and the budget, and are evaluated together. The population lists
    them one after another.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
    n_islands : int, default=4
        Fewer if there are not two individuals for each.
    migration_rate : float, default=0.2
        The chance, in each generation, that every island sends a member of its front to the next.

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> len(evolve(islands(spea2(toolbox), 2), mu=10, ngen=2).population)
    10
    """
    check_count("n_islands", n_islands, 1)
    check_rate("migration_rate", migration_rate)
    if not hasattr(toolbox, "select"):
        raise ValueError(
            "the toolbox has no 'select'; register one, or try islands(nsga2(toolbox))"
        )
    parents = partial(selIslandParents, getattr(toolbox, "select_parents", selRandom))
    select = unguarded(toolbox.select)
    survivors = partial(selIslandSurvivors, select, migration_rate=float(migration_rate))
    return _with_selection(
        toolbox,
        partial(parents, n_islands=int(n_islands)),
        partial(survivors, n_islands=int(n_islands)),
    )


@register.variant("random_search")
def random_search(toolbox: Toolbox) -> Toolbox:
    """Return the control: every child is drawn afresh, by the toolbox's ``population``.

    Nothing is mated, mutated or screened. The best so far are kept as in NSGA-II.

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


def as_variant(variant: Variant | str | None) -> Variant:
    """Return the function that a name stands for. None stands for the toolbox as it is."""
    if variant is None:
        return copy
    function = variant if callable(variant) else register.VARIANTS.find(variant)
    return partial(_varied, function)


def _varied(variant: Variant, toolbox: Toolbox) -> Toolbox:
    varied = variant(toolbox)
    if not isinstance(varied, Toolbox):
        raise ValueError(
            f"a variant must return a toolbox, not {varied!r}; end it with 'return toolbox'"
        )
    return varied
