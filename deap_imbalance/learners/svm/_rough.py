"""RBF decisions to about five digits, for when only their signs count.

A squared distance is expanded so that each feature costs one fused multiply-add, and sums stay in
single precision. The last digits then depend on the processor, so a decision near 0 is computed
again exactly, and the signs are always those of the exact ones.
"""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from ..._compiled import compiled, inlined
from ._kernel import ROUNDER, aligned, blocked
from ._lanes import LANES, load, power_of_two, store

# The error allowed for in a kernel value near the origin: about 100 times what is seen in a sum.
_ERROR = 2.0**-20
_LOWEST_EXPONENT = np.float32(-80)
_SERIES = Chebyshev.interpolate(np.exp2, 5, domain=[-0.5, 0.5]).convert(kind=Polynomial)
_C0, _C1, _C2, _C3, _C4, _C5 = _SERIES.coef.astype(np.float32)


def rough_decisions(
    points: np.ndarray,
    ends: np.ndarray,
    machines: np.ndarray,
    weights: np.ndarray,
    intercepts: np.ndarray,
    gamma: np.float32,
    X: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return machines x rows of decisions, and the rows where the sign of one is in doubt."""
    scale, spare = np.float32(gamma * np.log2(np.e)), (0, -len(points) % 4)
    points, ends = np.pad(points, [spare, (0, 0)]), np.pad(ends, spare, "edge")
    offsets = [-scale * np.einsum("ij,ij->i", rows, rows) for rows in (points, X)]
    padded = np.pad(offsets[1], (0, -len(X) % LANES))
    out = np.empty((len(intercepts), len(X)), np.float32)
    sparse = ends, machines, weights.astype(np.float32)
    _sums(2 * scale * points, offsets[0], *sparse, X, padded, out)
    out += intercepts[:, None].astype(np.float32)
    margins = _ERROR * np.bincount(machines, np.abs(weights)).max() * (1 - offsets[1])
    return out, np.flatnonzero(~(np.abs(out).min(axis=0) > margins))


@inlined
def _exp2(x: Any) -> Any:
    x = max(x, _LOWEST_EXPONENT)
    rounded = x + ROUNDER
    r = x - (rounded - ROUNDER)
    return (_C0 + r * (_C1 + r * (_C2 + r * (_C3 + r * (_C4 + r * _C5))))) * power_of_two(rounded)


@inlined
def _add(
    kernel: Any, start: int, end: int, machines: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> int:
    for entry in range(start, end):
        at = machines[entry] * LANES
        store(sums, at, load(sums, at) + kernel * weights[entry])
    return end


@compiled(fused=True)
def _sums(
    points: np.ndarray,
    point_offsets: np.ndarray,
    ends: np.ndarray,
    machines: np.ndarray,
    weights: np.ndarray,
    X: np.ndarray,
    row_offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    features = X.shape[1]
    blocks, sums = aligned(LANES * features), aligned(len(out) * LANES)
    for start in range(0, len(X), LANES):
        size, entry = min(LANES, len(X) - start), 0
        blocked(X, np.arange(start, start + size), blocks)
        for p in range(0, len(points), 4):  # Four points share each load.
            offset = load(row_offsets, start)
            a, b = offset + point_offsets[p], offset + point_offsets[p + 1]
            c, d = offset + point_offsets[p + 2], offset + point_offsets[p + 3]
            for f in range(features):
                x = load(blocks, f * LANES)
                a, b = a + x * points[p, f], b + x * points[p + 1, f]
                c, d = c + x * points[p + 2, f], d + x * points[p + 3, f]
            entry = _add(_exp2(a), entry, ends[p], machines, weights, sums)
            entry = _add(_exp2(b), entry, ends[p + 1], machines, weights, sums)
            entry = _add(_exp2(c), entry, ends[p + 2], machines, weights, sums)
            entry = _add(_exp2(d), entry, ends[p + 3], machines, weights, sums)
        for machine in range(len(out)):
            for t in range(size):
                out[machine, start + t], sums[machine * LANES + t] = sums[machine * LANES + t], 0
