"""Many RBF SVMs on samples of one table, fitted and applied as a batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations
from typing import Any, NamedTuple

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


class Machines(NamedTuple):
    """Fitted machines, which mean something only beside their training table."""

    ends: np.ndarray  # Of each machine's stretch of `rows` and `weights`.
    rows: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Machines"]) -> "Machines":
        """Return what fitting all the parts at once gives."""
        ends = np.concatenate([np.diff(part.ends, prepend=0) for part in parts]).cumsum()
        return cls(ends, *map(np.concatenate, list(zip(*parts, strict=True))[1:]))


Voted = tuple[Machines, np.ndarray]
"""Machines, and for each a bit for every row of the table: set if it goes to the later class."""

Vote = Callable[[Sequence[np.ndarray], list[Any]], Iterable[Voted]]
"""Takes the arguments of `SVMTrainer.solve`, and answers for its tasks in order."""


class _Known(NamedTuple):
    """What a trainer remembers of a machine."""

    votes: bytes
    batch: Machines
    place: int


def _gathered(known: list[_Known]) -> Machines:
    spans = [slice(batch.ends[at - 1] if at else 0, batch.ends[at]) for _, batch, at in known]
    rows = [each.batch.rows[span] for each, span in zip(known, spans, strict=True)]
    weights = [each.batch.weights[span] for each, span in zip(known, spans, strict=True)]
    intercepts = np.array([batch.intercepts[at] for _, batch, at in known])
    ends = np.cumsum([*map(len, rows)])
    return Machines(ends, np.concatenate(rows), np.concatenate(weights), intercepts)


@compiled
def _sort_by_class(
    rows: np.ndarray, starts: np.ndarray, y: np.ndarray, counts: np.ndarray, out: np.ndarray
) -> None:
    """Add to samples x classes `counts`, and fill `out` with each sample, a class at a time."""
    ends = np.empty(counts.shape[1], np.int64)
    for sample in range(len(counts)):
        own, end = rows[starts[sample] : starts[sample + 1]], starts[sample]
        for row in own:
            counts[sample, y[row]] += 1
        for code in range(len(ends)):
            ends[code], end = end, end + counts[sample, code]
        for row in own:
            out[ends[y[row]]] = row
            ends[y[row]] += 1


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
        for chunk in self._chunks(len(X)):
            if len(kernel):
                sums = np.repeat(self.intercepts[:, None], len(X[chunk]), axis=1)
                rows = self.rows[self.supports]
                add_cached_decisions(self.ends, rows, self.weights, kernel, chunk.start, sums)
            else:
                sums = (self.decisions if probabilities else self._signed)(single(X[chunk]))
            result.predicted[:, chunk] = _winners(sums >= 0, self.n_classes)
            if result.probabilities is not None:
                confidences = 0.5 + 0.5 * sums / (1 + np.abs(sums))
                result.probabilities[:, chunk] = _by_class(confidences, self.n_classes) / pairs
        return result

    def packed_votes(self, X: np.ndarray) -> np.ndarray:
        """Return machines x bytes, with a bit for each `single` row, set for the later class."""
        return np.hstack([np.packbits(self._signed(X[at]) >= 0, 1) for at in self._chunks(len(X))])

    def _chunks(self, n_rows: int) -> list[slice]:
        step = max(256, _DECISIONS_AT_ONCE // len(self.intercepts) // LANES * LANES)
        return [slice(start, start + step) for start in range(0, n_rows, step)]

    def _signed(self, X: np.ndarray) -> np.ndarray:
        """Return numbers with the signs of the `decisions`."""
        *_, machines, weights = self._by_point
        sums, remoteness = rough_sums(*self._by_point, self.gamma, False, X)
        sums += self.intercepts[:, None].astype(np.float32)
        margins = ERROR * np.bincount(machines, np.abs(weights)).max() * remoteness
        doubtful = ~(np.abs(sums).min(axis=0) > margins)  # So is a NaN, after an overflow.
        doubtful |= ERROR * remoteness > 1  # An error in an exponent then outgrows its margin.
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
        self._forget()

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name != "kernel"}
        return kept | {"_segments": {}, "_known": {}, "_known_bytes": 0}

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
        """Return the bytes of the caches, for a usual run's machines of `size` rows."""
        known = min(400 * len(self._pairs) * (len(self.X) / 8 + 16 * size), self.cache_bytes / 4)
        kernels = self.keeps_kernel * 4 * len(self.X) ** 2 + min(4 * size * size, self.cache_bytes)
        return known + kernels

    def fit(self, samples: Sequence[np.ndarray]) -> SVMCommittee:
        """Fit a member on each sample, which must hold every class."""
        if self._known and self._known.keys() >= set(keys := self._keys(samples)):
            return self.committee(_gathered([self._known[key] for key in keys]))
        tasks = [(member, *pair) for member in range(len(samples)) for pair in self._pairs]
        return self.committee(self.solve(samples, tasks))

    def outputs(self, samples: Sequence[np.ndarray], *, probabilities: bool) -> Outputs:
        """Fit a member on each sample and apply it to the whole table."""
        if probabilities or not (self.keeps_kernel or self.keeps_votes(len(samples))):
            committee = self.fit(samples)
            return committee.outputs(self.X, probabilities=probabilities, kernel=self.kernel)
        return Outputs(self.predicted(samples, self._vote), None)

    def keeps_votes(self, n_members: int) -> bool:
        """Whether so many members' votes fit the limit, at a bit for each machine and row."""
        return n_members * len(self._pairs) * len(self.X) / 8 <= self.cache_bytes / 4

    def predicted(self, samples: Sequence[np.ndarray], vote: Vote) -> np.ndarray:
        """Return members x rows of class codes, asking `vote` for only the machines that are new.

        Crossover moves whole classes' rows, so that many pairs of them have met before.
        """
        if self._known_bytes > self.cache_bytes / 4:
            self._forget()
        keys, pairs, known = self._keys(samples), self._pairs, self._known
        new = {
            key: (at // len(pairs), *pairs[at % len(pairs)])
            for at, key in enumerate(keys)
            if key not in known
        }
        waiting = iter(new)
        for machines, votes in vote(samples, [*new.values()]) if new else ():
            for place, own in enumerate(votes):
                known[next(waiting)] = _Known(own.tobytes(), machines, place)
            self._known_bytes += votes.size + 300 * len(votes) + 16 * len(machines.rows)
        packed = np.frombuffer(b"".join([known[key].votes for key in keys]), np.uint8)
        packed = packed.reshape(len(samples), len(self._pairs), -1)
        if self.n_classes == 2:
            return np.unpackbits(packed[:, 0], 1, len(self.X))
        predicted = Outputs.empty(len(samples), len(self.X), self.n_classes, probabilities=False)[0]
        for codes, votes in zip(predicted, packed, strict=True):
            codes[:] = _winners(np.unpackbits(votes, 1, len(self.X)), self.n_classes)
        return predicted

    def solve(self, samples: Sequence[np.ndarray], tasks: list[Any]) -> Machines:
        """Fit a machine for each (member, class, later class)."""
        rows, starts = np.concatenate(samples), np.array([0, *accumulate(map(len, samples))])
        size = max(map(len, samples))
        if self.n_classes > 2:
            size = 2 * int(self._by_class(samples)[0].max())
        ends, intercepts = np.empty(len(tasks), np.int64), np.empty(len(tasks))
        supports, weights = np.empty(size * len(tasks), np.int64), np.empty(size * len(tasks))
        table = self.X, self.kernel, self.gamma, self.C, rows, self.y[rows], starts, np.array(tasks)
        solve_pairs(
            *table, solver_cache(size, self.cache_bytes), ends, supports, weights, intercepts
        )
        return Machines(ends, supports[: ends[-1]].copy(), weights[: ends[-1]].copy(), intercepts)

    def committee(self, machines: Machines) -> SVMCommittee:
        """Give the machines their support vectors, which frees them from the table."""
        rows, supports = np.unique(machines.rows, return_inverse=True)
        fitted = machines.ends, supports, machines.weights, machines.intercepts
        return SVMCommittee(*fitted, rows, self.X[rows], self.gamma, self.n_classes)

    def _vote(self, samples: Sequence[np.ndarray], tasks: list[Any]) -> Iterator[Voted]:
        if not self.keeps_kernel:
            machines = self.solve(samples, tasks)
            yield machines, self.committee(machines).packed_votes(self.X)
            return
        step = max(1, _DECISIONS_AT_ONCE // len(self.X))
        for start in range(0, len(tasks), step):
            machines = self.solve(samples, tasks[start : start + step])
            sums = machines.intercepts[:, None].repeat(len(self.X), axis=1)
            add_cached_decisions(*machines[:3], self.kernel, 0, sums)
            yield machines, np.packbits(sums >= 0, axis=1)

    def _forget(self) -> None:
        # A number for each class's rows in a sample, and the machine of two such numbers.
        self._segments: dict[bytes, int] = {}
        self._known: dict[tuple[int, int], _Known] = {}
        self._known_bytes = 0

    def _keys(self, samples: Sequence[np.ndarray]) -> list[tuple[int, int]]:
        """Return a key for each machine, the same wherever its two classes have the same rows."""
        counts, rows = self._by_class(samples)
        text, numbers, start = rows.tobytes(), [], 0
        for end in (counts.cumsum() * rows.itemsize).tolist():
            if (number := self._segments.get(segment := text[start:end])) is None:
                number = self._segments[segment] = len(self._segments)
                self._known_bytes += 100 + len(segment)
            numbers.append(number)
            start = end
        firsts = range(0, len(numbers), self.n_classes)
        return [(numbers[at + a], numbers[at + b]) for at in firsts for a, b in self._pairs]

    def _by_class(self, samples: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        rows, starts = np.concatenate(samples), np.array([0, *accumulate(map(len, samples))])
        counts = np.zeros((len(samples), self.n_classes), np.int64)
        ordered = np.empty(len(rows), np.uint32)
        _sort_by_class(rows, starts, self.y, counts, ordered)
        return counts, ordered
