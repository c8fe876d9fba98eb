"""Diversity within an ensemble."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._compiled import compiled, count_bits

_LONG = 20_000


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

    return pfc_within(wrong.astype(bool, copy=False), class_masks(labels))


def class_masks(labels: np.ndarray) -> np.ndarray:
    """Return classes x words, with a bit for each of a class's rows."""
    return _packed(labels == np.unique(labels)[:, None])


def pfc_within(wrong: Any, masks: np.ndarray) -> np.ndarray:
    """Return `pfc` without its checks, from rows of booleans and their `class_masks`."""
    return _credits(wrong, masks).sum(axis=2).sum(axis=0) / (len(masks) * max(len(wrong) - 1, 1))


def pair_credits(wrong: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return classes x members x members of the credit that each pair earns."""
    return _credits(wrong.astype(bool, copy=False), class_masks(labels))


def _credits(wrong: Any, masks: np.ndarray) -> np.ndarray:
    credits = np.empty((len(masks), len(wrong), len(wrong)))
    _fill_credits(_packed(wrong), masks, credits)
    return credits


def _packed(flags: Any) -> np.ndarray:
    """Pack rows of booleans into words. Long ones go singly, so that none is copied."""
    size = len(flags[0]) if len(flags) else 0
    words = np.zeros((len(flags), -(-size // 64)), np.uint64)
    octets = words.view(np.uint8)[:, : -(-size // 8)]
    if size < _LONG:
        octets[:] = np.packbits(np.asarray(flags, bool).reshape(len(flags), size), axis=1)
    else:
        for packed, row in zip(octets, flags, strict=True):
            packed[:] = np.packbits(row)
    return words


@compiled
def _fill_credits(wrong: np.ndarray, masks: np.ndarray, out: np.ndarray) -> None:
    """Count with the members innermost, where a small table too fills the vector registers."""
    members = len(wrong)
    column, both = np.empty(members, np.uint64), np.empty((members, members), np.int64)
    for label in range(len(masks)):
        both[:] = 0
        for word in range(wrong.shape[1]):
            if masks[label, word]:
                for i in range(members):
                    column[i] = wrong[i, word] & masks[label, word]
                for i in range(members):
                    own = column[i]
                    if own:
                        for j in range(min(members, i // 8 * 8 + 8)):
                            both[i, j] += count_bits(own & column[j])
        for i in range(members):
            for j in range(i + 1):
                summed = both[i, i] + both[j, j]
                out[label, i, j] = out[label, j, i] = (summed - 2 * both[i, j]) / max(summed, 1)
