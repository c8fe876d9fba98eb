"""Holding rows out, with every class on both sides."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_consistent_length

from ._labels import encode_groups, encode_labels

_SHUFFLES = 20


def split(
    y: Any, share: float, *, groups: Any = None, random_state: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Hold out a share of each class, and at least one row of each on either side.

    scikit-learn's splitters can leave a class of a few rows off one side.

    Parameters
    ----------
    y : array-like of shape (rows,)
    share : float
        Between 0 and 1.
    groups : array-like of shape (rows,), optional
        Each group stays whole, so that the share is met only as nearly as the groups allow.
    random_state : int, optional

    Returns
    -------
    kept, held_out : ndarray
        Row numbers, in order.

    Examples
    --------
    >>> kept, held_out = split([0] * 98 + [1] * 2, 0.1, random_state=0)
    >>> len(held_out), int(sum(held_out >= 98))
    (11, 1)
    """
    if not 0 < share < 1:
        raise ValueError(f"the share to hold out must be above 0 and below 1, not {share!r}")
    classes, codes = encode_labels(y)
    check_consistent_length(codes, groups)
    group = np.arange(len(codes)) if groups is None else encode_groups(groups)
    sizes = np.zeros((group.max() + 1, len(classes)), dtype=np.int64)
    np.add.at(sizes, (group, codes), 1)
    spread = np.count_nonzero(sizes, axis=0)
    if spread.min() < 2:
        raise ValueError(
            f"class {classes.tolist()[spread.argmin()]!r} has only one "
            f"{'row' if groups is None else 'group'}, so it cannot be on both sides of a split"
        )

    rng = np.random.default_rng(random_state)
    totals = sizes.sum(axis=0)
    wanted = np.clip(np.round(share * totals).astype(int), 1, totals - 1)
    if groups is None:
        held = np.zeros(len(codes), dtype=bool)
        for code, count in enumerate(wanted):
            held[rng.choice(np.flatnonzero(codes == code), count, replace=False)] = True
    else:
        held = _held_groups(sizes, wanted, rng)[group]
    return np.flatnonzero(~held), np.flatnonzero(held)


def _held_groups(sizes: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Choose groups at random, serving the rarest class first."""
    totals = sizes.sum(axis=0)
    for _ in range(_SHUFFLES):
        held, counts = np.zeros(len(sizes), dtype=bool), np.zeros_like(totals)
        for code in np.argsort(totals, kind="stable"):
            for group in rng.permutation(np.flatnonzero(~held & (sizes[:, code] > 0))):
                if counts[code] >= wanted[code]:
                    break
                after = counts + sizes[group]
                nearer = np.sum((abs(after - wanted) - abs(counts - wanted)) / totals) < 0
                if (nearer or not counts[code]) and (after < totals).all():
                    held[group], counts = True, after
        if counts.all():
            return held
    raise ValueError("found no way to keep the groups whole with every class on both sides")


def split_by_time(times: pd.Series, y: pd.Series, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the earlier rows and the latest. Rows of one moment stay on one side."""
    column = f"the `time=` column {times.name!r}"
    if times.dtype.kind not in "Miuf":
        raise ValueError(f"{column} holds neither dates nor numbers")
    if times.isna().any():
        raise ValueError(f"{column} has a missing value")
    moments, counts = np.unique(times.to_numpy(), return_inverse=True, return_counts=True)[1:]
    if len(counts) == 1:
        raise ValueError(f"{column} holds only one value")
    later = len(y) - counts.cumsum()[:-1]
    is_late = moments > np.abs(later - share * len(y)).argmin()
    early = y[~is_late].value_counts().reindex(y.unique(), fill_value=0)
    if early.min() < 2:
        raise ValueError(
            f"the earlier rows hold {early.min()} of class {early.index.tolist()[early.argmin()]!r}"
            ", and training needs two; try a smaller `test_share=`"
        )
    return np.flatnonzero(~is_late), np.flatnonzero(is_late)


def take(X: Any, rows: np.ndarray) -> Any:
    """Return these rows of a data frame or an array."""
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]
