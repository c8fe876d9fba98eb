"""Many RBF SVMs on samples of one table, fitted and applied as a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from ..._compiled import compiled
from ..._memory import MEGABYTE
from .._voting import Outputs
from ._kernel import add_cached_decisions, add_decisions, fill_kernel
from ._lanes import LANES
from ._rough import ERROR, rough_sums
from ._smo import solve_pairs, solver_cache

NO_KERNEL = np.empty((0, 0), np.float32)

# Bounds the scratch memory, and the time for which compiled code is deaf to Ctrl-C.
_DECISIONS_AT_ONCE = 2**19


def single(X: np.ndarray) -> np.ndarray:
    """Return `X` as the compiled code takes it: finite, in single precision and row order."""
    return np.clip(X, -1e15, 1e15, out=np.empty(X.shape, np.float32), casting="unsafe")


@compiled
def _tally(later: np.ndarray, totals: np.ndarray) -> None:
    """Add machines x rows of support for a pair's later class to members x classes x rows."""
    machine = 0
    for member in range(len(totals)):
        for a in range(totals.shape[1]):
            for b in range(a + 1, totals.shape[1]):
                for row in range(later.shape[1]):
                    totals[member, a, row] += 1.0 - later[machine, row]
                    totals[member, b, row] += later[machine, row]
                machine += 1


def _by_class(later: np.ndarray, n_classes: int) -> np.ndarray:
    """Return members x rows x classes of the support from each pair of classes."""
    if n_classes == 2:
        return np.stack([1.0 - later, later], axis=2)
    members = 2 * len(later) // (n_classes * (n_classes - 1))
    totals = np.zeros((members, n_classes, later.shape[1]))
    _tally(later, totals)
    return totals.swapaxes(1, 2)


def _winners(later_wins: np.ndarray, n_classes: int) -> np.ndarray:
    votes = later_wins.view(np.uint8)
    return votes if n_classes == 2 else _by_class(votes, n_classes).argmax(axis=2)


