"""Drawing and varying subsets. A genome is a sorted list of columns' positions."""

import random
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ._evaluation import Rows

_MIXING = 0.3
_FEW_NEW, _FURTHER_MUTATIONS = 0.1, 4


class Operators:
    """The operators for some rows. Columns are drawn by how relevant they look on those rows."""

    def __init__(self, rows: Rows, max_features: int) -> None:
        varies = np.ptp(rows.ranked, axis=1) > 0
        usable = [column for column, own in enumerate(rows.features) if varies[own].any()]
        self._usable = usable or [next(column for column, own in enumerate(rows.features) if own)]
        self._rows, self._most = rows, min(max_features, len(self._usable))

    @cached_property
    def chances(self) -> np.ndarray:
        """Each column's chance of a draw. It falls slowly, as one may matter only beside others."""
        chances = np.zeros(len(self._rows.features))
        places = rankdata(-self._rows.relevance()[:, self._usable], axis=1)
        chances[self._usable] = (1 / (places + 5)).sum(axis=0)
        return chances / chances.sum()

    @cached_property
    def _cumulative(self) -> list[float]:
        return self.chances[self._usable].cumsum().tolist()

    def individual(self, container: Callable[[], Any]) -> Any:
        """Draw a subset of any size."""
        columns: set[int] = set()
        size = random.randint(1, self._most)
        while len(columns) < size:
            columns.add(self._draw())
        return self._set(container(), columns)

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Give a child its parents' common columns and half of their others; or mutate it.

        Mixing alone finds no new column. With both here, the loop's default rates suit.
        """
        common, others = set(first) & set(second), sorted(set(first) ^ set(second))
        for child in first, second:
            if others and random.random() < _MIXING:
                self._set(child, common | {each for each in others if random.random() < 0.5})
            else:
                self.mutate(child)
        return first, second

    def mutate(self, subset: Any) -> tuple[Any]:
        """Drop a column (15% of the time), swap one (50%) or add one (35%)."""
        columns, move = set(subset), random.random()
        if move < 0.65:
            columns.remove(random.choice(subset))
        if move > 0.15:
            columns.add(self._draw())
        return (self._set(subset, columns),)

    def screen(self, breed: Callable[[], list[Any]], evaluated: Sequence[Any]) -> list[Any]:
        """Mutate further where nearly every child has been tried, as happens among few columns.

        The budget would otherwise trickle away over thousands of generations.
        """
        children, seen = breed(), set(map(tuple, evaluated))
        if len(set(map(tuple, children)) - seen) < _FEW_NEW * len(children):
            for child in children * _FURTHER_MUTATIONS:
                if tuple(child) in seen:
                    self.mutate(child)
                    del child.fitness.values
        return children

    def _draw(self) -> int:
        return random.choices(self._usable, cum_weights=self._cumulative)[0]

    def _set(self, subset: Any, columns: set[int]) -> Any:
        subset[:] = sorted(columns) or [self._draw()]
        while len(subset) > self._most:
            subset.remove(random.choice(subset))
        return subset
