"""Diversity within an ensemble."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

# Rows multiplied at a time. Their counts are exact in single precision.
_ROWS_AT_ONCE = 2**15


def pfc(failures: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Return each member's pairwise failure crediting (Chandra and Yao, 2006).

    Two members earn the number of rows that exactly one of them gets wrong, over the sum of
    their failures, or 0 if neither errs. A member's PFC is its mean credit with the others.
    It is computed within each class, and the classes count equally.

    Parameters
    ----------
    failures : array-like of bool, of shape (members, rows)
        True where a member gets a row wrong.
    y : array-like of shape (rows,)
        The rows' labels.

    Returns
    -------
    ndarray of shape (members,)
        From 0 to 1; higher is more diverse. A lone member has 0.

    Examples
    --------
    >>> pfc([[1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0]], ["a"] * 4)
    array([0.75, 0.75, 1.  ])
    """
    wrong, labels = np.asarray(failures), np.asarray(y)
    if wrong.ndim != 2 or labels.shape != wrong.shape[1:] or not labels.size:
        raise ValueError(
            "failures must be a members x rows matrix with a label in y for each row, "
            f"not of shape {wrong.shape} with labels of shape {labels.shape}"
        )
    if wrong.dtype != bool and not np.isin(wrong, (0, 1)).all():
        raise ValueError("failures must hold only True and False")

    by_class = [credits.sum(axis=1) for credits in pair_credits(wrong, labels)]
    return np.sum(by_class, axis=0) / (len(by_class) * max(len(wrong) - 1, 1))


def pair_credits(wrong: np.ndarray, labels: np.ndarray) -> Iterator[np.ndarray]:
    """Give, for each class, members x members of the credit that each pair earns."""
    members = len(wrong)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        both = np.zeros((members, members))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = wrong.take(rows[start : start + _ROWS_AT_ONCE], axis=1).astype(np.float32)
            both += block @ block.T
        summed = both.diagonal() + both.diagonal()[:, None]
        yield (summed - 2 * both) / np.maximum(summed, 1)
