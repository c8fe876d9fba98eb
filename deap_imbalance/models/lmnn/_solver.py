"""The LMNN loss and its minimiser, compiled.

Rows are sorted by class, and class ``c`` is rows ``bounds[c]`` to ``bounds[c + 1]``. The map is
held as ``A``, the transpose of the paper's L, so that the mapped rows are ``X @ A``.
"""

import numpy as np

from ..._compiled import compiled
from ._geometry import add_multiple, distances_to, dot, find_nearest, product

_MEMORY = 5  # Steps that L-BFGS remembers.
_HALVINGS = 40  # A step that is still no better after so many has met a kink or the minimum.


@compiled
def target_neighbours(X: np.ndarray, bounds: np.ndarray, k: int) -> np.ndarray:
    """Find each row's ``k`` nearest rows of its own class; -1 pads where the class has fewer."""
    targets = np.full((len(X), k), -1)
    for c in range(len(bounds) - 1):
        start, size = bounds[c], bounds[c + 1] - bounds[c]
        if size < 2:
            continue
        points = X[start : start + size].T.copy()
        distances, nearest = np.empty(size), np.empty(min(k, size - 1), np.int64)
        for i in range(size):
            distances_to(X[start + i], points, distances)
            find_nearest(distances, i, nearest)
            for t in range(len(nearest)):
                targets[start + i, t] = start + nearest[t]
    return targets


@compiled
def loss_and_gradient(
    A: np.ndarray, X: np.ndarray, bounds: np.ndarray, targets: np.ndarray, push_weight: float
) -> tuple[float, np.ndarray]:
    """Return ``(1 - push_weight) * pull + push_weight * push``, and its gradient in ``A``."""
    Z = product(X, A)
    (n, width), k = Z.shape, targets.shape[1]
    pull = push = 0.0

    # A row of another class is an impostor when it is within 1 + d(row, target).
    reach, longest_reach = np.zeros((n, k)), np.zeros(n)
    for i in range(n):
        for t in range(k):
            j = targets[i, t]
            if j >= 0:
                distance = 0.0
                for f in range(width):
                    distance += (Z[i, f] - Z[j, f]) * (Z[i, f] - Z[j, f])
                pull += distance
                reach[i, t] = 1 + distance
                longest_reach[i] = max(longest_reach[i], reach[i, t])

    # The loss is a weighted sum of squared distances, so each pair acts on Z as a spring.
    forces, impostors = np.zeros((n, width)), np.zeros((n, k))
    distances = np.empty(n)
    for c in range(len(bounds) - 2):
        end = bounds[c + 1]
        later_classes = Z[end:].T.copy()
        for i in range(bounds[c], end):
            distances_to(Z[i], later_classes, distances)
            for j in range(end, n):
                distance = distances[j - end]
                if distance >= max(longest_reach[i], longest_reach[j]):
                    continue
                violations, depth = 0, 0.0
                for t in range(k):  # One distance serves both rows of the pair.
                    into_i, into_j = reach[i, t] - distance, reach[j, t] - distance
                    depth += max(into_i, 0.0) + max(into_j, 0.0)
                    impostors[i, t] += into_i > 0
                    impostors[j, t] += into_j > 0
                    violations += (into_i > 0) + (into_j > 0)
                push += depth
                stiffness = -2 * push_weight * violations
                for f in range(width):
                    forces[i, f] += stiffness * (Z[i, f] - Z[j, f])
                for f in range(width):
                    forces[j, f] -= stiffness * (Z[i, f] - Z[j, f])
    for i in range(n):
        for t in range(k):
            j = targets[i, t]
            if j >= 0:
                stiffness = 2 * (1 - push_weight + push_weight * impostors[i, t])
                for f in range(width):
                    forces[i, f] += stiffness * (Z[i, f] - Z[j, f])
                for f in range(width):
                    forces[j, f] -= stiffness * (Z[i, f] - Z[j, f])
    return (1 - push_weight) * pull + push_weight * push, product(X.T.copy(), forces)


@compiled
def _downhill(
    gradient: np.ndarray,
    steps: np.ndarray,
    changes: np.ndarray,
    curvatures: np.ndarray,
    stored: int,
    scale: float,
) -> np.ndarray:
    """Run L-BFGS's two loops over a ring of past steps and their changes of gradient."""
    direction = np.zeros(len(gradient))
    add_multiple(direction, -1.0, gradient)
    alphas = np.empty(_MEMORY)
    oldest = max(stored - _MEMORY, 0)
    for past in range(stored - 1, oldest - 1, -1):
        m = past % _MEMORY
        alphas[m] = dot(steps[m], direction) / curvatures[m]
        add_multiple(direction, -alphas[m], changes[m])
    for i in range(len(direction)):
        direction[i] *= scale
    for past in range(oldest, stored):
        m = past % _MEMORY
        add_multiple(direction, alphas[m] - dot(changes[m], direction) / curvatures[m], steps[m])
    return direction


@compiled
def minimise(
    X: np.ndarray,
    bounds: np.ndarray,
    targets: np.ndarray,
    push_weight: float,
    max_iter: int,
    tol: float,
) -> tuple[np.ndarray, float, int]:
    """Run L-BFGS from the identity. Return the map, its loss and the iterations made."""
    width = X.shape[1]
    A = np.zeros((width, width))
    for f in range(width):
        A[f, f] = 1.0
    loss, gradient = loss_and_gradient(A, X, bounds, targets, push_weight)
    steps, changes = np.zeros((_MEMORY, A.size)), np.zeros((_MEMORY, A.size))
    curvatures = np.zeros(_MEMORY)
    stored = np.int64(0)
    # Half a unit first: a whole one could land on the zero map, whose gradient is zero.
    scale = 0.5 / max(np.sqrt(dot(gradient.ravel(), gradient.ravel())), 1e-300)

    for iteration in range(1, max_iter + 1):
        old_gradient = gradient.ravel()
        direction = _downhill(old_gradient, steps, changes, curvatures, stored, scale)
        slope, length = dot(direction, old_gradient), 1.0
        for _ in range(_HALVINGS):
            trial = A.copy()
            add_multiple(trial.ravel(), length, direction)
            trial_loss, gradient = loss_and_gradient(trial, X, bounds, targets, push_weight)
            if trial_loss <= loss + 1e-4 * length * min(slope, 0.0):
                break
            length /= 2
        else:
            return A, loss, iteration
        change = gradient.ravel().copy()
        add_multiple(change, -1.0, old_gradient)
        curvature = length * dot(direction, change)
        bends_up = curvature > 1e-10 * length * abs(slope)
        # Where the loss bends down, a small gain is the start of larger ones.
        converged = loss - trial_loss <= (tol * loss if bends_up else 0.0)
        A, loss = trial, trial_loss
        if converged:
            return A, loss, iteration

        if bends_up:
            m = stored % _MEMORY
            for i in range(A.size):
                steps[m, i], changes[m, i] = length * direction[i], change[i]
            curvatures[m], scale = curvature, curvature / dot(change, change)
            stored += 1
        else:  # The remembered steps mislead here: forget them, and step further.
            stored, scale = np.int64(0), 2 * scale
    return A, loss, max_iter
