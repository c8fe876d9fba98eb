"""A sampling ratio for any number of classes."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator


@dataclass(eq=False, repr=False)
class ClassRatio(BaseEstimator):
    """A ``sampling_strategy`` that means for many classes what a float means for two.

    Parameters
    ----------
    kind : {"over", "under"}
        Whether small classes grow or large ones shrink.
    ratio : float, default=1.0
        The least ratio of the smallest class to the largest after resampling.

    Examples
    --------
    >>> y = ["a"] * 20 + ["b"] * 12 + ["c"] * 4
    >>> ClassRatio("over", ratio=0.5)(y)
    {'a': 20, 'b': 12, 'c': 10}
    >>> ClassRatio("under", ratio=0.5)(y)
    {'a': 8, 'b': 8, 'c': 4}
    """

    kind: str
    _: KW_ONLY
    ratio: float = 1.0

    def __call__(self, y: ArrayLike) -> dict[Any, int]:
        """Return how many rows each class should have."""
        if not 0 < self.ratio <= 1:
            raise ValueError(f"ratio must be above 0 and at most 1, not {self.ratio!r}.")
        classes, counts = np.unique(np.asarray(y), return_counts=True)
        if self.kind not in ("over", "under"):
            raise ValueError(f"kind must be 'over' or 'under', not {self.kind!r}.")
        wanted = sizes_at(counts, self.kind, self.ratio)
        return dict(zip(classes.tolist(), wanted.tolist(), strict=True))


def sizes_at(sizes: np.ndarray, kind: str, ratio: float) -> np.ndarray:
    """Return the classes' sizes after the least over- or under-sampling that reaches a ratio."""
    if kind == "over":
        return np.maximum(sizes, np.ceil(sizes.max() * ratio)).astype(int)
    return np.minimum(sizes, max(1, np.floor(sizes.min() / ratio))).astype(int)