@dataclass(frozen=True, eq=False)
class SVMCommittee:
    """Fitted members, each with one machine for every pair of classes, as in libsvm."""

    ends: np.ndarray  # Of each machine's stretch of `supports` and `weights`.
    supports: np.ndarray  # Places in `rows`.
    weights: np.ndarray
    intercepts: np.ndarray
    rows: np.ndarray  # The support vectors' training rows, each once and in order.
    points: np.ndarray
    gamma: np.float32
    n_classes: int

    @classmethod
    def joined(cls, parts: Sequence["SVMCommittee"]) -> "SVMCommittee":
        """Return the committee that fitting all the parts' members at once gives."""
        rows, first = np.unique(np.concatenate([part.rows for part in parts]), return_index=True)
        return cls(
            np.concatenate([np.diff(part.ends, prepend=0) for part in parts]).cumsum(),
            np.concatenate([rows.searchsorted(part.rows)[part.supports] for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.intercepts for part in parts]),
            rows,
            np.concatenate([part.points for part in parts])[first],
            parts[0].gamma,
            parts[0].n_classes,
        )

    def decisions(self, X: np.ndarray) -> np.ndarray:
        """Return machines x rows, positive toward the later class of a machine's pair."""
        sums = np.repeat(self.intercepts[:, None], len(X), axis=1)
        add_decisions(*self._by_point, self.gamma, False, single(X), sums)
        return sums

    def outputs(
        self, X: np.ndarray, *, probabilities: bool, kernel: np.ndarray = NO_KERNEL
    ) -> Outputs:
        """Apply the members to `X`; `kernel` is for when `X` is the training table."""
        pairs = self.n_classes * (self.n_classes - 1) // 2
        members = len(self.intercepts) // pairs
        result = Outputs.empty(members, len(X), self.n_classes, probabilities=probabilities)
        step = max(256, _DECISIONS_AT_ONCE // len(self.intercepts))
        for start in range(0, len(X), step):
            chunk = slice(start, start + step)
            if len(kernel):
                sums = np.repeat(self.intercepts[:, None], len(X[chunk]), axis=1)
                rows = self.rows[self.supports]
                add_cached_decisions(self.ends, rows, self.weights, kernel, start, sums)
            else:
                sums = self.decisions(X[chunk]) if probabilities else self._signed(X[chunk])
            result.predicted[:, chunk] = _winners(sums >= 0, self.n_classes)
            if result.probabilities is not None:
                confidences = 0.5 + 0.5 * sums / (1 + np.abs(sums))
                result.probabilities[:, chunk] = _by_class(confidences, self.n_classes) / pairs
        return result

    def _signed(self, X: np.ndarray) -> np.ndarray:
        """Return numbers with the signs of the `decisions`."""
        *_, machines, weights = self._by_point
        sums, remoteness = rough_sums(*self._by_point, self.gamma, False, single(X))
        sums += self.intercepts[:, None].astype(np.float32)
        margins = ERROR * np.bincount(machines, np.abs(weights)).max() * remoteness
        doubtful = ~(np.abs(sums).min(axis=0) > margins)  # So is a NaN, after an overflow.
        sums[:, doubtful] = np.sign(self.decisions(X[doubtful]))
        return sums

    @cached_property
    def _by_point(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        order = np.argsort(self.supports, kind="stable")
        machines = self.ends.searchsorted(order, "right")
        return self.points, np.bincount(self.supports).cumsum(), machines, self.weights[order]


class SVMTrainer:
    """Fits SVMs on samples of one table, sharing its kernel if that fits in `cache_size` MB."""

    def __init__(
        self, X: np.ndarray, y: np.ndarray, *, C: float, gamma: float, cache_size: float
    ) -> None:
        self.X, self.y, self.n_classes = single(X), y, int(y.max()) + 1
        self.C, self.gamma, self.cache_bytes = float(C), np.float32(gamma), cache_size * MEGABYTE
        self._pairs = list(combinations(range(self.n_classes), 2))
        # A number for each class's rows in a sample, and the packed votes of two such numbers.
        self._segments: dict[bytes, int] = {}
        self._votes: dict[tuple[int, int], bytes] = {}

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name != "kernel"}
        return kept | {"_segments": {}, "_votes": {}}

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

    def memory(self, size: int) -> float:
        """Return the bytes of the two caches, for machines of `size` rows."""
        return self.keeps_kernel * 4 * len(self.X) ** 2 + min(4 * size * size, self.cache_bytes)

    def fit(self, samples: Sequence[np.ndarray]) -> SVMCommittee:
        """Fit a member on each sample, which must hold every class."""
        machines = [(member, *pair) for member in range(len(samples)) for pair in self._pairs]
        ends, rows, weights, intercepts = self._solve(samples, machines)
        rows, supports = np.unique(rows, return_inverse=True)
        fitted = ends, supports, weights, intercepts
        return SVMCommittee(*fitted, rows, self.X[rows], self.gamma, self.n_classes)

    def outputs(self, samples: Sequence[np.ndarray], *, probabilities: bool) -> Outputs:
        """Fit a member on each sample and apply it to the whole table."""
        if probabilities or not self.keeps_kernel:
            committee = self.fit(samples)
            return committee.outputs(self.X, probabilities=probabilities, kernel=self.kernel)
        packed = np.frombuffer(b"".join(self._packed_votes(samples)), np.uint8)
        packed = packed.reshape(len(samples) * len(self._pairs), -1)
        return Outputs(_winners(np.unpackbits(packed, 1, len(self.X)), self.n_classes), None)

    def _packed_votes(self, samples: Sequence[np.ndarray]) -> list[bytes]:
        """Return every machine's votes, fitting only the new ones.

        Crossover moves whole classes' rows, so that most pairs of them have met before.
        """
        if (len(self._votes) + 64 * len(self._segments)) * (
            200 + len(self.X) / 8
        ) > self.cache_bytes / 4:
            self._segments, self._votes = {}, {}
        keys, new, known = [], {}, self._segments
        for member, rows in enumerate(samples):
            y = self.y[rows]
            own = [
                known.setdefault(rows[y == c].tobytes(), len(known)) for c in range(self.n_classes)
            ]
            for a, b in self._pairs:
                keys.append(key := (own[a], own[b]))
                if key not in self._votes:
                    new[key] = member, a, b
        waiting, step = list(new), max(1, _DECISIONS_AT_ONCE // len(self.X))
        for start in range(0, len(waiting), step):
            batch = waiting[start : start + step]
            *fitted, intercepts = self._solve(samples, [new[key] for key in batch])
            sums = np.repeat(intercepts[:, None], len(self.X), axis=1)
            add_cached_decisions(*fitted, self.kernel, 0, sums)
            self._votes.update(zip(batch, map(bytes, np.packbits(sums >= 0, axis=1)), strict=True))
        return [self._votes[key] for key in keys]

    def _solve(self, samples: Sequence[np.ndarray], machines: list[Any]) -> list[np.ndarray]:
        """Fit each (member, class, later class); return ends, support rows, weights, intercepts."""
        rows, starts = np.concatenate(samples), np.cumsum([0, *map(len, samples)])
        labels, owner = self.y[rows], np.repeat(np.arange(len(samples)), np.diff(starts))
        size = 2 * np.bincount(owner * self.n_classes + labels).max()
        ends, intercepts = np.empty(len(machines), np.int64), np.empty(len(machines))
        supports, weights = np.empty(size * len(machines), np.int64), np.empty(size * len(machines))
        table = self.X, self.kernel, self.gamma, self.C, rows, labels, starts, np.array(machines)
        solve_pairs(
            *table, solver_cache(size, self.cache_bytes), ends, supports, weights, intercepts
        )
        return [ends, supports[: ends[-1]], weights[: ends[-1]].copy(), intercepts]
