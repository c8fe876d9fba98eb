"""Sequential minimal optimisation, with libsvm's second-order choice of pairs.

The unknowns are the signed weights ``y * alpha``. A row's residual is its label less the
kernel sum. Each step moves weight to the row with the highest residual that can rise, from the
row that can fall and gains the most.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..._compiled import compiled, inlined
from ._kernel import aligned, blocked, kernel_row
from ._lanes import LANES

_LIBSVM_TOLERANCE = 1e-3
_LEAST_CURVATURE = 1e-12
_MOST_STEPS = 10_000_000
_POSITION = 2**24 - 1
_BARRED, _ABSENT = -1e100, -1e120
# The rows that a vectorised loop takes in a turn. Absent rows fill up the last turn.
_TURN = 8


def solver_cache(size: int, limit: float) -> np.ndarray:
    """Return the solver's scratch space for samples of up to `size` rows, within `limit` bytes."""
    width = size + LANES
    return np.empty(max(2 * width, min(size * width, int(limit) // 4)), np.float32)


def _typed_better(_: Any, best: Any, value: Any, position: Any) -> Any:
    """Return the greater of `best` and `value`, with `position` in the value's last bits.

    The compiler vectorises such a maximum, but not an argmax. Of equals, the later is greater.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (best, value, position), word = arguments, arguments[2].type
        bits = builder.bitcast(value, word)
        is_negative = builder.icmp_signed("<", bits, word(0))
        last = builder.select(is_negative, builder.xor(position, word(_POSITION)), position)
        key = builder.bitcast(builder.or_(builder.and_(bits, word(~_POSITION)), last), value.type)
        maximum = builder.module.declare_intrinsic(
            "llvm.maxnum", [value.type], ir.FunctionType(value.type, [value.type] * 2)
        )
        return builder.call(maximum, [best, key], fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64, types.int64), generate


_better: Any = intrinsic(_typed_better)


@inlined
def _position(best: float) -> Any:
    bits = np.float64(best).view(np.int64)
    return (~bits if bits < 0 else bits) & _POSITION


@compiled
def solve(
    X: np.ndarray,
    kernel: np.ndarray,
    gamma: np.float32,
    laplace: bool,
    tolerance: float,
    rows: np.ndarray,
    bounds: np.ndarray,
    cache: np.ndarray,
    weights: np.ndarray,
) -> float:
    """Fit one SVM on `rows`: fill `weights` and return the intercept.

    `bounds` holds each row's C, signed as its label. `kernel` covers all of `X`, or is empty.
    `cache` is scratch space for at least two kernel rows, the oldest of which gives way.
    """
    size = len(rows)
    width, padded = size + -size % LANES, size + -size % _TURN
    blocks = aligned(0 if len(kernel) else width * X.shape[1])
    if not len(kernel):
        blocked(X, rows, blocks)
    slots = min(size, len(cache) // width)
    slot_of, owner = np.empty(size, np.int64), np.empty(size, np.int64)
    # Added to a residual, `rising` and `falling` bar the rows that are at a bound.
    residual, rising, falling = np.zeros(padded), np.full(padded, _ABSENT), np.full(padded, _ABSENT)
    i = next_slot = 0
    for t in range(size):
        slot_of[t] = owner[t] = -1
        weights[t] = 0.0
        residual[t] = 1.0 if bounds[t] > 0 else -1.0
        rising[t] = 0.0 if bounds[t] > 0 else _BARRED
        falling[t] = _BARRED if bounds[t] > 0 else 0.0
        if bounds[t] > 0:
            i = t

    def cached_row(row: int, next_slot: int, spare: int) -> tuple[int, int]:
        """Return the row's start in `cache`. Unsigned indices skip the wrap-around."""
        if slot_of[row] < 0:
            slot = (next_slot + 1) % slots if next_slot == spare else next_slot
            if owner[slot] >= 0:
                slot_of[owner[slot]] = -1
            slot_of[row], owner[slot], next_slot = slot, row, (slot + 1) % slots
            start, source = slot * width, np.uint64(rows[row])
            if len(kernel):
                for t in range(size):
                    cache[np.uint64(start + t)] = kernel[source, np.uint64(rows[t])]
                for t in range(size, padded):
                    cache[start + t] = 0
            else:
                kernel_row(X, rows[row], blocks, gamma, laplace, cache[start : start + width])
        return slot_of[row] * width, next_slot

    lowest = 0
    for _ in range(_MOST_STEPS):
        row_i, next_slot = cached_row(i, next_slot, -1)
        top = residual[i]
        best = widest = -np.inf
        for t in range(padded):
            gap = top - residual[t] + falling[t]
            curvature = 2.0 - 2.0 * cache[np.uint64(row_i + t)]
            curvature = curvature if curvature > _LEAST_CURVATURE else _LEAST_CURVATURE
            best = _better(best, gap * abs(gap) / curvature, t)
        j = _position(best)
        if top - residual[j] + falling[j] < 2 * tolerance:  # Or else the widest gap is wide too.
            for t in range(padded):
                widest = _better(widest, top - residual[t] + falling[t], t)
            lowest = _position(widest)
            if top - residual[lowest] < tolerance:
                break

        row_j, next_slot = cached_row(j, next_slot, slot_of[i])
        ceiling, floor = max(bounds[i], 0.0), min(bounds[j], 0.0)
        room_i, room_j = ceiling - weights[i], weights[j] - floor
        step = (top - residual[j]) / max(2.0 - 2.0 * cache[row_i + j], _LEAST_CURVATURE)
        step = min(step, min(room_i, room_j))
        weights[i] = ceiling if step == room_i else weights[i] + step
        weights[j] = floor if step == room_j else weights[j] - step
        falling[i] = rising[j] = 0.0
        rising[i] = 0.0 if weights[i] < ceiling else _BARRED
        falling[j] = 0.0 if weights[j] > floor else _BARRED

        best = -np.inf
        for t in range(padded):
            toward, away = cache[np.uint64(row_i + t)], cache[np.uint64(row_j + t)]
            residual[t] -= step * (np.float64(toward) - np.float64(away))
            best = _better(best, residual[t] + rising[t], t)
        i = _position(best)

    total, free = 0.0, 0
    for t in range(size):
        if rising[t] == 0 and falling[t] == 0:
            total, free = total + residual[t], free + 1
    return total / free if free else (residual[i] + residual[lowest]) / 2


@compiled
def solve_pairs(
    X: np.ndarray,
    kernel: np.ndarray,
    gamma: np.float32,
    C: float,
    rows: np.ndarray,
    labels: np.ndarray,
    starts: np.ndarray,
    machines: np.ndarray,
    cache: np.ndarray,
    ends: np.ndarray,
    supports: np.ndarray,
    weights: np.ndarray,
    intercepts: np.ndarray,
) -> None:
    """Fit an RBF SVM for each (sample, class, later class) in `machines`, into the last four.

    A sample is a stretch of `rows` and their `labels` between two of `starts`. A machine's support
    rows and their weights are a stretch up to its entry in `ends`.
    """
    bounds, end, rbf = np.empty(len(rows)), 0, np.bool_(False)
    for machine in range(len(machines)):
        sample, earlier, later = machines[machine, 0], machines[machine, 1], machines[machine, 2]
        size = 0
        for t in range(starts[sample], starts[sample + 1]):
            if labels[t] == earlier or labels[t] == later:
                supports[end + size], bounds[size] = rows[t], C if labels[t] == later else -C
                size += 1
        own, fitted = supports[end : end + size], weights[end : end + size]
        intercepts[machine] = solve(
            X, kernel, gamma, rbf, _LIBSVM_TOLERANCE, own, bounds[:size], cache, fitted
        )
        for t in range(size):
            if fitted[t] != 0:
                supports[end], weights[end] = own[t], fitted[t]
                end += 1
        ends[machine] = end
