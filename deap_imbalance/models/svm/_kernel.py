"""The RBF and Laplace kernels, compiled.

Every value is computed by the same operations in the same order, whatever block it is part of.
BLAS does not promise that, and without it a result would depend on the batch and the cache.
"""

from typing import Any

import numpy as np

from ..._compiled import compiled, inlined
from ._lanes import LANES, absolute, doubled, load, store

# Adding this rounds a small float32 to a whole number, which then stands in its last bits.
ROUNDER = np.float32(1.5 * 2**23)
_LOG2_E = np.float32(1.4426950408889634)
_LN2_HIGH, _LN2_LOW = np.float32(0.693359375), np.float32(-2.12194440e-4)
_T0, _T1, _T2, _T3, _T4, _T5, _T6 = (1 / np.cumprod([1, 1, 2, 3, 4, 5, 6])).astype(np.float32)
# Far above the denormal numbers, on which some processors crawl.
_LOWEST_EXPONENT = np.float32(-60)


@inlined
def aligned(size: int) -> np.ndarray:
    """Return float32 zeros that start on a cache line, so that no load straddles two."""
    room = np.zeros(size + 16, np.float32)
    start = (16 - np.int64(room.ctypes.data) // 4 % 16) % 16
    return room[start : start + size]


@compiled
def blocked(X: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Copy these rows into flat `out` as blocks x features x `LANES`."""
    for t in range(len(rows)):
        at = t // LANES * LANES * X.shape[1] + t % LANES
        for f in range(X.shape[1]):
            out[at + f * LANES] = X[rows[t], f]


@inlined
def _term(blocks: np.ndarray, at: int, point: np.float32, laplace: bool) -> Any:
    difference = load(blocks, at) - point
    return absolute(difference) if laplace else difference * difference


@inlined
def _distance(X: np.ndarray, row: int, blocks: np.ndarray, at: int, laplace: bool) -> Any:
    """Sum the absolute differences for the Laplace kernel, and the squared ones for the RBF."""
    features, total = X.shape[1], load(blocks, at) * np.float32(0)
    for f in range(0, features - 3, 4):
        first = _term(blocks, at + f * LANES, X[row, f], laplace)
        first = first + _term(blocks, at + (f + 1) * LANES, X[row, f + 1], laplace)
        second = _term(blocks, at + (f + 2) * LANES, X[row, f + 2], laplace)
        second = second + _term(blocks, at + (f + 3) * LANES, X[row, f + 3], laplace)
        total = total + (first + second)
    for f in range(features - features % 4, features):
        total = total + _term(blocks, at + f * LANES, X[row, f], laplace)
    return total


@inlined
def _kernel(X: np.ndarray, row: int, blocks: np.ndarray, at: int, gamma: Any, laplace: bool) -> Any:
    """Return the kernel between a row of `X` and the block of rows that starts `at`."""
    # Twice, so that no branch is left in the loop.
    total = _distance(X, row, blocks, at, True) if laplace else _distance(X, row, blocks, at, False)
    # exp(x) = 2**n exp(r) with r small, spelt out because the C library's does not vectorise.
    x = max(total * -gamma, _LOWEST_EXPONENT)
    rounded = x * _LOG2_E + ROUNDER
    n = rounded - ROUNDER
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    series = _T0 + r * (_T1 + r * (_T2 + r * (_T3 + r * (_T4 + r * (_T5 + r * _T6)))))
    return doubled(series, rounded)


@compiled
def kernel_row(
    X: np.ndarray, row: int, blocks: np.ndarray, gamma: np.float32, laplace: bool, out: np.ndarray
) -> None:
    """Fill `out`, of a multiple of `LANES`, with the kernel between a row and `blocked` rows."""
    for t in range(0, len(out), LANES):
        store(out, t, _kernel(X, row, blocks, t * X.shape[1], gamma, laplace))


@compiled
def fill_kernel(X: np.ndarray, gamma: np.float32, out: np.ndarray) -> None:
    """Fill `out`, whose width is a multiple of `LANES`, with the RBF kernel among `X`'s rows."""
    blocks = aligned(out.shape[1] * X.shape[1])
    blocked(X, np.arange(len(X)), blocks)
    for row in range(len(X)):
        kernel_row(X, row, blocks, gamma, np.bool_(False), out[row])


@compiled
def add_decisions(
    points: np.ndarray,
    ends: np.ndarray,
    machines: np.ndarray,
    weights: np.ndarray,
    gamma: np.float32,
    laplace: bool,
    X: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the kernel sums to machines x rows `out`.

    Each point has a stretch of `machines` and `weights`, up to its entry in `ends`. So its kernel
    values are computed once, however many machines share it.
    """
    blocks, kernel = aligned(LANES * X.shape[1]), aligned(LANES)
    for start in range(0, len(X), LANES):
        size, entry = min(LANES, len(X) - start), 0
        blocked(X, np.arange(start, start + size), blocks)
        for point in range(len(points)):
            store(kernel, 0, _kernel(points, point, blocks, 0, gamma, laplace))
            while entry < ends[point]:
                machine, weight = np.uint64(machines[entry]), weights[entry]
                for t in range(size):  # Unsigned indices skip the wrap-around.
                    out[machine, np.uint64(start + t)] += weight * kernel[np.uint64(t)]
                entry += 1


@compiled
def add_cached_decisions(
    ends: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    kernel: np.ndarray,
    start: int,
    out: np.ndarray,
) -> None:
    """Do as `add_decisions` for the training rows from `start`, reading a stored kernel.

    Here each machine has a stretch of support `rows` and `weights`.
    """
    entry = 0
    for machine in range(len(ends)):
        while entry + 4 <= ends[machine]:  # Four at a time, added in the same order as singly.
            a, b = np.uint64(rows[entry]), np.uint64(rows[entry + 1])
            c, d = np.uint64(rows[entry + 2]), np.uint64(rows[entry + 3])
            u, v, w, x = weights[entry], weights[entry + 1], weights[entry + 2], weights[entry + 3]
            for t in range(out.shape[1]):
                at = np.uint64(start + t)
                total = out[machine, t] + u * kernel[a, at] + v * kernel[b, at]
                out[machine, t] = total + w * kernel[c, at] + x * kernel[d, at]
            entry += 4
        while entry < ends[machine]:
            row, weight = np.uint64(rows[entry]), weights[entry]
            for t in range(out.shape[1]):
                out[machine, np.uint64(t)] += weight * kernel[row, np.uint64(start + t)]
            entry += 1
