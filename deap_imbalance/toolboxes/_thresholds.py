"""Class weights that make the likeliest weighted class the best answer for a metric."""

import numpy as np

from .._checks import check_choice, check_positive
from ..metrics import METRICS

_AIMS = ("balanced_accuracy", "g_mean", "f1", "accuracy")
# The rare classes' weights are tried from 1 up to the square of what would balance the classes.
_POWERS = np.linspace(0, 2, 41)


def check_threshold(threshold: str, cost_ratio: float | None) -> None:
    """Require a known metric, and a positive cost ratio if there is one."""
    check_choice("threshold", threshold, _AIMS)
    if cost_ratio is not None:
        check_positive("cost_ratio", cost_ratio)


def class_weights(
    probabilities: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    positive: int,
    threshold: str,
    cost_ratio: float | None,
) -> np.ndarray:
    """Return a weight for each class.

    `probabilities` are out-of-fold probabilities of rows of classes `y`, drawn from a table with
    `counts`. Costs and both accuracies have their answer in decision theory. The other metrics are
    maximised on the confusion matrix that the probabilities expect, which is smoother than that
    of a few rare rows.
    """
    if cost_ratio is not None:
        return np.where(np.arange(len(counts)) == positive, float(cost_ratio), 1.0)
    balancing = counts.max() / counts
    if threshold in ("accuracy", "balanced_accuracy"):
        return balancing ** (threshold == "balanced_accuracy")

    if len(counts) == 2:
        balancing = np.where(np.arange(2) == positive, max(balancing.max(), 4), 1.0)
    candidates = balancing ** np.concatenate([_POWERS, -_POWERS[1:]])[:, None]
    mass = probabilities * (counts / np.bincount(y))[y, None]
    answers = np.eye(len(counts))
    expected = [
        mass.T @ answers[(probabilities * weights).argmax(axis=1)] for weights in candidates
    ]
    values = METRICS[threshold].function(np.array(expected), positive).round(9)
    best = np.flatnonzero(values == values.max())
    return np.exp(np.log(candidates[best]).mean(axis=0))  # The middle of a plateau.
