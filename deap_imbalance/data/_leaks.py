"""Noticing a column that alone all but gives the label."""

import warnings
from collections.abc import Sequence

import numpy as np

from ._source import listed

_SUSPECT_ACCURACY = 0.96
# With fewer rows, in all or in a class, a column could get there by chance.
_FEWEST_ROWS, _FEWEST_IN_A_CLASS = 40, 5
_MOST_IN_A_CLASS = 1000


def warn_of_leaks(cells: np.ndarray, y: np.ndarray, rows: np.ndarray, names: Sequence[str]) -> None:
    """Name the columns of `cells` from which the class codes `y` of these `rows` follow."""
    classes = [rows[y[rows] == code] for code in range(y.max() + 1)]
    drawn = [part[:: -(-len(part) // _MOST_IN_A_CLASS)] for part in classes]
    drawn = [part for part in drawn if len(part) >= _FEWEST_IN_A_CLASS]
    sizes = np.array([len(part) for part in drawn])
    if len(drawn) < 2 or sizes.sum() < _FEWEST_ROWS:
        return
    labels = np.repeat(np.arange(len(drawn)), sizes)
    accuracies = np.array([_accuracy(each, labels, sizes) for each in cells[np.hstack(drawn)].T])
    if len(leaks := np.flatnonzero(accuracies >= _SUSPECT_ACCURACY)):
        which = listed(names[column] for column in leaks.tolist())
        warnings.warn(
            f"{'each of the columns' if len(leaks) > 1 else 'column'} {which} alone all but gives "
            f"the label (balanced accuracy {accuracies[leaks].min():.2f}); if it is an id or a row "
            "number, or is known only after the label, the scores are false: leave it out "
            "(`drop=` when reading a file)",
            stacklevel=3,
        )


def _accuracy(column: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> float:
    """Guess each row from the others with its value, or else with the next value either side."""
    values, cell = np.unique(column, return_inverse=True)
    votes = np.bincount((cell + 1) * len(sizes) + y, minlength=(len(values) + 2) * len(sizes))
    votes = votes.reshape(-1, len(sizes))
    others = votes[cell + 1]
    others[np.arange(len(y)), y] -= 1
    others = np.where(others.any(axis=1, keepdims=True), others, votes[cell] + votes[cell + 2])
    right = (others / sizes).argmax(axis=1) == y
    return float((right / sizes[y]).sum() / len(sizes))
