"""Fitting a card's points and scoring it, in compiled code.

Rows on which the same rules hold are alike to a card, so all the work after one pass over the
rows is on these groups. A group's key has a bit for each rule.
"""

import numpy as np

from ..._compiled import compiled

MOST_RULES = 62
_RIDGE = 3.0
_MOST_POINTS = 20
_MOST_STEPS = 12
# Sums are taken in fixed point: those of integers can be vectorised, and have no order.
_ONE = 2.0**24


@compiled
def count_groups(
    bins: np.ndarray, ranges: np.ndarray, rules: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the groups' keys, and groups x classes of their rows, each class with its weight.

    `bins` is columns x rows of bytes, and `rules` is rules x 3 of positions in `ranges`. A range
    is (column, first bin, further bins), and wraps around, so that it can also leave one bin out.
    """
    row_keys = np.zeros(len(y), np.int64)
    holds = np.empty(len(y), np.bool_)
    for rule in range(len(rules)):
        holds[:] = True
        for place in range(3):
            if not 0 <= rules[rule, place] < len(ranges):
                raise ValueError("a rule names a condition that this table does not have")
            if place == 0 or rules[rule, place] != rules[rule, place - 1]:
                column, first, further = ranges[rules[rule, place]]
                line, first, further = bins[column], np.uint8(first), np.uint8(further)
                for row in range(len(y)):
                    holds[row] &= np.uint8(line[row] - first) <= further
        for row in range(len(y)):
            row_keys[row] |= np.int64(holds[row]) << rule

    most = min(len(y), 1 << len(rules))
    bits = int(np.log2(most)) + 3
    slots = np.zeros(1 << bits, np.uint32)  # A hash table of group numbers, from 1.
    keys, counts = np.empty(most + 1, np.int64), np.zeros((most + 1, len(weights)))
    groups = 0
    for row in range(len(y)):
        key = row_keys[row]
        slot = np.uint64(key * 0x2545F4914F6CDD1D) >> np.uint64(64 - bits)
        while slots[slot] and keys[slots[slot]] != key:
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if not slots[slot]:
            groups += 1
            slots[slot], keys[groups] = groups, key
        counts[slots[slot], y[row]] += weights[y[row]]
    return keys[1 : groups + 1], counts[1 : groups + 1]


@compiled
def fit_points(
    keys: np.ndarray, counts: np.ndarray, target: int, n_rules: int
) -> tuple[np.ndarray, float, float, float]:
    """Fit a ridge logistic regression by Newton's method, and round it.

    Returns the rules' points, the slope and intercept of the log-odds on the total, and the
    ridge's penalty.
    """
    size, groups = n_rules + 1, len(keys)
    masks = np.empty((size, groups), np.int64)  # All ones where a rule holds; the intercept last.
    rows, odds = np.zeros(groups), np.empty(groups)
    for rule in range(size):
        for group in range(groups):
            masks[rule, group] = -((keys[group] >> rule) & 1) if rule < n_rules else -1
    share = (counts[:, target].sum() + 0.5) / (counts.sum() + 1)
    for group in range(groups):
        for code in range(counts.shape[1]):
            rows[group] += counts[group, code]
        # Starting from each group's own odds saves half of the steps.
        risk = (counts[group, target] + 2 * share) / (rows[group] + 2)
        odds[group] = np.log(risk / (1 - risk))

    weights, step, hessian = np.zeros(size), np.empty(size), np.empty((size, size))
    errors, curves = np.empty(groups, np.int64), np.empty(groups, np.int64)
    for turn in range(_MOST_STEPS):
        for group in range(groups):
            risk = 1 / (1 + np.exp(-odds[group]))
            curve = rows[group] * risk * (1 - risk)
            error = counts[group, target] - rows[group] * risk + (turn == 0) * curve * odds[group]
            errors[group], curves[group] = error * _ONE, curve * _ONE
        for i in range(size):
            ridge = _RIDGE if i < n_rules else 1e-6
            step[i] = _masked_sum(errors, masks, i, i) - ridge * weights[i]
            for j in range(i + 1):
                hessian[i, j] = _masked_sum(curves, masks, i, j) + ridge * (i == j)
        gain = _solve(hessian, step)
        damping = max(_largest(step) / 2, 1.0) if turn else 1.0
        for i in range(size):
            weights[i] += step[i] / damping
        if turn and gain < 1:  # What is left after this step is lost in the rounding.
            break
        odds[:] = 0
        for i in range(size):
            for group in range(groups):
                odds[group] -= weights[i] * masks[i, group]

    slope = max(_largest(weights[:-1]), 1e-3) / min(3 * n_rules, _MOST_POINTS)
    points, intercept, penalty = np.empty(n_rules, np.int64), weights[-1], 0.0
    whole = _masked_sum(curves, masks, n_rules, n_rules) + 1e-6
    for i in range(n_rules):
        points[i] = np.rint(weights[i] / slope)
        intercept += (weights[i] - slope * points[i]) * _masked_sum(curves, masks, i, i) / whole
        penalty += _RIDGE * (slope * points[i]) ** 2 / 2
    return points, slope, intercept, penalty


@compiled
def score_points(
    keys: np.ndarray,
    counts: np.ndarray,
    target: int,
    points: np.ndarray,
    slope: float,
    intercept: float,
    penalty: float,
) -> tuple[float, float, float]:
    """Return McFadden's R², ROC AUC and average precision, with NaN if a side has no rows.

    `penalty` is added to the log loss of all rows.
    """
    totals, reach = np.zeros(len(keys), np.int64), _MOST_POINTS * len(points)
    for rule in range(len(points)):
        for group in range(len(keys)):
            totals[group] += points[rule] & -((keys[group] >> rule) & 1)
    by_total = np.zeros((2 * reach + 1, 2))  # From the highest total down: others, targets.
    for group in range(len(keys)):
        for code in range(counts.shape[1]):
            by_total[reach - totals[group], int(code == target)] += counts[group, code]

    loss = penalty
    misses = hits = area = precision = 0.0
    for place in range(len(by_total)):
        others, targets = by_total[place, 0], by_total[place, 1]
        if others or targets:
            odds = intercept + slope * (reach - place)
            loss += (others + targets) * np.logaddexp(0, odds) - targets * odds
            area += others * (hits + targets / 2)
            misses, hits = misses + others, hits + targets
            precision += targets * hits / (hits + misses)
    chance_loss = hits * np.log1p(misses / hits) + misses * np.log1p(hits / misses)
    return 1 - loss / chance_loss, area / hits / misses, precision / hits


@compiled
def _masked_sum(values: np.ndarray, masks: np.ndarray, i: int, j: int) -> float:
    total = 0
    for group in range(len(values)):
        total += values[group] & masks[i, group] & masks[j, group]
    return total / _ONE


@compiled
def _largest(values: np.ndarray) -> float:
    largest = 0.0
    for value in values:
        largest = max(largest, abs(value))
    return largest


@compiled
def _solve(lower: np.ndarray, step: np.ndarray) -> float:
    """Turn a gradient into Newton's step by Cholesky's method, and return the gain it promises."""
    gain = 0.0
    for i in range(len(step)):
        for j in range(i + 1):
            rest = lower[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            lower[i, j] = np.sqrt(max(rest, 1e-9)) if i == j else rest / lower[j, j]
        for k in range(i):
            step[i] -= lower[i, k] * step[k]
        step[i] /= lower[i, i]
        gain += step[i] ** 2 / 2
    for i in range(len(step) - 1, -1, -1):
        for k in range(i + 1, len(step)):
            step[i] -= lower[k, i] * step[k]
        step[i] /= lower[i, i]
    return gain
