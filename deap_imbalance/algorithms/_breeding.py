"""Each generation's new individuals, none of them a duplicate."""

import reprlib
from collections.abc import Hashable, Sequence
from copy import deepcopy
from functools import partial
from itertools import pairwise
from typing import Any

from deap.algorithms import varAnd
from deap.base import Toolbox
from deap.tools import selRandom

from ..tools import Evolution, unique, unseen
from ._settings import Settings


class Breeder:
    """Draws a run's first individuals, beginning with copies of `start`, and breeds the rest."""

    def __init__(self, toolbox: Toolbox, settings: Settings, start: Sequence[Any]) -> None:
        self._toolbox, self._settings = toolbox, settings
        self.start = [_unevaluated(toolbox, each) for each in start]
        self._archived: set[Hashable] = set()
        # By each individual's id: its key, and the individual, so that the id stays taken.
        self._keys: dict[int, tuple[Hashable, Any]] = {}

    def offspring(self, run: Evolution) -> list[Any]:
        """Return the next individuals, breeding up to ``retries`` more times for duplicates."""
        drawn = self._draw(run)
        if not hasattr(self._toolbox, "key"):
            return drawn
        seen = self._seen(run)
        fresh = unseen(drawn, self._key, seen)
        for _ in range(self._settings.retries):
            if len(fresh) == len(drawn):
                break
            for individual in self._draw(run):
                if len(fresh) < len(drawn):
                    fresh += unseen([individual], self._key, seen)
        return fresh

    def forget_keys(self) -> None:
        """Compute the survivors' keys afresh, since a genome may have been changed."""
        self._keys = {}

    def _draw(self, run: Evolution) -> list[Any]:
        if not run.population:
            return self._first_population()
        breed = partial(self._breed, run.population)
        if hasattr(self._toolbox, "screen"):
            return self._toolbox.screen(breed, run.archive or run.population)
        return breed()

    def _first_population(self) -> list[Any]:
        toolbox, mu = self._toolbox, self._settings.mu
        if not self.start:
            return toolbox.population(n=mu)
        drawn = toolbox.population(n=mu) if len(self.start) < mu else []
        if hasattr(toolbox, "key"):  # The start may be from a run whose seed drew the same ones.
            drawn = unique(drawn, toolbox.key, self.start)
        return self.start + drawn[: mu - len(self.start)]

    def _breed(self, population: list[Any]) -> list[Any]:
        toolbox, settings, count = self._toolbox, self._settings, self._settings.lambda_
        choose = partial(getattr(toolbox, "select_parents", selRandom), population)
        if count % 2 == 0:
            parents = choose(count)
        elif count < len(population):  # The last parent needs a mate,
            parents = choose(count + 1)
        else:  # but a selector may refuse to give more than there are.
            parents = [*choose(count), *choose(1)]
        try:
            children = varAnd(parents, toolbox, settings.cxpb, settings.mutpb)
        except (AttributeError, TypeError, ValueError):
            _check_variation(toolbox, parents)  # Only now, so that a sound run pays nothing.
            raise
        return children if count % 2 == 0 else children[:count]

    def _seen(self, run: Evolution) -> set[Hashable]:
        """Return the keys that no child may have. An archive's set grows as children join it."""
        key, known = self._toolbox.key, self._keys
        self._keys = {id(each): known.get(id(each)) or (key(each), each) for each in run.population}
        if not self._settings.archive:
            return {its_key for its_key, _ in self._keys.values()}
        self._archived = self._archived or set(map(key, run.archive))
        return self._archived

    def _key(self, child: Any) -> Hashable:
        self._keys[id(child)] = (key := self._toolbox.key(child)), child
        return key


def _check_variation(toolbox: Toolbox, parents: list[Any]) -> None:
    """Vary copies of the parents again, and refuse an operator that returns the wrong thing."""
    endings = {"mate": (2, "return first, second"), "mutate": (1, "return (individual,)")}
    for alias, (count, ending) in endings.items():
        for pair in pairwise(parents):
            try:
                returned = getattr(toolbox, alias)(*map(toolbox.clone, pair[:count]))
            except Exception:
                break  # The fault is within the operator, and its own error tells more.
            if not _are_individuals(returned, count):
                raise ValueError(
                    f"{alias} must return a tuple of {count} individual(s), as in '{ending}', "
                    f"not {reprlib.repr(returned)}"
                ) from None


def _are_individuals(returned: Any, count: int) -> bool:
    if not isinstance(returned, tuple | list) or len(returned) != count:
        return False
    return all(hasattr(each, "fitness") for each in returned)


def _unevaluated(toolbox: Toolbox, individual: Any) -> Any:
    """Return a copy without a fitness, and with this toolbox's objectives if it can tell them."""
    if not hasattr(toolbox, "decode"):
        twin = toolbox.clone(individual)
        del twin.fitness.values
        return twin
    twin = toolbox.decode(deepcopy(getattr(toolbox, "encode", list)(individual)))
    for name, value in getattr(individual, "__dict__", {}).items():
        if name not in ("fitness", "island"):  # Both belong to the run that it comes from.
            setattr(twin, name, deepcopy(value))
    return twin
