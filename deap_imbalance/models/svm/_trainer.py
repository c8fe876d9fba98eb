"""Training committees without fitting any machine twice.

Crossover moves whole classes' rows, so that many pairs of them have met before.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from .._voting import Outputs
from ._committee import DECISIONS_AT_ONCE, SVMCommittee, winners
from ._machines import Machines, Samples, Solver, Task

# Machines, and for each a bit for every row of the table: set if it goes to the later class.
Voted = tuple[Machines, np.ndarray]
Vote = Callable[[Samples, list[Task]], Iterable[Voted]]  # It answers for the tasks in order.
Key = tuple[int, int]  # The numbers of the two segments that a machine is fitted on.


class SVMTrainer(Solver):
    """A solver that makes committees, and remembers machines in a quarter of its cache."""

    def __init__(self, X: np.ndarray, y: np.ndarray, **settings: float) -> None:
        super().__init__(X, y, **settings)
        self._pairs = list(combinations(range(self.n_classes), 2))
        self._forget()

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name != "kernel"}
        return kept | {"_segments": {}, "_known": {}, "_known_bytes": 0}

    def memory(self, size: int) -> float:
        """Return the bytes of the caches, for a usual run's machines of `size` rows."""
        known = min(400 * len(self._pairs) * (len(self.X) / 8 + 16 * size), self.cache_bytes / 4)
        kernel = 4 * len(self.X) ** 2 if self.keeps_kernel else 0
        return known + (kernel + min(4 * size * size, self.cache_bytes))

    def keeps_votes(self, n_members: int) -> bool:
        """Whether so many members' votes fit the limit, at a bit for each machine and row."""
        return n_members * len(self._pairs) * len(self.X) / 8 <= self.cache_bytes / 4

    def fit(self, samples: Samples) -> SVMCommittee:
        """Fit a member on each sample, which must hold every class."""
        if self._known and self._known.keys() >= set(keys := self._keys(samples)):
            known = [self._known[key] for key in keys]
            return self.committee(Machines.joined([batch.only(at) for _, batch, at in known]))
        return self.committee(self.solve(samples, self._tasks(samples)))

    def committee(self, machines: Machines) -> SVMCommittee:
        """Give the machines their support vectors, which frees them from the table."""
        rows, supports = np.unique(machines.rows, return_inverse=True)
        fitted = machines.ends, supports, machines.weights, machines.intercepts
        return SVMCommittee(*fitted, rows, self.X[rows], self.gamma, self.n_classes)

    def outputs(self, samples: Samples, *, probabilities: bool) -> Outputs:
        """Fit a member on each sample and apply it to the whole table."""
        if not probabilities and (self.keeps_kernel or self.keeps_votes(len(samples))):
            return Outputs(self.predicted(samples, self._vote), None)
        return self.fit(samples).outputs(self.X, probabilities=probabilities, kernel=self.kernel)

    def predicted(self, samples: Samples, vote: Vote) -> np.ndarray:
        """Return members x rows of class codes, asking `vote` for only the new machines."""
        if self._known_bytes > self.cache_bytes / 4:
            self._forget()
        keys = self._keys(samples)
        tasks = zip(keys, self._tasks(samples), strict=True)
        if new := {key: task for key, task in tasks if key not in self._known}:
            self._remember(iter(new), vote(samples, list(new.values())))

        packed = np.frombuffer(b"".join([self._known[key][0] for key in keys]), np.uint8)
        packed = packed.reshape(len(samples), len(self._pairs), -1)
        if self.n_classes == 2:
            return np.unpackbits(packed[:, 0], 1, len(self.X))
        predicted, _ = Outputs.empty(len(samples), len(self.X), self.n_classes, probabilities=False)
        for member, votes in enumerate(packed):
            predicted[member] = winners(np.unpackbits(votes, 1, len(self.X)), self.n_classes)
        return predicted

    def _tasks(self, samples: Samples) -> list[Task]:
        return [(member, a, b) for member in range(len(samples)) for a, b in self._pairs]

    def _vote(self, samples: Samples, tasks: list[Task]) -> Iterator[Voted]:
        if not self.keeps_kernel:
            machines = self.solve(samples, tasks)
            yield machines, self.committee(machines).packed_votes(self.X)
            return
        step = max(1, DECISIONS_AT_ONCE // len(self.X))
        for start in range(0, len(tasks), step):
            machines = self.solve(samples, tasks[start : start + step])
            decisions = machines.decisions(self.kernel, 0, len(self.X))
            yield machines, np.packbits(decisions >= 0, axis=1)

    def _remember(self, keys: Iterator[Key], answers: Iterable[Voted]) -> None:
        for batch, votes in answers:
            for place, own_votes in enumerate(votes):
                self._known[next(keys)] = own_votes.tobytes(), batch, place
            self._known_bytes += votes.size + 300 * len(votes) + 16 * len(batch.rows)

    def _forget(self) -> None:
        self._segments: dict[bytes, int] = {}  # A number for each segment's rows.
        self._known: dict[Key, tuple[bytes, Machines, int]] = {}  # Votes, batch and place in it.
        self._known_bytes = 0

    def _keys(self, samples: Samples) -> list[Key]:
        """Return a key for each task, the same wherever its two classes have the same rows."""
        rows, count = np.concatenate(samples), len(samples) * self.n_classes
        segments = self._segment_numbers(samples, rows)
        order = segments.astype(np.min_scalar_type(count)).argsort(kind="stable")  # A radix sort.
        text = rows[order].astype(np.uint32).tobytes()
        ends = 4 * np.bincount(segments, minlength=count).cumsum()  # In bytes.
        numbers = []
        for start, end in pairwise([0, *ends.tolist()]):
            segment = text[start:end]
            if (number := self._segments.get(segment)) is None:
                number = self._segments[segment] = len(self._segments)
                self._known_bytes += 100 + len(segment)
            numbers.append(number)
        firsts = range(0, count, self.n_classes)
        return [(numbers[at + a], numbers[at + b]) for at in firsts for a, b in self._pairs]
