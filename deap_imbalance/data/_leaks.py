"""Noticing a column that alone all but gives the label."""

import warnings
from collections.abc import Sequence

import numpy as np

from .._compiled import compiled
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
    columns = np.ascontiguousarray(cells[np.hstack(drawn)].T)
    order = columns.argsort(axis=1)
    right = np.zeros((len(columns), len(sizes)))
    _count_right(columns, order, labels, sizes, right)
    accuracies = (right / sizes).mean(axis=1)
    if len(leaks := np.flatnonzero(accuracies >= _SUSPECT_ACCURACY)):
        which = listed(names[column] for column in leaks.tolist())
        warnings.warn(
            f"{'each of the columns' if len(leaks) > 1 else 'column'} {which} alone all but gives "
            f"the label (balanced accuracy {accuracies[leaks].min():.2f}); if it is an id or a row "
            "number, or is known only after the label, the scores are false: leave it out "
            "(`drop=` when reading a file)",
            stacklevel=3,
        )


@compiled
def _count_right(
    columns: np.ndarray, order: np.ndarray, y: np.ndarray, sizes: np.ndarray, right: np.ndarray
) -> None:
    """Guess each row from the others with its value, or else with the next value either side."""
    votes, cells = np.zeros((len(y) + 2, len(sizes))), np.zeros(len(y), np.int64)
    for column in range(len(columns)):
        cell, previous = 0, np.nan
        for row in order[column]:
            cell += columns[column, row] != previous
            cells[row], previous = cell, columns[column, row]
            votes[cell, y[row]] += 1
        for row in range(len(y)):
            cell, guess, most, others = cells[row], 0, -1.0, -1.0
            for code in range(len(sizes)):
                others += votes[cell, code]
            for code in range(len(sizes)):
                near = votes[cell - 1, code] + votes[cell + 1, code]
                share = (votes[cell, code] - (code == y[row]) if others else near) / sizes[code]
                guess, most = (code, share) if share > most else (guess, most)
            right[column, y[row]] += guess == y[row]
        votes[:] = 0
