"""Fitting many RBF SVMs on samples of one table, packed in flat arrays for the compiled code."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from ..._memory import MEGABYTE
from ._kernel import add_cached_decisions, fill_kernel
from ._lanes import LANES
from ._smo import solve_pairs, solver_cache

NO_KERNEL = np.empty((0, 0), np.float32)

Samples = Sequence[np.ndarray]  # Each member's rows of the table.
Task = tuple[int, int, int]  # A machine to fit: its member, its class and its later class.


def single(X: np.ndarray) -> np.ndarray:
    """Return `X` as the compiled code takes it: finite, in single precision and row order."""
    return np.clip(X, -1e15, 1e15, out=np.empty(X.shape, np.float32), casting="unsafe")


class Machines(NamedTuple):
    """Fitted machines, which mean something only beside their training table."""

    ends: np.ndarray  # Of each machine's stretch of `rows` and `weights`.
    rows: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Return what fitting all the parts at once gives."""
        ends, rows, weights, intercepts = zip(*parts, strict=True)
        starts = accumulate(map(len, rows), initial=0)
        shifted = [start + own for start, own in zip(starts, ends, strict=False)]
        return cls(*map(np.concatenate, (shifted, rows, weights, intercepts)))

    def only(self, place: int) -> "Machines":
        """Return one of the machines."""
        start = self.ends[place - 1] if place else 0
        one, span = slice(place, place + 1), slice(start, self.ends[place])
        rows, weights = self.rows[span], self.weights[span]
        return Machines(self.ends[one] - start, rows, weights, self.intercepts[one])

    def decisions(self, kernel: np.ndarray, first_row: int, n_rows: int) -> np.ndarray:
        """Return machines x rows for a stretch of the training table, whose `kernel` is known."""
        sums = self.intercepts[:, None].repeat(n_rows, axis=1)
        add_cached_decisions(self.ends, self.rows, self.weights, kernel, first_row, sums)
        return sums


class Solver:
    """Fits machines on one table, sharing its kernel if that fits in `cache_size` MB."""

    def __init__(
        self, X: np.ndarray, y: np.ndarray, *, C: float, gamma: float, cache_size: float
    ) -> None:
        self.X, self.y, self.n_classes = single(X), y, int(y.max()) + 1
        self.C, self.gamma, self.cache_bytes = float(C), np.float32(gamma), cache_size * MEGABYTE

    @property
    def keeps_kernel(self) -> bool:
        """Whether the kernel among all rows fits the limit."""
        return 4 * len(self.X) ** 2 <= self.cache_bytes

    @cached_property
    def kernel(self) -> np.ndarray:
        """The kernel among all rows, or an empty one where that would pass the limit."""
        if not self.keeps_kernel:
            return NO_KERNEL
        kernel = np.empty((len(self.X), len(self.X) + -len(self.X) % LANES), np.float32)
        fill_kernel(self.X, self.gamma, kernel)
        return kernel

    def solve(self, samples: Samples, tasks: list[Task]) -> Machines:
        """Fit a machine for each task."""
        rows = np.concatenate(samples)
        starts = np.array([0, *accumulate(map(len, samples))])
        most_rows = max(map(len, samples))
        if self.n_classes > 2:  # A machine sees only two of the classes.
            most_rows = 2 * int(np.bincount(self._segment_numbers(samples, rows)).max())
        ends, intercepts = np.empty(len(tasks), np.int64), np.empty(len(tasks))
        room = most_rows * len(tasks)
        supports, weights = np.empty(room, np.int64), np.empty(room)
        cache = solver_cache(most_rows, self.cache_bytes)
        table = self.X, self.kernel, self.gamma, self.C, rows, self.y[rows], starts
        solve_pairs(*table, np.array(tasks), cache, ends, supports, weights, intercepts)
        return Machines(ends, supports[: ends[-1]].copy(), weights[: ends[-1]].copy(), intercepts)

    def _segment_numbers(self, samples: Samples, rows: np.ndarray) -> np.ndarray:
        """Number the samples' joined `rows` by segment, which is one class of one sample."""
        firsts = self.n_classes * np.arange(len(samples))
        return firsts.repeat([*map(len, samples)]) + self.y[rows]
