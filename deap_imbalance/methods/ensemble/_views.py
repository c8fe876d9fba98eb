"""The ways to see a table, among which a member of the evolved ensemble chooses."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ...models.svm import single
from ...storage import require_array, require_indices, storable


class View(NamedTuple):
    """A scaling, and what is made of the features' relevance."""

    scaling: str
    kept: int | None = None  # Only this many of the most relevant.
    weighted: bool = False  # Each in proportion to its correlation with the classes.


SCALINGS = ("standard", "ranks", "whitened")
DOUBLED = "standard and whitened"
VIEWS = {
    **{scaling: View(scaling) for scaling in SCALINGS},
    DOUBLED: View(DOUBLED),
    **{f"{each}, weighted": View(each, weighted=True) for each in SCALINGS[:2]},
    **{f"{each}, best {n}": View(each, n) for each in SCALINGS[:2] for n in (6, 15, 40, 100)},
}

_MOST_QUANTILES = 1000
# Keeps whitening from blowing up the directions in which a table does not vary.
_RIDGE = 0.01


@storable("ensemble lens")
@dataclass(frozen=True, eq=False)
class Lens:
    """Takes some features of scaled rows, and may weigh them."""

    features: np.ndarray
    weights: np.ndarray | None = None

    def check(self, n_features: int) -> None:
        """Refuse a stored lens that would show a model other features than it expects."""
        require_array(self.features, np.int64, None)
        require_indices(self.features, n_features)
        if self.weights is not None:
            require_array(self.weights, np.float32, len(self.features))

    def __call__(self, scaled: np.ndarray) -> np.ndarray:
        """Return what a model sees."""
        X = scaled.take(self.features, axis=1)
        return X if self.weights is None else X * self.weights


@storable("ensemble views")
@dataclass(frozen=True, eq=False)
class Views:
    """Learned from standardised training rows. Each scaling has a mean variance of 1.

    ``standard`` is the table as it is, and ``ranks`` replaces each value by its rank, which tames
    outliers and skew. In both, a two-valued column spans 2 however rare one value is. ``whitened``
    removes the correlations, by the rotation that keeps each column closest to itself, which
    brings out small differences between columns that move together.
    """

    # Each scaling's arrays, by its name.
    arrays: dict[str, list[np.ndarray]]

    @classmethod
    def of(cls, X: np.ndarray) -> Self:
        """Learn the scalings."""
        sample = X[:: -(-len(X) // (100 * _MOST_QUANTILES))]
        ordered = np.sort(sample.T, axis=1)
        quantiles = ordered[:, :: -(-ordered.shape[1] // _MOST_QUANTILES)].copy()
        two_valued = np.count_nonzero(np.diff(ordered, axis=1), axis=1) == 1
        spans = np.where(two_valued, np.ptp(ordered, axis=1) / 2, 1.0)
        variances = ordered.var(axis=1) / spans**2
        scales = 1 / spans / np.sqrt(variances.mean() or 1.0)

        ranks = _ranks(quantiles, ordered.T)
        middles, spread = ranks.mean(axis=0), ranks.std(axis=0)
        rank_scales = scales / np.where(spread > 0, spread, 1.0)

        # By the thin SVD, so that a wide table needs no features x features matrix.
        _, singular, axes = np.linalg.svd(sample / np.sqrt(len(sample)), full_matrices=False)
        kept = (singular**2 / (singular**2 + _RIDGE)).sum() / X.shape[1]
        stretches = 1 / np.sqrt((singular**2 + _RIDGE) * (kept or 1.0))
        arrays = [scales], [quantiles, middles, rank_scales], [axes, stretches]
        return cls(dict(zip(SCALINGS, arrays, strict=True)))

    def only(self, scalings: Collection[str]) -> "Views":
        """Return the views with nothing but what these scalings need."""
        needed = {*scalings, "standard", "whitened"} if DOUBLED in scalings else scalings
        return Views({name: each for name, each in self.arrays.items() if name in needed})

    def apply(self, scaling: str, X: np.ndarray) -> np.ndarray:
        """Return standardised rows in a scaling, in single precision."""
        if scaling == DOUBLED:  # Trees then split along a column, or across several.
            return np.hstack([self.apply("standard", X), self.apply("whitened", X)])
        if scaling == "ranks":
            quantiles, middles, scales = self.arrays[scaling]
            return single((_ranks(quantiles, X) - middles) * scales)
        if scaling == "whitened":
            axes, stretches = self.arrays[scaling]
            return single((X @ axes.T * stretches) @ axes)
        (scales,) = self.arrays[scaling]
        return single(X * scales)

    def log_odds(self, members: Sequence[Any], X: np.ndarray) -> np.ndarray:
        """Return members x rows x targets of log-odds."""
        scaled = {name: self.apply(name, X) for name in {each.scaling for each in members}}
        return np.array([each.log_odds(scaled[each.scaling]) for each in members])


def _ranks(quantiles: np.ndarray, X: np.ndarray) -> np.ndarray:
    ranks = np.empty(X.shape)
    for known, column, out in zip(quantiles, X.T, ranks.T, strict=True):
        order = column.argsort()  # A search is several times as fast for sorted values.
        values = column[order]
        out[order] = known.searchsorted(values, "left") + known.searchsorted(values, "right")
    return ranks
