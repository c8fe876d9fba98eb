"""How much each feature says of the classes. Tables are features x rows here."""

import numpy as np

from ._trees import grow

_TREES = 100
_STAGES, _FEWEST_KEPT = 4, 10


def explained_variance(columns: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the share of each feature's variance that lies between the classes."""
    centred = columns - columns.mean(axis=1, keepdims=True)
    between = sum(
        centred[:, y == code].sum(axis=1, dtype=float) ** 2 / np.sum(y == code)
        for code in np.unique(y)
    )
    return between / ((centred**2).sum(axis=1, dtype=float) + 1e-9)


def split_counts(columns: np.ndarray, y: np.ndarray, trees: int) -> np.ndarray:
    """Count each feature's splits in shallow, extremely randomised trees on balanced classes."""
    classes, counts = np.unique(y), np.zeros(len(columns), int)
    targets = classes[1:] if len(classes) == 2 else classes
    tries = int(3 * len(columns) ** 0.5)
    trees = -(-trees // len(targets))
    room = [np.empty(2 * len(y) * trees, kind) for kind in (np.int32, np.float32, np.int32)]
    for code in targets:
        hits, state = np.sum(y == code), np.ones(1, np.uint64)
        weights = np.where(y == code, len(y) - hits or 1, -hits).astype(np.float32)
        tested = room[0][: grow(columns, weights, trees, tries, len(y) // 5, state, *room)]
        counts += np.bincount(tested[tested >= 0], minlength=len(columns))
    return counts


def by_relevance(columns: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the features' numbers, the most relevant first.

    Trees see features that matter only together once most of the noise is gone, so they rank the
    best third again and again.
    """
    order, kept, explained = np.arange(len(columns)), len(columns), explained_variance(columns, y)
    for _ in range(_STAGES):
        best = order[:kept]
        merits = split_counts(columns[best], y, _TREES) + explained[best]
        order[:kept] = best[np.argsort(-merits, kind="stable")]
        if (kept := kept // 3) < _FEWEST_KEPT:
            break
    return order
