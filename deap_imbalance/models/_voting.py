"""What a committee's members say, and their majority vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from ..storage import require, storable


class Outputs(NamedTuple):
    """The answers of several members on the same rows."""

    predicted: np.ndarray  # Members x rows of class codes.
    probabilities: np.ndarray | None  # Members x rows x classes, summing to 1 over the classes.

    @classmethod
    def empty(cls, members: int, rows: int, n_classes: int, *, probabilities: bool) -> Self:
        """Return unfilled arrays, as small as they can be."""
        return cls(
            np.empty((members, rows), np.min_scalar_type(n_classes)),
            np.empty((members, rows, n_classes), np.float32) if probabilities else None,
        )


class Committee(Protocol):
    """Fitted members that answer together."""

    def outputs(self, X: np.ndarray, *, probabilities: bool) -> Outputs:
        """Apply every member to encoded rows."""


@storable("majority vote")
@dataclass(frozen=True, eq=False)
class MajorityVote:
    """One member, one vote; a tie goes to the class that comes first in `rarity`."""

    committee: Committee
    rarity: tuple[int, ...]

    def check(self, n_features: int, n_classes: int) -> None:
        require(sorted(self.rarity) == list(range(n_classes)), "its vote has other classes")
        committee: Any = self.committee
        committee.check(n_features, n_classes)

    def predict_proba(self, Z: np.ndarray) -> np.ndarray:
        """Return each class's share of the votes.

        One extra vote is split among the classes, so that it cannot overturn a lead. Rarer
        classes get more of it, which settles ties. So do those that the members lean to, which
        orders the many rows with equal votes and so gives ROC curves their shape.
        """
        predicted, confidences = self.committee.outputs(Z, probabilities=True)
        assert confidences is not None
        classes = len(self.rarity)
        votes = np.stack([(predicted == code).sum(axis=0) for code in range(classes)], axis=1)
        extra = np.argsort(self.rarity[::-1]) + 0.01 + 0.98 * confidences.mean(axis=0, dtype=float)
        return (votes + extra / extra.sum(axis=1, keepdims=True)) / (len(predicted) + 1)


def ties_to_rarest(votes: np.ndarray, rarity: Sequence[int]) -> np.ndarray:
    """Turn rows x classes of votes into probabilities, in which the rarer of equals is larger.

    Votes tie often, and the winner must not depend on how the labels are spelt.
    """
    votes = votes * (1 - 1e-9 * np.argsort(rarity))
    return votes / votes.sum(axis=1, keepdims=True)
