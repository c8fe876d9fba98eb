"""Growing a C4.5 tree: the choice of a test by gain ratio."""

import numpy as np

from ..._compiled import compiled
from ._tree import LEAF, TINY, Table, Tree, divide


def grow(table: Table, weights: np.ndarray, min_rows: float) -> Tree:
    """Split nodes until no test is worth making."""
    n_features, n_rows = table.columns.shape
    # Sorted once, missing values last; every split keeps these orders.
    orders = np.argsort(table.columns, axis=1)
    sorted_columns = np.take_along_axis(table.columns, orders, axis=1)
    # Nearly unique categories have a high gain by chance, so they do not set the bar for others.
    sets_bar = table.n_categories < 0.3 * weights.sum() - TINY
    sets_bar |= not sets_bar.any()

    leaf = (LEAF, np.nan, 0, 0)
    tests, counts = [leaf], [np.bincount(table.y, weights, table.n_classes)]
    row_weights = np.empty(n_rows)
    waiting = [(0, orders.ravel(), weights[orders[0]])]
    while waiting:
        node, rows, weights = waiting.pop()
        row_weights[rows[: len(weights)]] = weights
        feature, middle = _best_test(table, rows, row_weights, counts[node], min_rows, sets_bar)
        if feature == LEAF:
            continue
        threshold, n_branches = np.nan, int(table.n_categories[feature])
        if not n_branches:
            # A threshold is always a value that occurs in the training rows.
            values = sorted_columns[feature]
            threshold, n_branches = values[values.searchsorted(middle, "right") - 1], 2
        tests[node] = (feature, threshold, len(tests), n_branches)
        rows, weights, starts, branch_counts = divide(
            table, feature, threshold, n_branches, rows, weights
        )
        for branch in range(n_branches):
            start, end = starts[branch], starts[branch + 1]
            branch_rows = rows[n_features * start : n_features * end]
            waiting.append((len(tests), branch_rows, weights[start:end]))
            tests.append(leaf)
            counts.append(branch_counts[branch])
    features, thresholds, first_child, n_children = map(np.array, zip(*tests, strict=True))
    return Tree(features, thresholds, first_child, n_children, np.array(counts))


@compiled
def _best_test(
    table: Table,
    rows: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    min_rows: float,
    sets_bar: np.ndarray,
) -> tuple[int, float]:
    """Return the feature and cut with the best gain ratio among those of at least average gain."""
    total, largest = 0.0, 0.0
    for count in counts:
        total, largest = total + count, max(largest, count)
    if total < 2 * min_rows - TINY or total - largest < TINY:
        return LEAF, np.nan

    n_features = len(table.columns)
    n_rows = len(rows) // n_features
    gains, ratios, cuts = np.zeros(n_features), np.zeros(n_features), np.zeros(n_features)
    gain_sum, n_gains = 0.0, 0
    for feature in range(n_features):
        column, order = table.columns[feature], rows[feature * n_rows : (feature + 1) * n_rows]
        if column[order[0]] == column[order[-1]]:
            continue
        if table.n_categories[feature]:
            gain, information = _category_test(table, feature, order, weights, min_rows)
        else:
            gain, information, cuts[feature] = _numeric_test(
                table, feature, order, weights, min_rows, total
            )
        if np.isnan(gain):
            continue
        # The rows without a value count as one more branch.
        unknown = 0.0
        for i in range(n_rows - 1, -1, -1):
            if not np.isnan(column[order[i]]):
                break
            unknown += weights[order[i]]
        information += _x_log_x(total) - _x_log_x(unknown)
        gains[feature] = gain / total
        ratios[feature] = gain / information if information > TINY else 0.0
        if sets_bar[feature]:
            gain_sum, n_gains = gain_sum + gains[feature], n_gains + 1

    best, best_ratio = LEAF, 0.0
    for feature in range(n_features if n_gains else 0):
        if gains[feature] >= gain_sum / n_gains - 1e-3 and ratios[feature] > best_ratio + TINY:
            best, best_ratio = feature, ratios[feature]
    return best, cuts[best]


@compiled
def _category_test(
    table: Table, feature: int, order: np.ndarray, weights: np.ndarray, min_rows: float
) -> tuple[float, float]:
    """Score one branch a category.

    Returns the gain in bits over all rows (NaN if the test is not allowed), and the
    branches' terms of the split information.
    """
    column = table.columns[feature]
    known, branch = np.zeros(table.n_classes), np.zeros(table.n_classes)
    size, remaining, information, n_large = 0.0, 0.0, 0.0, 0
    for i in range(len(order)):
        row = order[i]
        if np.isnan(column[row]):
            break
        known[table.y[row]] += weights[row]
        branch[table.y[row]] += weights[row]
        size += weights[row]
        if i + 1 == len(order) or column[order[i + 1]] != column[row]:
            remaining += _bits(branch)
            information -= _x_log_x(size)
            n_large += size > min_rows - TINY
            size = 0.0
            for k in range(table.n_classes):
                branch[k] = 0.0
    return (_bits(known) - remaining if n_large >= 2 else np.nan), information


@compiled
def _numeric_test(
    table: Table,
    feature: int,
    order: np.ndarray,
    weights: np.ndarray,
    min_rows: float,
    total: float,
) -> tuple[float, float, float]:
    """Score the cut with the highest gain: as `_category_test`, and then the cut."""
    column, y = table.columns[feature], table.y
    left, right = np.zeros(table.n_classes), np.zeros(table.n_classes)
    known, n_known = 0.0, 0
    for row in order:
        if np.isnan(column[row]):
            break
        right[y[row]] += weights[row]
        known, n_known = known + weights[row], n_known + 1
    smallest = max(min_rows, min(0.1 * known / table.n_classes, 25.0)) - TINY
    before = _bits(right)

    best_gain, best_size, best_at, size, n_cuts = 0.0, 0.0, 0, 0.0, 0
    for i in range(n_known - 1):
        row, following = order[i], order[i + 1]
        left[y[row]] += weights[row]
        right[y[row]] -= weights[row]
        size += weights[row]
        if column[row] == column[following] or size < smallest or known - size < smallest:
            continue
        n_cuts += 1
        # Gain is convex along a run of one class, so a cut with an allowed cut of the same
        # run on either side of it cannot win. That saves most of the logarithms.
        if (
            y[row] == y[following]
            and 0 < i < n_known - 2
            and min(size - weights[row], known - size - weights[following]) >= smallest
            and column[order[i - 1]] < column[row]
            and column[following] < column[order[i + 2]]
        ):
            continue
        gain = before - _bits(left) - _bits(right)
        if gain > best_gain + TINY * total:
            best_gain, best_size, best_at = gain, size, i

    # Release 8 charges a numeric test for the bits that name its cut.
    gain = best_gain - np.log2(float(max(n_cuts, 1)))
    if gain < TINY * total:
        return np.nan, np.nan, np.nan
    below, above = column[order[best_at]], column[order[best_at + 1]]
    middle = below / 2 + above / 2
    # Rounding must neither pass over a value that lies at the middle nor reach the upper one.
    middle += 1e-5 * (above / 2 - below / 2)
    information = -_x_log_x(best_size) - _x_log_x(known - best_size)
    return gain, information, middle if below <= middle < above else below


@compiled
def _bits(counts: np.ndarray) -> float:
    """Return the entropy of the classes times their total weight."""
    total, bits = 0.0, 0.0
    for count in counts:
        total, bits = total + count, bits - _x_log_x(count)
    return bits + _x_log_x(total)


@compiled
def _x_log_x(x: float) -> float:
    return x * np.log2(x) if x > TINY else 0.0
