"""The RBF and Laplace kernels, compiled.

Every value is computed by the same operations in the same order, whatever block it is part of.
BLAS does not promise that, and without it a result would depend on the batch and the cache.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from ..._compiled import compiled

# Rows whose features and kernel values stay in the processor's nearest cache together.
_TILE = 256

# Adding this rounds a small float32 to a whole number, which then stands in its last bits.
_ROUNDER = np.float32(1.5 * 2**23)
_LOG2_E = np.float32(1.4426950408889634)
_LN2_HIGH, _LN2_LOW = np.float32(0.693359375), np.float32(-2.12194440e-4)
_T0, _T1, _T2, _T3, _T4, _T5, _T6 = (1 / np.cumprod([1, 1, 2, 3, 4, 5, 6])).astype(np.float32)
# Far above the denormal numbers, on which some processors crawl.
_LOWEST_EXPONENT = np.float32(-60)


@intrinsic
def _power_of_two(_: Any, rounded: Any) -> Any:
    """Return 2**n from ``n + _ROUNDER``, by moving n into the exponent field."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer = context.get_value_type(types.int32)
        biased = builder.add(builder.bitcast(arguments[0], integer), integer(127))
        return builder.bitcast(builder.shl(biased, integer(23)), arguments[0].type)

    return types.float32(types.float32), generate


@compiled
def kernel_row(
    point: np.ndarray, columns: np.ndarray, gamma: np.float32, laplace: bool, out: np.ndarray
) -> None:
    """Fill `out` with the kernel between `point` and the rows in features x rows `columns`.

    The RBF kernel sums the squared differences, and the Laplace kernel the absolute ones.
    """
    features, rows = len(point), len(out)
    for t in range(rows):
        out[t] = 0
    for f in range(0, features - 3, 4):
        p0, p1, p2, p3 = point[f], point[f + 1], point[f + 2], point[f + 3]
        c0, c1, c2, c3 = columns[f], columns[f + 1], columns[f + 2], columns[f + 3]
        for t in range(rows):
            d0, d1, d2, d3 = c0[t] - p0, c1[t] - p1, c2[t] - p2, c3[t] - p3
            if laplace:
                out[t] += (abs(d0) + abs(d1)) + (abs(d2) + abs(d3))
            else:
                out[t] += (d0 * d0 + d1 * d1) + (d2 * d2 + d3 * d3)
    for f in range(features - features % 4, features):
        p0, c0 = point[f], columns[f]
        for t in range(rows):
            d0 = c0[t] - p0
            out[t] += abs(d0) if laplace else d0 * d0
    # exp(x) = 2**n exp(r) with r small, spelt out because the C library's does not vectorise.
    for t in range(rows):
        x = -gamma * out[t]
        x = x if x > _LOWEST_EXPONENT else _LOWEST_EXPONENT
        rounded = x * _LOG2_E + _ROUNDER
        n = rounded - _ROUNDER
        r = x - n * _LN2_HIGH - n * _LN2_LOW
        series = _T0 + r * (_T1 + r * (_T2 + r * (_T3 + r * (_T4 + r * (_T5 + r * _T6)))))
        out[t] = series * _power_of_two(rounded)  # type: ignore[call-arg]


@compiled
def fill_kernel(X: np.ndarray, columns: np.ndarray, gamma: np.float32, out: np.ndarray) -> None:
    """Fill `out` with the RBF kernel among the rows of `X`, whose transpose is `columns`."""
    for row in range(len(X)):
        kernel_row(X[row], columns, gamma, np.bool_(False), out[row])


@compiled
def add_decisions(
    points: np.ndarray,
    weights: np.ndarray,
    gamma: np.float32,
    laplace: bool,
    X: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to machines x rows `out` the kernel sums that points x machines `weights` describe.

    A support vector's kernel values are computed once, however many machines share it.
    """
    columns = np.empty((X.shape[1], _TILE), np.float32)
    buffer = np.empty(_TILE, np.float32)
    for start in range(0, len(X), _TILE):
        size = min(_TILE, len(X) - start)
        for t in range(size):
            for f in range(X.shape[1]):
                columns[f, t] = X[start + t, f]
        kernel = buffer[:size]
        for point in range(len(points)):
            kernel_row(points[point], columns, gamma, laplace, kernel)
            for machine in range(weights.shape[1]):
                weight = weights[point, machine]
                if weight != 0:
                    sums = out[machine, start : start + size]
                    for t in range(size):
                        sums[t] += weight * kernel[t]


@compiled
def add_cached_decisions(
    rows: np.ndarray, weights: np.ndarray, kernel: np.ndarray, start: int, out: np.ndarray
) -> None:
    """Do as `add_decisions` for the training rows from `start`, reading a stored kernel."""
    for machine in range(weights.shape[1]):
        sums = out[machine]
        for point in range(len(rows)):
            weight = weights[point, machine]
            if weight != 0:
                values = kernel[rows[point], start:]
                for t in range(len(sums)):
                    sums[t] += weight * values[t]
