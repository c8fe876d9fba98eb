"""DDAE's genome: a partition of the negative rows into blocks.

A genome has a gene for each negative row that is no copy, in the table's order, which holds the
number of its block. Under our operators, block sizes differ by at most one. So do their shares of
each stratum: the toolbox's two are the rows that blocks are fitted on, and those held out.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...base import adopt


def initPartition(
    container: Callable[[list[int]], Any],
    n_rows: int,
    n_blocks: int,
    strata: np.ndarray | None = None,
) -> Any:
    """Return an individual that deals rows at random into blocks of near-equal size.

    Parameters
    ----------
    container : callable
        Makes an individual from a list, as `Individual` and ``creator`` classes do.
    strata : ndarray of shape (n_rows,), optional
        The rows with each value are spread evenly too.

    Examples
    --------
    >>> sorted(initPartition(list, 7, 3))
    [0, 0, 0, 1, 1, 2, 2]
    """
    order = np.concatenate([np.random.permutation(rows) for rows in _rows_of(strata, n_rows)])
    partition = np.empty(n_rows, dtype=int)
    partition[order] = np.arange(n_rows) % n_blocks
    return adopt(container(partition.tolist()))


def cxWholeBlocks(ind1: Any, ind2: Any, strata: np.ndarray | None = None) -> tuple[Any, Any]:
    """Keep half of each parent's blocks whole, and regroup the rest after the other, in place.

    Every block keeps its size, and its count of each of any `strata`. Parents that are the same
    partition stay as they are. Both are returned.

    Examples
    --------
    >>> child, _ = cxWholeBlocks([0, 0, 1, 1, 2, 2], [0, 1, 2, 0, 1, 2])
    >>> sorted(child)
    [0, 0, 1, 1, 2, 2]
    """
    first, second = np.array(ind1), np.array(ind2)
    ind1[:] = _regrouped(first, second, strata).tolist()
    ind2[:] = _regrouped(second, first, strata).tolist()
    return ind1, ind2


def mutSwapRows(individual: Any, strata: np.ndarray | None = None) -> tuple[Any]:
    """Exchange up to half the rows of two random blocks, in place, leaving the others alone.

    With `strata`, a row is only exchanged for one of its own. It returns ``(individual,)``.

    Examples
    --------
    >>> (mutant,) = mutSwapRows([0, 0, 1, 1])
    >>> sorted(mutant[:2]), sorted(mutant[2:])
    ([0, 1], [0, 1])
    """
    partition = np.array(individual)
    blocks = np.unique(partition)
    if len(blocks) > 1:
        one, other = np.random.choice(blocks, 2, replace=False)
        for rows in _rows_of(strata, len(partition)):
            ours, theirs = (np.random.permutation(rows[partition[rows] == b]) for b in (one, other))
            if most := (min(len(ours), len(theirs)) + 1) // 2:
                count = np.random.randint(1, most + 1)
                partition[ours[:count]], partition[theirs[:count]] = other, one
        individual[:] = partition.tolist()
    return (individual,)


def _rows_of(strata: np.ndarray | None, n_rows: int) -> list[np.ndarray]:
    if strata is None:
        return [np.arange(n_rows)]
    return [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]


def _regrouped(keeper: np.ndarray, donor: np.ndarray, strata: np.ndarray | None) -> np.ndarray:
    """Return `keeper` with half its blocks emptied, and refilled with the donor's groupings."""
    blocks = np.unique(keeper)
    loose = ~np.isin(keeper, np.random.permutation(blocks)[: len(blocks) // 2])
    # The donor's largest groups of loose rows each inherit one of the emptied blocks.
    emptied, groups = _largest_first(keeper[loose]), _largest_first(donor[loose])
    nowhere = blocks[-1] + 1
    inherited = np.full(donor.max() + 1, nowhere)
    inherited[groups[: len(emptied)]] = emptied[: len(groups)]

    child = keeper.copy()
    for stratum in _rows_of(strata, len(keeper)):
        rows = np.random.permutation(stratum[loose[stratum]])
        rows = rows[np.argsort(inherited[donor[rows]], kind="stable")]
        wanted = inherited[donor[rows]]
        room = np.bincount(keeper[rows], minlength=nowhere + 1)
        place_in_queue = np.arange(len(rows)) - np.searchsorted(wanted, wanted)
        admitted = place_in_queue < room[wanted]
        room -= np.bincount(wanted[admitted], minlength=nowhere + 1)
        child[rows[admitted]] = wanted[admitted]
        child[rows[~admitted]] = np.repeat(np.arange(nowhere + 1), room)
    return child


def _largest_first(partition: np.ndarray) -> np.ndarray:
    blocks, first_rows, sizes = np.unique(partition, return_index=True, return_counts=True)
    return blocks[np.lexsort((first_rows, -sizes))]
