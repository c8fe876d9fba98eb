"""Predicting with many fitted RBF SVMs at once."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._compiled import compiled
from ...storage import require, require_array, require_indices, storable
from .._voting import Outputs
from ._kernel import add_decisions
from ._lanes import LANES
from ._machines import NO_KERNEL, Machines, single
from ._rough import ERROR, rough_sums

# Bounds the scratch memory, and the time for which compiled code is deaf to Ctrl-C.
DECISIONS_AT_ONCE = 2**19


@compiled
def _tally(later: np.ndarray, n_classes: int) -> np.ndarray:
    """Sum machines x rows of support for a pair's later class into members x rows x classes."""
    members = 2 * len(later) // (n_classes * (n_classes - 1))
    totals, machine = np.zeros((members, later.shape[1], n_classes)), 0
    for member in range(members):
        for a in range(n_classes):
            for b in range(a + 1, n_classes):
                for row in range(later.shape[1]):
                    totals[member, row, a] += 1.0 - later[machine, row]
                    totals[member, row, b] += later[machine, row]
                machine += 1
    return totals


def winners(later_wins: np.ndarray, n_classes: int) -> np.ndarray:
    """Return members x rows of the class that wins the most pairs."""
    votes = later_wins.view(np.uint8)
    return votes if n_classes == 2 else _tally(votes, n_classes).argmax(axis=2)


@storable("mogasamp committee")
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

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", np.float32(self.gamma))  # A file holds it as a double.

    @property
    def held_rows(self) -> list[int]:
        """The training rows that are support vectors."""
        return self.rows.tolist()

    def check(self, n_features: int, n_classes: int) -> None:
        """Refuse stored arrays that compiled code could read past the end of."""
        require_array(self.points, np.float32, len(self.rows), n_features)
        require_array(self.supports, np.int64, None)
        require_array(self.weights, float, len(self.supports))
        require_array(self.ends, np.int64, None)
        require_array(self.intercepts, float, len(self.ends))
        require_indices(self.supports, len(self.points))
        require(len(np.unique(self.supports)) == len(self.points), "a support vector is unused")
        stretches = np.diff(self.ends, prepend=0)
        is_covered = stretches.min() >= 0 and self.ends[-1] == len(self.supports)
        require(is_covered, "its machines do not share out its weights")
        is_whole = self.n_classes == n_classes and len(self.ends) % math.comb(n_classes, 2) == 0
        require(is_whole, "a pair of classes has no machine")

    def decisions(self, X: np.ndarray) -> np.ndarray:
        """Return machines x rows, positive toward the later class of a machine's pair."""
        sums = self.intercepts[:, None].repeat(len(X), axis=1)
        add_decisions(*self._by_point, self.gamma, False, single(X), sums)
        return sums

    def outputs(
        self, X: np.ndarray, *, probabilities: bool, kernel: np.ndarray = NO_KERNEL
    ) -> Outputs:
        """Apply the members to `X`; `kernel` is for when `X` is the training table."""
        pairs = math.comb(self.n_classes, 2)
        members = len(self.intercepts) // pairs
        result = Outputs.empty(members, len(X), self.n_classes, probabilities=probabilities)
        for chunk in self._chunks(len(X)):
            if len(kernel):
                batch = Machines(self.ends, self.rows[self.supports], self.weights, self.intercepts)
                sums = batch.decisions(kernel, chunk.start, len(X[chunk]))
            elif probabilities:
                sums = self.decisions(X[chunk])
            else:
                sums = self._signed(single(X[chunk]))
            result.predicted[:, chunk] = winners(sums >= 0, self.n_classes)
            if result.probabilities is not None:
                confidences = 0.5 + 0.5 * sums / (1 + np.abs(sums))
                result.probabilities[:, chunk] = _tally(confidences, self.n_classes) / pairs
        return result

    def packed_votes(self, X: np.ndarray) -> np.ndarray:
        """Return machines x bytes, with a bit for each `single` row, set for the later class."""
        return np.hstack([np.packbits(self._signed(X[at]) >= 0, 1) for at in self._chunks(len(X))])

    def _chunks(self, n_rows: int) -> list[slice]:
        step = max(256, DECISIONS_AT_ONCE // len(self.intercepts) // LANES * LANES)
        return [slice(start, start + step) for start in range(0, n_rows, step)]

    def _signed(self, X: np.ndarray) -> np.ndarray:
        """Return numbers with the signs of the `decisions`: rough sums, where those will do."""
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
        """The weights grouped by support vector, as `add_decisions` takes them."""
        order = np.argsort(self.supports, kind="stable")
        machines = self.ends.searchsorted(order, "right")
        return self.points, np.bincount(self.supports).cumsum(), machines, self.weights[order]
