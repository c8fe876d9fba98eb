"""Kernel sums to about six digits, in half the time of the exact ones.

A distance is expanded so that each feature costs one fused multiply-add, and sums stay in single
precision. The last digits then depend on the processor, though not on the other rows. So nothing
that steers evolution may use more than a sign that is beyond doubt.
"""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from ..._compiled import compiled, inlined
from ._kernel import ROUNDER, aligned, blocked
from ._lanes import LANES, doubled, load, store

ERROR = 2.0**-20
_POINTS_AT_ONCE = 48  # Even, and few enough for the nearest cache.
_LOWEST_EXPONENT = np.float32(-80)
_SERIES = Chebyshev.interpolate(np.exp2, 5, domain=[-0.5, 0.5]).convert(kind=Polynomial)
_C0, _C1, _C2, _C3, _C4, _C5 = _SERIES.coef.astype(np.float32)


@np.errstate(all="ignore")
def rough_sums(
    points: np.ndarray,
    ends: np.ndarray,
    machines: np.ndarray,
    weights: np.ndarray,
    gamma: np.float32,
    laplace: bool,
    X: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the machines x rows that `add_decisions` would add, and each row's remoteness.

    A kernel value is off by less than `ERROR` times the remoteness, which is 1 at the origin.
    """
    scale, spare = np.float32(gamma * np.log2(np.e)), (0, -len(points) % 2)
    points, ends = np.pad(points, [spare, (0, 0)]), np.pad(ends, spare, "edge")
    if laplace:  # |a - b| = 2 max(a, b) - a - b
        offsets, sizes = [scale * rows.sum(axis=1) for rows in (points, X)], np.abs(X).sum(axis=1)
    else:  # (a - b)**2 = a**2 + b**2 - 2ab
        norms, sizes = (np.einsum("ij,ij->i", rows, rows) for rows in (points, X))
        points, offsets = 2 * scale * points, [-scale * norms, -scale * sizes]
    padded = np.pad(offsets[1], (0, -len(X) % LANES))
    out = np.empty((machines.max() + 1, len(X)), np.float32)
    sparse = ends, machines, weights.astype(np.float32)
    _sums(points, offsets[0], *sparse, laplace, -2 * scale, X, padded, out)
    return out, 1 + scale * sizes


@inlined
def _exp2(x: Any) -> Any:
    x = max(x, _LOWEST_EXPONENT)
    rounded = x + ROUNDER
    r = x - (rounded - ROUNDER)
    return doubled(_C0 + r * (_C1 + r * (_C2 + r * (_C3 + r * (_C4 + r * _C5)))), rounded)


@compiled(fused=True)
def _sums(
    points: np.ndarray,
    point_offsets: np.ndarray,
    ends: np.ndarray,
    machines: np.ndarray,
    weights: np.ndarray,
    laplace: bool,
    slope: np.float32,
    X: np.ndarray,
    row_offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    features = X.shape[1]
    blocks, sums = aligned(LANES * features), aligned(len(out) * LANES)
    exponents = aligned(_POINTS_AT_ONCE * LANES)
    for start in range(0, len(X), LANES):
        size, entry = min(LANES, len(X) - start), 0
        blocked(X, np.arange(start, start + size), blocks)
        for first in range(0, len(points), _POINTS_AT_ONCE):
            count = min(_POINTS_AT_ONCE, len(points) - first)
            for n in range(0, count, 2):  # Two points share each load.
                p, q = np.uint64(first + n), np.uint64(first + n + 1)  # No wrap-around.
                offset = load(row_offsets, start)
                a, b = offset + point_offsets[p], offset + point_offsets[q]
                for f in range(features if laplace else 0):
                    x = load(blocks, f * LANES)
                    a, b = a + max(x, points[p, f]) * slope, b + max(x, points[q, f]) * slope
                for f in range(0 if laplace else features):
                    x = load(blocks, f * LANES)
                    a, b = a + x * points[p, f], b + x * points[q, f]
                store(exponents, n * LANES, a)
                store(exponents, (n + 1) * LANES, b)
            for n in range(count):  # Apart, so that the series' terms keep their registers.
                kernel, end = _exp2(load(exponents, n * LANES)), ends[np.uint64(first + n)]
                while entry < end:
                    at = machines[np.uint64(entry)] * LANES
                    store(sums, at, load(sums, at) + kernel * weights[np.uint64(entry)])
                    entry += 1
        for machine in range(len(out)):
            for t in range(size):
                out[machine, start + t], sums[machine * LANES + t] = sums[machine * LANES + t], 0
