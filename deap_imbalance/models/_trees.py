"""Extremely randomised trees for two classes, compiled (Geurts, Ernst and Wehenkel, 2006).

scikit-learn's spend longer checking their input than growing on a sample of a few hundred rows.
A forest is three arrays over its nodes: the feature tested (-1 at a leaf), the threshold (at a
leaf, its vote from -1 to 1) and the left child, whose sibling follows it. The roots come first,
and then the other nodes, tree by tree and each after its parent.
"""

import numpy as np

from .._compiled import compiled
from ..storage import require, require_array, require_indices

# Rows that meet a node together.
_ABREAST = 128


@compiled
def _uniform(state: np.ndarray) -> float:
    """Step Knuth's linear congruential generator, which keeps threads and workers apart."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (state[0] >> np.uint64(11)) * 2.0**-53


@compiled
def grow(
    columns: np.ndarray,
    weights: np.ndarray,
    trees: int,
    tries: int,
    least_split: int,
    state: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    left: np.ndarray,
) -> int:
    """Grow trees on features x rows `columns` into the last three arrays; return the node count.

    `weights` are signed as the rows' labels. Each node of at least `least_split` rows takes the
    best, by Gini impurity, of `tries` features cut at random. The arrays need room for
    ``2 * rows * trees`` nodes.
    """
    features, size = columns.shape
    order, candidates = np.arange(size), np.arange(features)
    pending = np.empty((size + 1, 3), np.int64)
    nodes = trees
    for root in range(trees):
        pending[0, 0], pending[0, 1], pending[0, 2], depth = root, 0, size, 1
        while depth:
            depth -= 1
            node, start, stop = pending[depth, 0], pending[depth, 1], pending[depth, 2]
            rows = order[start:stop]
            lean = mass = 0.0
            for row in rows:
                lean, mass = lean + weights[row], mass + abs(weights[row])
            feature[node], threshold[node], left[node] = -1, lean / mass, 0
            if abs(lean) == mass or len(rows) < least_split:
                continue

            best, tried = -1.0, 0
            for drawn in range(features):
                other = drawn + int(_uniform(state) * (features - drawn))
                candidates[drawn], candidates[other] = candidates[other], candidates[drawn]
                column = columns[candidates[drawn]]
                low = high = column[rows[0]]
                for row in rows:
                    low, high = min(low, column[row]), max(high, column[row])
                if low == high:
                    continue
                cut = np.float32(low + _uniform(state) * (high - low))
                cut = cut if cut < high else low
                left_lean = left_mass = 0.0
                for row in rows:
                    weight = weights[row] * (column[row] <= cut)
                    left_lean, left_mass = left_lean + weight, left_mass + abs(weight)
                purity = left_lean**2 / left_mass + (lean - left_lean) ** 2 / (mass - left_mass)
                if purity > best:
                    best, feature[node], threshold[node] = purity, candidates[drawn], cut
                tried += 1
                if tried == tries:
                    break
            if feature[node] < 0:
                continue

            column, below = columns[feature[node]], 0
            for t in range(len(rows)):
                row = rows[t]
                rows[t], rows[below] = rows[below], row
                below += column[row] <= threshold[node]
            left[node] = nodes
            pending[depth, 0], pending[depth, 1], pending[depth, 2] = nodes, start, start + below
            depth += 1
            pending[depth, 0], pending[depth, 1], pending[depth, 2] = nodes + 1, start + below, stop
            depth, nodes = depth + 1, nodes + 2
    return nodes


@compiled
def vote(
    X: np.ndarray,
    trees: int,
    feature: np.ndarray,
    threshold: np.ndarray,
    left: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` with each row's mean vote.

    From the leaves up, each node takes one child's vote for every row of a block. That is far more
    steps than following each row down, but they vectorise.
    """
    ends, end = np.empty(trees, np.int64), len(feature)  # Of each tree's nodes but the root.
    largest = 0
    for root in range(trees - 1, -1, -1):
        ends[root], end = end, left[root] if feature[root] >= 0 else end
        largest = max(largest, ends[root] - end)
    columns = np.zeros((X.shape[1], _ABREAST), np.float32)
    votes = np.empty((largest + 1, _ABREAST), np.float32)
    out.fill(0)
    for start in range(0, len(X), _ABREAST):
        size = min(_ABREAST, len(X) - start)
        for t in range(size):
            for f in range(X.shape[1]):
                columns[f, t] = X[start + t, f]
        for root in range(trees):
            before = (left[root] if feature[root] >= 0 else ends[root]) - 1
            for slot in range(ends[root] - before - 1, -1, -1):
                node = before + slot if slot else root
                f, cut, child = feature[node], threshold[node], left[node] - before
                if f < 0:
                    for t in range(_ABREAST):
                        votes[slot, t] = cut
                    continue
                for t in range(_ABREAST):
                    low, high = votes[child, t], votes[child + 1, t]
                    votes[slot, t] = high if columns[f, t] > cut else low
            for t in range(size):
                out[np.uint64(start + t)] += votes[0, t]
    for t in range(len(X)):
        out[t] /= trees


def check_trees(
    n_features: int, trees: int, feature: np.ndarray, threshold: np.ndarray, left: np.ndarray
) -> None:
    """Refuse a stored forest that is not laid out as `vote` takes for granted."""
    require_array(feature, np.int32, None)
    require_array(threshold, np.float32, len(feature))
    require_array(left, np.int32, len(feature))
    require_indices(feature[feature != -1], n_features)
    require(0 < trees <= len(feature), "a forest lacks a root")
    splits = np.flatnonzero(feature >= 0)
    roots, inner = splits[splits < trees], splits[splits >= trees]
    # Each tree's other nodes run from its root's left child to that of the next root.
    bounds = np.append(left[roots], len(feature))
    require(bounds[0] == trees and (np.diff(bounds) >= 2).all(), "its trees overlap")
    ends = bounds[bounds.searchsorted(inner, "right")]
    is_within = (left[inner] > inner) & (left[inner] < ends - 1)
    require(is_within.all(), "a node's children lie outside its tree")
