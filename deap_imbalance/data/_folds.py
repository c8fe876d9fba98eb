"""Every way in which rows are dealt to folds. Stored results rest on each one's exact draws."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ._split import split

Split = tuple[np.ndarray, np.ndarray]


def turns(places: np.ndarray, units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return each row's turn: units are taken class by class, and within a class at random.

    `places` is each row's class's place in that order, and a unit goes by its first class. Dealt
    in turns, units stay whole, and the first classes are spread most evenly.
    """
    first_class = np.full(units.max() + 1, places.max())
    np.minimum.at(first_class, units, places)
    order = np.lexsort((rng.random(len(first_class)), first_class))
    return np.argsort(order)[units]


def fold_masks(turns: np.ndarray, count: int) -> list[np.ndarray]:
    """Return the rows that each fold is dealt; fewer folds, where there are fewer turns."""
    folds = turns % count
    return [folds == fold for fold in np.unique(folds)]


def shuffled_folds(n_units: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return a fold for each unit, at random but evenly."""
    return rng.permutation(n_units) % count


def stratified_folds(y: Any, groups: Any, count: int, random_state: Any = None) -> Iterator[Split]:
    """Yield scikit-learn's stratified folds, with any groups whole; shuffled, given a seed."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold  # It loads slowly.

    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    shuffling = {"shuffle": random_state is not None, "random_state": random_state}
    return splitter(count, **shuffling).split(y, y, groups)


def group_folds(labels: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return each row's fold, with groups whole and every class left to train on in each.

    The even and the odd folds come from two halves that both hold every class.
    """
    _, y, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    fold_of = np.empty(len(y), np.int16)
    for parity, rows in enumerate(split(labels, 0.5, groups=groups, random_state=seed)):
        own = np.arange(parity, count, 2)
        _, group = np.unique(groups[rows], return_inverse=True)
        rare_rows = np.bincount(group, y[rows] == sizes.argmin())
        turn = np.argsort(np.argsort(-rare_rows, kind="stable"))
        fold_of[rows] = own[turn[group] % len(own)]
    return fold_of
