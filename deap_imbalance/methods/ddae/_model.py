"""DDAE's data blocks: dealing rows into them, fitting them, and their weighted vote."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...models.lmnn import learn_map, neighbour_margins, product
from ...storage import require, require_array, require_indices, storable
from ._adaptive_weights import Confusion, unstable_confusion

# Added to the negative side, so that a tied vote is negative in the scores too.
_TIE_BREAK = 1e-12


@dataclass(frozen=True)
class BlockSettings:
    """A `DDAEClassifier`'s parameters, checked, with the defaults worked out for one table."""

    n_blocks: int
    n_neighbors: int
    push_weight: float
    lmnn_iterations: int  # 0 switches metric learning off.
    shared_metric: bool
    adaptive_weights: bool
    tau: float
    overall_weights: Callable[[Sequence[Confusion]], tuple[float, float]]

    def weights(self, confusions: Sequence[Confusion]) -> tuple[float, float]:
        """Return the (negative, positive) weights for a vote of blocks with these confusions."""
        return self.overall_weights(confusions) if self.adaptive_weights else (1.0, 1.0)


@storable("ddae block")
@dataclass(frozen=True, eq=False)
class Block:
    """k-NN over one block's rows in its own mapped space."""

    mapping: np.ndarray | None
    points: np.ndarray  # A column for each mapped row, the positive ones first.
    n_positive: int
    n_neighbors: int
    confusion: Confusion  # Of its own unstable rows; all 0 without adaptive weights.

    def check(self, n_features: int) -> None:
        """Refuse stored arrays that compiled code could read past the end of."""
        if self.mapping is not None:
            require_array(self.mapping, float, n_features, None)
        width = n_features if self.mapping is None else self.mapping.shape[1]
        require_array(self.points, float, width, None)
        require(0 < self.n_positive <= self.points.shape[1], "a block has no positive row")
        require(self.n_neighbors > 0, "a block asks no neighbour")

    def votes(self, Z: np.ndarray) -> np.ndarray:
        """Say for each row whether most of its neighbours are positive."""
        rows, points = _mapped(Z, self.mapping), _plain(self.points)
        return neighbour_margins(rows, points, self.n_positive, self.n_neighbors, False) > 0


class BlockFitter:
    """Fits blocks that each hold all of `positives` and some of `negatives`."""

    def __init__(
        self, positives: np.ndarray, negatives: np.ndarray, settings: BlockSettings
    ) -> None:
        self._positives, self._negatives, self._settings = positives, negatives, settings
        self._shared = (
            self._learn(np.vstack([positives, negatives])) if settings.shared_metric else None
        )

    def __call__(self, chunk: np.ndarray) -> Block:
        """Fit the block whose negative rows are at these positions."""
        rows = np.vstack([self._positives, self._negatives[chunk]])
        settings, n_positive = self._settings, len(self._positives)
        mapping = self._shared if settings.shared_metric else self._learn(rows)
        mapped = _mapped(rows, mapping)
        points, confusion = mapped.T.copy(), Confusion(0, 0, 0, 0)
        if settings.adaptive_weights:
            margins = neighbour_margins(mapped, points, n_positive, settings.n_neighbors, True)
            confusion = unstable_confusion(margins, n_positive, settings.tau)
        return Block(mapping, points, n_positive, settings.n_neighbors, confusion)

    def _learn(self, rows: np.ndarray) -> np.ndarray | None:
        settings = self._settings
        if not settings.lmnn_iterations:
            return None
        sizes = len(self._positives), len(rows) - len(self._positives)
        return learn_map(
            rows, sizes, settings.n_neighbors, settings.push_weight, settings.lmnn_iterations
        )[0]


@storable("ddae vote")
@dataclass(frozen=True, eq=False)
class BlockVote:
    """The weighted vote of fitted blocks."""

    blocks: Sequence[Block]
    copies: Sequence[int]  # How many votes each block casts.
    weights: tuple[float, float]  # Of a negative vote and of a positive one.
    positive: int  # The positive class's column.
    n_rows: int  # The training rows in all the blocks.

    @property
    def held_rows(self) -> range:
        """Neighbours are training rows."""
        return range(self.n_rows)

    def check(self, n_features: int, n_classes: int) -> None:
        """Refuse a stored vote that is not whole."""
        require_indices(self.positive, n_classes)
        for block in self.blocks:
            block.check(n_features)

    def predict_proba(self, Z: np.ndarray) -> np.ndarray:
        """Return each class's share of the weighted votes, as rows x 2."""
        positive_votes = np.zeros(len(Z), dtype=np.int64)
        for block, copies in zip(self.blocks, self.copies, strict=True):
            positive_votes += copies * block.votes(Z)
        probabilities = weighted_votes(positive_votes, sum(self.copies), self.weights)
        return probabilities if self.positive else probabilities[:, ::-1]


def weighted_votes(
    positive_votes: np.ndarray, voters: int, weights: tuple[float, float]
) -> np.ndarray:
    """Turn each row's count of positive votes into its (negative, positive) probabilities."""
    negative = weights[0] * (voters - positive_votes) * (1 + _TIE_BREAK)
    positive = weights[1] * positive_votes
    return np.column_stack([negative, positive]) / (negative + positive)[:, None]


def chunks_of(partition: np.ndarray) -> list[np.ndarray]:
    """Turn each row's block number into each block's rows, in rising order."""
    rows = np.argsort(partition, kind="stable")
    return np.split(rows, np.flatnonzero(np.diff(partition[rows])) + 1)


def _mapped(rows: np.ndarray, mapping: np.ndarray | None) -> np.ndarray:
    return _plain(rows) if mapping is None else product(_plain(rows), _plain(mapping))


def _plain(array: np.ndarray) -> np.ndarray:
    """Copy a read-only or strided array, for which the kernels would be compiled again."""
    return np.require(array, float, ["C", "W", "E"])
