"""Many RBF SVMs on samples of one table, fitted and applied as a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from ..._memory import MEGABYTE
from .._voting import Outputs
from ._kernel import add_cached_decisions, add_decisions, fill_kernel
from ._smo import solve_many

NO_KERNEL = np.empty((0, 0), np.float32)

# Bounds the scratch memory, and the time for which compiled code is deaf to Ctrl-C.
_DECISIONS_AT_ONCE = 2**19


def single(X: np.ndarray) -> np.ndarray:
    """Return `X` as the compiled code takes it: finite, in single precision and row order."""
    return np.clip(X, -1e15, 1e15, out=np.empty(X.shape, np.float32), casting="unsafe")


def solver_cache(size: int, limit: float) -> np.ndarray:
    """Return the solver's scratch space for samples of up to `size` rows, within `limit` bytes."""
    return np.empty(max(2 * size, min(size * size, int(limit) // 4)), np.float32)


@dataclass(frozen=True, eq=False)
class SVMCommittee:
    """Fitted members, each with one machine for every pair of classes, as in libsvm."""

    rows: np.ndarray  # The support vectors' training rows, each once and in order.
    points: np.ndarray
    weights: np.ndarray  # Support vectors x machines.
    intercepts: np.ndarray
    gamma: np.float32
    n_classes: int

    @classmethod
    def joined(cls, parts: Sequence["SVMCommittee"]) -> "SVMCommittee":
        """Return the committee that fitting all the parts' members at once gives."""
        rows, first = np.unique(np.concatenate([part.rows for part in parts]), return_index=True)
        blocks = [np.zeros((len(rows), len(part.intercepts))) for part in parts]
        for block, part in zip(blocks, parts, strict=True):
            block[np.searchsorted(rows, part.rows)] = part.weights
        points = np.concatenate([part.points for part in parts])[first]
        intercepts = np.concatenate([part.intercepts for part in parts])
        return cls(rows, points, np.hstack(blocks), intercepts, parts[0].gamma, parts[0].n_classes)

    def decisions(self, X: np.ndarray) -> np.ndarray:
        """Return machines x rows, positive toward the later class of a machine's pair."""
        sums = np.repeat(self.intercepts[:, None], len(X), axis=1)
        add_decisions(self.points, self.weights, self.gamma, False, single(X), sums)
        return sums

    def outputs(
        self, X: np.ndarray, *, probabilities: bool, kernel: np.ndarray = NO_KERNEL
    ) -> Outputs:
        """Apply the members to `X`; `kernel` is for when `X` is the training table."""
        pairs = list(combinations(range(self.n_classes), 2))
        members = len(self.intercepts) // len(pairs)
        result = Outputs.empty(members, len(X), self.n_classes, probabilities=probabilities)
        step = max(256, _DECISIONS_AT_ONCE // len(self.intercepts))
        for start in range(0, len(X), step):
            chunk = slice(start, start + step)
            if len(kernel):
                sums = np.repeat(self.intercepts[:, None], len(X[chunk]), axis=1)
                add_cached_decisions(self.rows, self.weights, kernel, start, sums)
            else:
                sums = self.decisions(X[chunk])
            by_pair = sums.reshape(members, len(pairs), -1).swapaxes(0, 1)
            later_wins = by_pair >= 0
            result.predicted[:, chunk] = (
                later_wins[0] if len(pairs) == 1 else self._tally(later_wins).argmax(axis=2)
            )
            if result.probabilities is not None:
                confidences = 0.5 + 0.5 * by_pair / (1 + np.abs(by_pair))
                result.probabilities[:, chunk] = self._tally(confidences) / len(pairs)
        return result

    def _tally(self, later: np.ndarray) -> np.ndarray:
        """Sum pairs x members x rows of support for the later class, by class."""
        totals = np.zeros((*later.shape[1:], self.n_classes))
        for (a, b), support in zip(combinations(range(self.n_classes), 2), later, strict=True):
            totals[..., a] += 1.0 - support
            totals[..., b] += support
        return totals


class SVMTrainer:
    """Fits SVMs on samples of one table, sharing its kernel if that fits in `cache_size` MB."""

    def __init__(
        self, X: np.ndarray, y: np.ndarray, *, C: float, gamma: float, cache_size: float
    ) -> None:
        self.X, self.y, self.n_classes = single(X), y, int(y.max()) + 1
        self.C, self.gamma, self.cache_bytes = float(C), np.float32(gamma), cache_size * MEGABYTE

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "kernel"}

    @property
    def keeps_kernel(self) -> bool:
        """Whether the kernel among all rows fits the limit."""
        return 4 * len(self.X) ** 2 <= self.cache_bytes

    @cached_property
    def kernel(self) -> np.ndarray:
        """The kernel among all rows, or an empty one where that would pass the limit."""
        size = len(self.X)
        if not self.keeps_kernel:
            return NO_KERNEL
        kernel = np.empty((size, size), np.float32)
        fill_kernel(self.X, np.array(self.X.T, order="C"), self.gamma, kernel)
        return kernel

    def memory(self, size: int) -> float:
        """Return the bytes of the two caches, for machines of `size` rows."""
        return self.keeps_kernel * 4 * len(self.X) ** 2 + min(4 * size * size, self.cache_bytes)

    def fit(self, samples: Sequence[np.ndarray]) -> SVMCommittee:
        """Fit a member on each sample, which must hold every class."""
        if self.n_classes == 2:
            parts, later = list(samples), [1] * len(samples)
        else:
            pairs = list(combinations(range(self.n_classes), 2))
            labelled = [(sample, self.y[sample]) for sample in samples]
            parts = [rows[(y == a) | (y == b)] for rows, y in labelled for a, b in pairs]
            later = [b for _, b in pairs] * len(samples)
        sizes = [len(part) for part in parts]
        rows, machine = np.concatenate(parts), np.repeat(np.arange(len(parts)), sizes)
        bounds = np.where(self.y[rows] == np.repeat(later, sizes), self.C, -self.C)
        starts, cache = np.cumsum([0, *sizes]), solver_cache(max(sizes), self.cache_bytes)
        weights, intercepts = np.empty(len(rows)), np.empty(len(parts))
        solve_many(
            self.X, self.kernel, self.gamma, rows, bounds, starts, cache, weights, intercepts
        )

        active = weights != 0
        is_support = np.zeros(len(self.X), dtype=bool)
        is_support[rows[active]] = True
        supports = np.flatnonzero(is_support)
        cells = (np.cumsum(is_support) - 1)[rows[active]] * len(parts) + machine[active]
        matrix = np.bincount(cells, weights[active], minlength=len(supports) * len(parts))
        return SVMCommittee(
            supports,
            self.X[supports],
            matrix.reshape(len(supports), len(parts)),
            intercepts,
            self.gamma,
            self.n_classes,
        )

    def outputs(self, samples: Sequence[np.ndarray], *, probabilities: bool) -> Outputs:
        """Fit a member on each sample and apply it to the whole table."""
        return self.fit(samples).outputs(self.X, probabilities=probabilities, kernel=self.kernel)
