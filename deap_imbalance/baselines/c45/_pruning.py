"""Simplifying a C4.5 tree: collapsing, and error-based pruning with subtree raising."""

from statistics import NormalDist

import numpy as np

from ..._compiled import compiled
from ._tree import LEAF, TINY, Table, Tree, divide

# The simpler tree wins unless it is expected to make this many more errors.
_ALLOWANCE = 0.1 + TINY


def collapse(tree: Tree) -> None:
    """Make a leaf of every subtree that gets no more training rows right than a leaf would."""
    as_leaf = (tree.counts.sum(axis=1) - tree.counts.max(axis=1)).tolist()
    as_grown = as_leaf.copy()
    for node in np.flatnonzero(tree.feature != LEAF)[::-1].tolist():
        as_grown[node] = sum(as_grown[child] for child in tree.children(node))
        if as_grown[node] >= as_leaf[node] - 1e-3:
            tree.make_leaf(node)


def prune(tree: Tree, table: Table, weights: np.ndarray, confidence: float) -> None:
    """From the leaves up, replace a subtree by a leaf or by its largest branch where that pays."""
    z = NormalDist().inv_cdf(1 - confidence)
    errors = [0.0] * len(tree.feature)
    waiting = [(0, np.arange(len(weights)), weights, False)]
    while waiting:
        node, rows, weights, children_done = waiting.pop()
        children = tree.children(node)
        if children and not children_done:
            waiting.append((node, rows, weights, True))
            # Counted afresh, since more rows reach a subtree once it has been raised.
            rows, weights, starts, tree.counts[children.start : children.stop] = divide(
                table, tree.feature[node], tree.threshold[node], len(children), rows, weights
            )
            for child, start, end in zip(children, starts, starts[1:], strict=False):
                waiting.append((child, rows[start:end], weights[start:end], False))
            continue

        errors[node] = as_leaf = _leaf_errors(tree.counts[node], confidence, z)
        if not children:
            continue
        as_is = sum(errors[child] for child in children)
        sizes = tree.counts[children.start : children.stop].sum(axis=1).tolist()
        largest = children[max(i for i, size in enumerate(sizes) if size > max(sizes) - TINY)]
        if tree.feature[largest] == LEAF:
            as_raised = as_leaf
        else:
            enough = as_is + _ALLOWANCE
            as_raised = _subtree_errors(tree, largest, table, rows, weights, confidence, z, enough)

        if as_leaf <= min(as_is, as_raised) + _ALLOWANCE:
            tree.make_leaf(node)
        elif as_raised <= as_is + _ALLOWANCE:
            for part in (tree.feature, tree.threshold, tree.first_child, tree.n_children):
                part[node] = part[largest]
            waiting.append((node, rows, weights, False))
        else:
            errors[node] = as_is


@compiled
def _subtree_errors(
    tree: Tree,
    top: int,
    table: Table,
    rows: np.ndarray,
    weights: np.ndarray,
    confidence: float,
    z: float,
    enough: float,
) -> float:
    """Return the errors expected on these rows of the subtree at the inner node ``top``.

    Counting stops early once they exceed ``enough``.
    """
    errors = 0.0
    waiting = [(top, rows, weights)]
    while len(waiting) and errors <= enough:
        node, rows, weights = waiting.pop()
        rows, weights, starts, counts = divide(
            table, tree.feature[node], tree.threshold[node], tree.n_children[node], rows, weights
        )
        for branch in range(tree.n_children[node]):
            child, start, end = tree.first_child[node] + branch, starts[branch], starts[branch + 1]
            if tree.feature[child] == LEAF:
                errors += _leaf_errors(counts[branch], confidence, z)
            else:
                waiting.append((child, rows[start:end], weights[start:end]))
    return errors


@compiled
def _leaf_errors(counts: np.ndarray, confidence: float, z: float) -> float:
    """Return the upper confidence limit of the number of errors at a leaf."""
    n, right = 0.0, 0.0
    for count in counts:
        n, right = n + count, max(right, count)
    if n < TINY:
        return 0.0
    wrong = n - right
    # Wilson's limit with a continuity correction, which is poor below one error.
    at_least_one = max(wrong, 1.0)
    rate = (at_least_one + 0.5) / n
    if rate < 1:
        spread = z * np.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
        limit = n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n)
    else:
        limit = max(n, at_least_one)
    if wrong >= 1:
        return limit
    # There, interpolate from the exact binomial limit for no error at all.
    faultless = n * (1 - confidence ** (1 / n))
    return faultless + wrong * (limit - faultless)
