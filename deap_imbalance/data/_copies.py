"""Telling copied rows from those that a table repeats by nature.

A row that is tested while its copy is trained on scores well whatever the model has learned. But
a table of a few categories repeats its rows because new ones will repeat them too, and keeping
those together would test only on combinations never seen.
"""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

# A repeat is natural if independent columns would give the table this many such rows.
_EXPECTED_BY_CHANCE = 0.02
# With more values than this a column is a measurement, whose value is no likelier for its copies.
_MOST_LEVELS = 20
# Copying never changes a label, so this share of repeated rows with two labels rules it out.
_MOST_DISPUTED = 0.1
# Copying treats a class's rows alike; one this many times as frequent, as all zeros, is natural.
_MASS_POINT = 10
# Of a class's test rows, the share with a copy in training that is worth a warning.
_HARMLESS = 0.05
# Up to this size, comparing whole rows is quicker than narrowing them down a column at a time.
_CELLS_AT_ONCE = 100_000


def originals(X: Any, y: Any) -> np.ndarray:
    """Return, for each row, the number of the first row that it is a copy of, or its own.

    Equal rows with one label are copies, unless the table would repeat them by chance, as a table
    of a few categories does. A class with only one distinct row has no copies. `X` may be an
    array, a data frame or a sparse matrix.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> originals(X[[*range(50), 7, 7]], [0, 1] * 25 + [1, 1])[-4:]
    array([48, 49,  7,  7])
    >>> originals([["a"], ["b"]] * 25, [0, 1] * 25)[-4:]
    array([46, 47, 48, 49])
    """
    columns, own = _columns(X), np.arange(np.size(y))
    # Floats that are equal have the same bytes, unless they are NaN.
    is_plain = isinstance(columns, np.ndarray) and columns.dtype == np.float64
    is_plain = is_plain and not np.isnan(columns.min(initial=0))
    if is_plain and len(columns) and _all_differ(columns[0]):
        return own  # Hashing would say so too, with five times the memory.
    rows, pattern = own, np.zeros(len(own), np.int64)
    for column in columns:  # Most tables have no equal rows left after a column or two.
        if at_once := is_plain and len(rows) * len(columns) <= _CELLS_AT_ONCE:
            cells = np.ascontiguousarray(columns.T[rows] + 0.0)  # The sum makes -0 into 0.
            pattern = pd.factorize(cells.view(f"V{8 * len(columns)}").ravel().astype(object))[0]
        else:
            pattern = pd.factorize(pattern * len(own) + _codes(column[rows]))[0]
        repeated = np.bincount(pattern)[pattern] > 1
        rows, pattern = rows[repeated], pattern[repeated]
        if not len(rows):
            return own
        if at_once:
            break

    labels = pd.factorize(np.ravel(y))[0]
    kind = pattern * len(own) + labels[rows]
    kinds, first, kind, sizes = np.unique(
        kind, return_index=True, return_inverse=True, return_counts=True
    )
    labels_of_pattern = np.unique(kinds // len(own), return_counts=True)[1]
    if np.mean(labels_of_pattern > 1) > _MOST_DISPUTED:
        return own
    expected = np.full(len(kinds), float(len(own)))
    for column in columns:
        counts = np.bincount(codes := _codes(column))
        copies = sizes if len(counts) > _MOST_LEVELS else 0
        expected *= (counts[codes[rows[first]]] - copies) / len(own)
        if expected.max() < _EXPECTED_BY_CHANCE:
            break
    label, counts = labels[rows[first]], np.bincount(labels)
    distinct = counts - np.bincount(label, sizes - 1, len(counts))
    is_mass = (label == distinct.argmax()) & (sizes > _MASS_POINT * (counts / distinct)[label])
    copied = ((expected < _EXPECTED_BY_CHANCE) & ~is_mass & (distinct[label] > 1))[kind]
    own[rows[copied]] = rows[first][kind[copied]]
    return own


def first_rows(originals: np.ndarray) -> np.ndarray:
    """Return the numbers of the rows that are no copy of an earlier one."""
    return np.flatnonzero(originals == np.arange(len(originals)))


def with_copies(rows: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """Return some of the `first_rows`, and then their copies."""
    copies = np.isin(originals, rows) & (originals != np.arange(len(originals)))
    return np.concatenate([rows, np.flatnonzero(copies)])


def warn_of_split_copies(originals: np.ndarray, y: Any, splits: Iterable[tuple[Any, Any]]) -> None:
    """Warn if one of the user's own splits tests on many copies of its training rows."""
    labels = pd.factorize(np.ravel(y))[0]
    for train, test in splits:
        seen = np.isin(originals[test], originals[train])
        if (np.bincount(labels[test], seen - _HARMLESS) > 1).any():
            warnings.warn(
                f"{seen.sum():,} of {len(seen):,} test rows are copies of training rows, so the "
                "test scores are optimistic; remove the copies, or over-sample after splitting",
                stacklevel=3,
            )
            return


def _columns(X: Any) -> Any:
    if sparse.issparse(X):  # Two random sums tell rows apart as well as all their columns do.
        return (X @ np.random.default_rng(0).random((X.shape[1], 2))).T
    if isinstance(X, pd.DataFrame):
        return [column.values for _, column in X.items()]
    table = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    return table.reshape(len(table), -1).T


def _all_differ(column: np.ndarray) -> bool:
    ordered = np.sort(column)
    return bool((ordered[1:] > ordered[:-1]).all())


def _codes(column: Any) -> np.ndarray:
    try:
        return pd.factorize(column, use_na_sentinel=False)[0]
    except TypeError:  # Cells such as lists of words.
        return pd.factorize(np.array([repr(cell) for cell in column]))[0]
