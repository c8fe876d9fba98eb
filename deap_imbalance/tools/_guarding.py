"""What `evolve` does around a selector, for DEAP's own loops, which do none of it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from deap.base import Toolbox

from ..base import is_settled
from ._objectives import rescore_of
from ._selection import selNSGA2

Selector = Callable[..., list[Any]]


def guard_selection(toolbox: Toolbox) -> None:
    """Make a toolbox's ``select`` see and leave a fresh PFC, and drop duplicates by its ``key``.

    Our toolboxes do this by themselves, to whatever selector you register. Duplicates survive
    only where the pool has fewer distinct genomes than are asked for.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        It is changed in place. Call this after registering ``select`` and any ``key``.

    Examples
    --------
    >>> from deap.tools import selWorst
    >>> from deap_imbalance import Individual
    >>> toolbox = Toolbox()
    >>> toolbox.register("select", selWorst)
    >>> toolbox.register("key", frozenset)
    >>> guard_selection(toolbox)
    >>> toolbox.select([Individual([1, 2]), Individual([2, 1]), Individual([3, 4])], 2)
    [[1, 2], [3, 4]]
    """
    select = getattr(toolbox, "select", None)
    key, rescore = getattr(toolbox, "key", None), rescore_of(toolbox)
    guard = getattr(select, "func", None)
    if isinstance(guard, Guard) and guard.key is key and guard.rescore is rescore:
        return
    if select is not None:
        toolbox.register("select", Guard(unguarded(select), key, rescore))


@dataclass(frozen=True, eq=False)
class Guard:
    """A selector between the steps that `evolve` takes before and after it."""

    select: Selector
    key: Callable[[Any], Hashable] | None
    rescore: Callable[[Any], Any]

    def __call__(self, individuals: Sequence[Any], *args: Any, **options: Any) -> list[Any]:
        """Select as `select` does, with the same arguments."""
        wanted = args[0] if args else options.get("k", 0)
        if self.key is not None:
            individuals = _without_spare_duplicates(individuals, self.key, wanted)
        is_population = all(map(is_settled, individuals))
        self.rescore(individuals)
        chosen = _bare(self.select, self.rescore)(individuals, *args, **options)
        # A few out of a population are parents or migrants, and stay members of it.
        are_picks = is_population and 2 * len(chosen) < len(individuals)
        if not are_picks and len(set(map(id, chosen))) > 1:
            self.rescore(chosen)
        return chosen


def unguarded(select: Any) -> Any:
    """Return the selector as it was registered, with any options that were added since."""
    if not isinstance(select, partial) or not isinstance(select.func, Guard):
        return select
    if select.args or select.keywords:
        return partial(select.func.select, *select.args, **select.keywords)
    return select.func.select


def _without_spare_duplicates(
    individuals: Sequence[Any], key: Callable[[Any], Hashable], wanted: int
) -> list[Any]:
    """Drop duplicates while enough remain: DEAP's loops count on getting as many as they ask."""
    spare, seen, kept = len(individuals) - wanted, set(), []
    for individual in individuals:
        identity = key(individual)
        if identity in seen and spare > 0:
            spare -= 1
        else:
            seen.add(identity)
            kept.append(individual)
    return kept


def rescored(select: Selector, rescore: Callable[[Any], Any]) -> Selector:
    """Make a selector refresh PFC, for a loop that calls it outside any toolbox.

    The pool is rescored before the choice and the chosen after it, so that logs are right too.

    Parameters
    ----------
    select : callable
    rescore : callable
        ``toolbox.rescore``.

    Returns
    -------
    callable
        Unlike a function passed through ``toolbox.decorate``, it can be pickled.

    Examples
    --------
    >>> from deap.tools import selSPEA2
    >>> from deap_imbalance import data, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> select = rescored(selSPEA2, toolbox.rescore)
    """
    return partial(_select_afresh, select, rescore)


def may_draw(select: Selector) -> bool:
    """Whether a selector may use the global random states, as any but `selNSGA2` may."""
    while isinstance(select, partial):
        select = select.args[0] if select.func is _select_afresh else select.func
    return select is not selNSGA2


def _bare(select: Selector, rescore: Callable[[Any], Any]) -> Selector:
    """Return a selector without its `rescored`, if that would only repeat this `rescore`."""
    if not isinstance(select, partial) or select.func is not _select_afresh:
        return select
    inner, its_rescore, *args = select.args
    return partial(inner, *args, **select.keywords) if its_rescore is rescore else select


def _select_afresh(
    select: Selector,
    rescore: Callable[[Any], Any],
    individuals: Sequence[Any],
    *args: Any,
    **options: Any,
) -> list[Any]:
    rescore(individuals)
    chosen = select(individuals, *args, **options)
    rescore(chosen)
    return chosen
