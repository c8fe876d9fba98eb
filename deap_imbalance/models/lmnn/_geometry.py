"""Products, distances and neighbours, compiled.

BLAS orders its sums by thread count and processor, and a neighbour search turns a last-digit
difference into another vote. These loops add in one order everywhere, and are laid out so that
the compiler can vectorise them all the same. None holds a rows x rows matrix.
"""

import numpy as np

from ..._compiled import compiled


@compiled
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Return the inner product of two vectors."""
    s0 = s1 = s2 = s3 = 0.0
    for quad in range(len(a) // 4):
        i = 4 * quad
        s0 += a[i] * b[i]
        s1 += a[i + 1] * b[i + 1]
        s2 += a[i + 2] * b[i + 2]
        s3 += a[i + 3] * b[i + 3]
    for i in range(len(a) // 4 * 4, len(a)):
        s0 += a[i] * b[i]
    return (s0 + s1) + (s2 + s3)


@compiled
def add_multiple(total: np.ndarray, factor: float, vector: np.ndarray) -> None:
    """Add ``factor * vector`` to ``total``, in place."""
    for i in range(len(total)):
        total[i] += factor * vector[i]


@compiled
def product(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Return ``A @ B``. No row of the result depends on the other rows of ``A``."""
    inner, width = B.shape
    out = np.zeros((len(A), width))
    for i in range(len(A)):
        for quad in range(inner // 4):
            k = 4 * quad
            a0, a1, a2, a3 = A[i, k], A[i, k + 1], A[i, k + 2], A[i, k + 3]
            for j in range(width):
                out[i, j] += (a0 * B[k, j] + a1 * B[k + 1, j]) + (
                    a2 * B[k + 2, j] + a3 * B[k + 3, j]
                )
        for k in range(inner // 4 * 4, inner):
            a0 = A[i, k]
            for j in range(width):
                out[i, j] += a0 * B[k, j]
    return out


@compiled
def distances_to(row: np.ndarray, points: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out`` with the squared distances from ``row`` to each column of ``points``."""
    features, count = points.shape
    for j in range(count):
        out[j] = 0.0
    for quad in range(features // 4):
        f = 4 * quad
        r0, r1, r2, r3 = row[f], row[f + 1], row[f + 2], row[f + 3]
        for j in range(count):
            d0, d1 = r0 - points[f, j], r1 - points[f + 1, j]
            d2, d3 = r2 - points[f + 2, j], r3 - points[f + 3, j]
            out[j] += (d0 * d0 + d1 * d1) + (d2 * d2 + d3 * d3)
    for f in range(features // 4 * 4, features):
        r0 = row[f]
        for j in range(count):
            out[j] += (r0 - points[f, j]) * (r0 - points[f, j])


@compiled
def find_nearest(distances: np.ndarray, skip: int, out: np.ndarray) -> None:
    """Fill ``out`` with the places of the smallest distances but ``skip``, nearest first."""
    found, bar = 0, np.inf
    for j in range(len(distances)):
        if j == skip or (found == len(out) and not distances[j] < bar):
            continue
        found = min(found + 1, len(out))
        place = found - 1
        while place > 0 and distances[out[place - 1]] > distances[j]:
            out[place] = out[place - 1]
            place -= 1
        out[place] = j
        bar = distances[out[found - 1]]


@compiled
def neighbour_margins(
    rows: np.ndarray, points: np.ndarray, n_positive: int, k: int, leave_one_out: bool
) -> np.ndarray:
    """Count each row's positive neighbours less its negative ones.

    ``points`` has one column a point, the positive ones first. Points tied for the last of the
    ``k`` places share it, so that their order favours neither class. With ``leave_one_out``,
    row ``i`` is point ``i`` and is not its own neighbour.
    """
    count = points.shape[1]
    k = min(k, count - 1 if leave_one_out else count)
    margins = np.zeros(len(rows))
    distances, nearest = np.empty(count), np.empty(k, np.int64)
    for i in range(len(rows)):
        distances_to(rows[i], points, distances)
        skip = i if leave_one_out else -1
        find_nearest(distances, skip, nearest)
        last = distances[nearest[k - 1]]
        places = k
        for j in nearest:
            if distances[j] < last:
                margins[i] += 1 if j < n_positive else -1
                places -= 1
        tied = tied_margin = 0
        for j in range(count):
            if distances[j] == last and j != skip:
                tied += 1
                tied_margin += 1 if j < n_positive else -1
        margins[i] += places * tied_margin / max(tied, 1)
    return margins


@compiled
def span(X: np.ndarray) -> np.ndarray:
    """Return orthonormal rows, at least one, that span the rows of ``X``."""
    basis = np.zeros(X.shape)
    rank = 0
    for i in range(len(X)):
        rest = X[i].copy()
        for _ in range(2):  # One pass of Gram-Schmidt leaves rounding errors that grow.
            for j in range(rank):
                add_multiple(rest, -dot(rest, basis[j]), basis[j])
        size = dot(rest, rest)
        if size > 1e-20 * dot(X[i], X[i]):
            add_multiple(basis[rank], 1 / np.sqrt(size), rest)
            rank += 1
    return basis[: max(rank, 1)]
