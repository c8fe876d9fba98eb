"""RBF decisions to about five digits, for when only their signs count.

A squared distance is expanded so that each feature costs one fused multiply-add, and sums stay in
single precision. The last digits then depend on the processor, so a decision near 0 is computed
again exactly, and the signs are always those of the exact ones.
"""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from ..._compiled import compiled, inlined
from ._kernel import ROUNDER, TILE, aligned, blocked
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
    gamma: float,
    X: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return machines x rows of decisions, and the rows where the sign of one is in doubt."""
    scale, spare = np.float32(gamma * np.log2(np.e)), (0, -len(points) % 4)
    points, ends = np.pad(points, [spare, (0, 0)]), np.pad(ends, spare, "edge")
    offsets = [-scale * np.einsum("ij,ij->i", rows, rows) for rows in (points, X)]
    padded = np.pad(offsets[1], (0, -len(X) % TILE))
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
    blocks, kernels, sums = aligned(TILE * features), aligned(4 * TILE), aligned(len(out) * TILE)
    for start in range(0, len(X), TILE):
        size, entry = min(TILE, len(X) - start), 0
        blocked(X, np.arange(start, start + size), blocks)
        for p in range(0, len(points), 4):  # Four sums at once keep the multipliers busy.
            for t in range(0, TILE, LANES):
                offset = load(row_offsets, start + t)
                a, b = offset + point_offsets[p], offset + point_offsets[p + 1]
                c, d = offset + point_offsets[p + 2], offset + point_offsets[p + 3]
                for f in range(features):
                    x = load(blocks, t * features + f * LANES)
                    a, b = a + x * points[p, f], b + x * points[p + 1, f]
                    c, d = c + x * points[p + 2, f], d + x * points[p + 3, f]
                store(kernels, t, _exp2(a))
                store(kernels, t + TILE, _exp2(b))
                store(kernels, t + 2 * TILE, _exp2(c))
                store(kernels, t + 3 * TILE, _exp2(d))
            for own in range(4):
                while entry < ends[p + own]:
                    at, weight = machines[entry] * TILE, weights[entry]
                    for t in range(0, TILE, LANES):
                        term = load(kernels, own * TILE + t) * weight
                        store(sums, at + t, load(sums, at + t) + term)
                    entry += 1
        for machine in range(len(out)):
            for t in range(size):
                out[machine, start + t], sums[machine * TILE + t] = sums[machine * TILE + t], 0
