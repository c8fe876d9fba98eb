"""Checks on what a file holds. Compiled code checks no index, so they must come before it."""

from typing import Any

import numpy as np


def require(holds: Any, fault: str) -> None:
    """Refuse a part, naming its fault."""
    if not holds:
        raise ValueError(fault)


def require_array(array: Any, dtype: Any, *shape: int | None) -> None:
    """Require a finite array of this type and shape, in which None stands for any length.

    Examples
    --------
    >>> require_array(np.zeros((5, 2)), float, None, 3)
    Traceback (most recent call last):
    ValueError: an array has the shape (5, 2), where (None, 3) is needed
    """
    is_of_type = isinstance(array, np.ndarray) and array.dtype == dtype
    require(is_of_type, f"an array of {np.dtype(dtype)} is missing")
    lengths = zip(shape, array.shape, strict=False)
    fits = array.ndim == len(shape) and all(wanted in (None, found) for wanted, found in lengths)
    require(fits, f"an array has the shape {array.shape}, where {shape} is needed")
    require(np.isfinite(array).all(), "an array holds a number that is not finite")


def require_indices(indices: Any, count: int) -> None:
    """Require whole numbers from 0 to below `count`.

    Examples
    --------
    >>> require_indices([0, 3], 3)
    Traceback (most recent call last):
    ValueError: an index is not among the 3 that there are
    """
    array = np.asarray(indices)
    is_within = array.dtype.kind in "iu" and ((array >= 0) & (array < count)).all()
    require(is_within or not array.size, f"an index is not among the {count} that there are")
