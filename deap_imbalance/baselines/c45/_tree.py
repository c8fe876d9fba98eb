"""A C4.5 tree as flat arrays, and the way rows travel down it.

Tables come transposed, one row of ``columns`` a feature. A category is its code, a missing
value is NaN, and ``n_categories`` is 0 for a numeric feature.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._compiled import compiled
from ...storage import require, require_array, require_indices

LEAF = -1
MISSING = -1
# Weights and gains that differ by less than this count as equal.
TINY = 1e-6


class Table(NamedTuple):
    """The training rows."""

    columns: np.ndarray
    n_categories: np.ndarray
    y: np.ndarray
    n_classes: int


class Tree(NamedTuple):
    """One entry a node. The root is node 0, and siblings stand side by side after their parent."""

    feature: np.ndarray  # LEAF at a leaf
    threshold: np.ndarray  # NaN unless the test is numeric
    first_child: np.ndarray
    n_children: np.ndarray
    counts: np.ndarray  # nodes x classes: the training weight that arrives

    def children(self, node: int) -> range:
        """Return the nodes directly under ``node``."""
        return range(self.first_child[node], self.first_child[node] + self.n_children[node])

    def check(self, categories: list[list[Any] | None], n_classes: int) -> None:
        """Refuse a stored tree that is not `compacted`, or whose tests do not suit the columns."""
        size = len(self.feature)
        for numbers in self.feature, self.first_child, self.n_children:
            require_array(numbers, np.int64, size)
        require_array(np.nan_to_num(self.threshold), float, size)
        require_array(self.counts, float, size, n_classes)
        (tests,) = np.nonzero(self.feature != LEAF)
        require_indices(self.feature[tests], len(categories))
        branches = np.zeros(size, np.int64)
        for node in tests:
            is_by_category = np.isnan(self.threshold[node])
            branches[node] = len(categories[self.feature[node]] or ()) if is_by_category else 2
        is_whole = branches[tests].all() and branches.sum() == size - 1
        require(is_whole and (branches == self.n_children).all(), "a test lacks a branch")
        in_order = (self.first_child == 1 + branches.cumsum() - branches).all()
        require(in_order and (self.first_child[tests] > tests).all(), "its nodes are out of order")

    def make_leaf(self, node: int) -> None:
        """Cut off everything under ``node``."""
        self.feature[node], self.threshold[node], self.n_children[node] = LEAF, np.nan, 0

    def compacted(self) -> "Tree":
        """Return the tree without the nodes that were cut off."""
        kept, first_child = [0], []
        for node in kept:
            first_child.append(len(kept))
            kept.extend(self.children(node))
        return Tree(*(part[kept] for part in self))._replace(first_child=np.array(first_child))


@compiled
def _branch(value: float, threshold: float) -> int:
    if np.isnan(value):
        return MISSING
    return int(value) if np.isnan(threshold) else int(value > threshold)


@compiled
def divide(
    table: Table,
    feature: int,
    threshold: float,
    n_branches: int,
    rows: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Share rows out among the branches of a test.

    A row without a value goes down every branch, with a part of its weight in proportion to
    the rows that have one. ``rows`` may list the same rows several times over, each time in
    another order, and every branch keeps all those orders; ``weights`` follows the first.

    Returns rows and weights, branch after branch, where each branch starts among the weights,
    and the weight of each class in each branch.
    """
    column, n_rows = table.columns[feature], len(weights)
    n_orders = len(rows) // max(n_rows, 1)
    fractions, sizes = np.zeros(n_branches), np.zeros(n_branches, np.int64)
    known, n_missing = 0.0, 0
    for i in range(n_rows):
        branch = _branch(column[rows[i]], threshold)
        if branch == MISSING:
            n_missing += 1
        else:
            fractions[branch] += weights[i]
            sizes[branch] += 1
            known += weights[i]
    starts = np.zeros(n_branches + 1, np.int64)
    for branch in range(n_branches):
        fractions[branch] = fractions[branch] / known if known > 0 else 1 / n_branches
        starts[branch + 1] = starts[branch] + sizes[branch] + n_missing * (fractions[branch] > 0)

    new_rows, new_weights = np.zeros(n_orders * starts[-1], np.int64), np.zeros(starts[-1])
    counts = np.zeros((n_branches, table.n_classes))
    filled = np.zeros(n_branches, np.int64)
    for i in range(len(rows)):
        row = rows[i]
        own = _branch(column[row], threshold)
        first, last = (0, n_branches) if own == MISSING else (own, own + 1)
        for branch in range(first, last):
            if own == MISSING and fractions[branch] == 0:
                continue
            new_rows[n_orders * starts[branch] + filled[branch]] = row
            if i < n_rows:
                weight = weights[i] * fractions[branch] if own == MISSING else weights[i]
                new_weights[starts[branch] + filled[branch]] = weight
                counts[branch, table.y[row]] += weight
            filled[branch] += 1
    return new_rows, new_weights, starts, counts


@compiled
def class_probabilities(tree: Tree, totals: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return each row's class distribution; ``totals`` is the training weight at each node."""
    n_classes = tree.counts.shape[1]
    probabilities = np.zeros((len(X), n_classes))
    nodes, parts = np.zeros(len(totals), np.int64), np.zeros(len(totals))
    for row in range(len(X)):
        nodes[0], parts[0], waiting = 0, 1.0, 1
        while waiting:
            waiting -= 1
            node, part = nodes[waiting], parts[waiting]
            if tree.feature[node] != LEAF:
                first, n_children = tree.first_child[node], tree.n_children[node]
                branch = _branch(X[row, tree.feature[node]], tree.threshold[node])
                if branch == MISSING:
                    for child in range(first, first + n_children):
                        if totals[child] > 0:
                            nodes[waiting] = child
                            parts[waiting] = part * totals[child] / totals[node]
                            waiting += 1
                    continue
                # A category that no training row brought this far gets this node's answer.
                if totals[first + branch] > 0:
                    nodes[waiting] = first + branch
                    waiting += 1
                    continue
            for k in range(n_classes):
                probabilities[row, k] += part * tree.counts[node, k] / totals[node]
    return probabilities
