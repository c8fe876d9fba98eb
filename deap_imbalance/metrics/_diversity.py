"""Diversity within an ensemble."""

import numpy as np
from numpy.typing import ArrayLike

from .._compiled import compiled, count_bits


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

    by_class = pair_credits(wrong, labels).sum(axis=2)
    return by_class.sum(axis=0) / (len(by_class) * max(len(wrong) - 1, 1))


def pair_credits(wrong: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return classes x members x members of the credit that each pair earns."""
    masks = _packed(labels == np.unique(labels)[:, None])
    credits = np.empty((len(masks), len(wrong), len(wrong)))
    _fill_credits(_packed(wrong.astype(bool, copy=False)), masks, credits)
    return credits


def _packed(flags: np.ndarray) -> np.ndarray:
    words = np.zeros((len(flags), -(-flags.shape[1] // 64)), np.uint64)
    words.view(np.uint8)[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1)
    return words


@compiled
def _fill_credits(wrong: np.ndarray, masks: np.ndarray, out: np.ndarray) -> None:
    failures = np.empty(len(wrong))
    for label in range(len(masks)):
        for i in range(len(wrong)):
            for j in range(i, -1, -1):  # Itself first, which counts its failures.
                both = 0
                for word in range(wrong.shape[1]):
                    both += count_bits(wrong[i, word] & wrong[j, word] & masks[label, word])
                if j == i:
                    failures[i] = both
                summed = failures[i] + failures[j]
                out[label, i, j] = out[label, j, i] = (summed - 2 * both) / max(summed, 1)
