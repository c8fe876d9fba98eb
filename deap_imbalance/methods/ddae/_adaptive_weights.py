"""DDAE's adaptive weight adjustment: how much a positive vote counts against a negative one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

# (tp, fn, fp, tn, cost ratio) -> the gains of the pairs (1, 1), (1, W) and (W, 1)
Gains = Callable[[int, int, int, int, float], Sequence[float]]
_FOR_POSITIVE, _FOR_NEGATIVE = 1, 2


class Confusion(NamedTuple):
    """How a block classifies its own unstable rows."""

    tp: int
    fn: int
    fp: int
    tn: int


def unstable_confusion(margins: np.ndarray, n_positive: int, tau: float) -> Confusion:
    """Count outcomes on the rows whose neighbours are split to within ``tau``.

    A margin is positive neighbours less negative ones. The positive rows come first.
    """
    unstable, said_positive = np.abs(margins) <= tau, margins > 0
    yes, no = unstable & said_positive, unstable & ~said_positive
    cells = yes[:n_positive], no[:n_positive], yes[n_positive:], no[n_positive:]
    return Confusion(*(int(np.count_nonzero(cell)) for cell in cells))


def cost_gains(tp: int, fn: int, fp: int, tn: int, cost_ratio: float) -> Sequence[float]:
    """Value the unstable rows as classified, if all went positive, and if all went negative."""
    all_positive = cost_ratio * (tp + fn) - (tn + fp)
    return cost_ratio * (tp - fn) + (tn - fp), all_positive, -all_positive


def heavy_weight(n_blocks: int) -> float:
    """Return W: just enough for the largest minority of the blocks to outvote the rest."""
    largest_minority = (n_blocks - 1) // 2
    threshold = (n_blocks - largest_minority) / largest_minority if largest_minority else 1
    return threshold + 0.01


def overall_weights(
    confusions: Sequence[Confusion],
    *,
    cost_ratio: float,
    gamma: float,
    heavy: float,
    gains: Gains = cost_gains,
) -> tuple[float, float]:
    """Let each block pick a pair, and return the (negative, positive) weights of the vote."""
    picks = [int(np.argmax(gains(*confusion, cost_ratio))) for confusion in confusions]
    for_positive, for_negative = picks.count(_FOR_POSITIVE), picks.count(_FOR_NEGATIVE)
    dissent = for_positive + for_negative
    if dissent == 0 or dissent / len(picks) < gamma:
        return 1.0, 1.0
    return (1.0, heavy) if for_positive >= for_negative else (heavy, 1.0)
