"""Class weights that make the likeliest weighted class the answer that a threshold asks for."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from .._checks import check_choice, check_positive
from ..metrics import METRICS

Threshold = str | float | Mapping[str, float]

_AIMS = ("balanced_accuracy", "g_mean", "f1", "accuracy")
_TARGETS = ("recall", "precision", "alert_rate")
_FEW_HITS = 10
# The rare classes' weights are tried from 1 up to the square of what would balance the classes.
_POWERS = np.linspace(0, 2, 41)


def check_threshold(threshold: Any, cost_ratio: float | None, n_classes: int = 2) -> None:
    """Require a known metric, a probability or one target, and any cost ratio to be positive."""
    if cost_ratio is not None:
        check_positive("cost_ratio", cost_ratio)
    if isinstance(threshold, str):
        return check_choice("threshold", threshold, _AIMS)
    if isinstance(threshold, Mapping) and len(threshold) == 1:
        [(name, value)] = threshold.items()
        check_choice("target", name, _TARGETS)
        if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) <= 1):
            raise ValueError(f"a target for {name} must be above 0 and at most 1, not {value!r}")
    elif not (isinstance(threshold, Real) and 0 < float(threshold) < 1):
        raise ValueError(
            "`threshold=` takes a metric, a probability between 0 and 1, or one target for "
            f"{', '.join(_TARGETS)}; not {threshold!r}"
        )
    if cost_ratio is not None:
        raise ValueError("give a cost_ratio or this `threshold=`, not both")
    if n_classes > 2:
        raise ValueError(
            f"a probability or a target as `threshold=` needs two classes, not {n_classes}; "
            "name a metric, or give a cost_ratio"
        )


def class_weights(
    evidence: Mapping[str, np.ndarray],
    positive: int,
    threshold: Threshold,
    cost_ratio: float | None,
) -> np.ndarray:
    """Return a weight for each class.

    The `evidence` is out-of-fold ``probabilities`` of rows of classes ``y``, each met ``repeats``
    times in a draw from a table with ``counts``. Costs and both accuracies have their answer in
    decision theory. The other metrics are maximised on the confusion matrix that the probabilities
    expect, which is smoother than that of a few rare rows.
    """
    counts = evidence["counts"]
    check_threshold(threshold, cost_ratio, len(counts))
    if isinstance(threshold, Mapping):
        [(name, target)] = threshold.items()
        risks, is_positive = evidence["probabilities"][:, positive], evidence["y"] == positive
        threshold = _meeting(name, target, risks, is_positive, _row_weights(evidence))
    if not isinstance(threshold, str):
        return np.where(np.arange(2) == positive, 1 - threshold, threshold)
    if cost_ratio is not None:
        return np.where(np.arange(len(counts)) == positive, float(cost_ratio), 1.0)
    balancing = counts.max() / counts
    if threshold == "balanced_accuracy":
        return balancing
    if threshold == "accuracy":
        return np.ones(len(counts))
    if threshold in evidence:
        return evidence[threshold]

    probabilities = evidence["probabilities"]
    if len(counts) == 2:
        balancing = np.where(np.arange(2) == positive, max(balancing.max(), 4), 1.0)
    candidates = balancing ** np.concatenate([_POWERS, -_POWERS[1:]])[:, None]
    mass = probabilities * _row_weights(evidence)[:, None]
    answers = np.eye(len(counts))
    expected = [
        mass.T @ answers[(probabilities * weights).argmax(axis=1)] for weights in candidates
    ]
    values = METRICS[threshold].function(np.array(expected), positive).round(9)
    best = np.flatnonzero(values == values.max())
    return np.exp(np.log(candidates[best]).mean(axis=0))  # The middle of a plateau.


def least_evidence(evidence: Mapping[str, np.ndarray], positive: int) -> dict[str, np.ndarray]:
    """Return what a file needs of the evidence.

    Past two classes there are so few aims that their answers take far less room than the rows do.
    """
    if len(evidence["counts"]) == 2:
        return dict(evidence)
    answers = {aim: class_weights(evidence, positive, aim, None) for aim in ("g_mean", "f1")}
    return {"counts": evidence["counts"]} | answers


def _row_weights(evidence: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return how many of the table's rows each row of the evidence stands for."""
    y, repeats = evidence["y"], evidence.get("repeats")
    return (evidence["counts"] / np.bincount(y, repeats))[y] * (1 if repeats is None else repeats)


def _meeting(
    name: str, target: float, risks: np.ndarray, is_positive: np.ndarray, rows: np.ndarray
) -> float:
    """Return the probability at which a target is met, or warn and return the nearest."""
    # Rounded, so that a cut never falls between two spellings of one probability.
    levels, level = np.unique(risks.round(12), return_inverse=True)
    hits, alerts = (np.bincount(level, w)[::-1].cumsum()[::-1] for w in (rows * is_positive, rows))
    at_levels = {
        "recall": hits / hits[0],
        "precision": hits / alerts,
        "alert_rate": alerts / alerts[0],
    }
    values = at_levels[name].round(12)
    (met,) = np.nonzero(values <= target if name == "alert_rate" else values >= target)
    if not len(met):
        chosen = np.abs(values - target).argmin()
        warnings.warn(
            f"the target of {target:g} for {name} cannot be reached; the threshold is set for the "
            f"nearest, {values[chosen]:.3g}",
            stacklevel=2,
        )
    elif (chosen := met[-1] if name == "recall" else met[0]) == 0 and name != "alert_rate":
        warnings.warn(f"the target of {target:g} for {name} flags every row", stacklevel=2)
    elif name == "precision" and hits[chosen] < _FEW_HITS:
        warnings.warn(
            f"the target of {target:g} for precision is met by only {alerts[chosen]:.0f} alerts, "
            "which may be luck",
            stacklevel=2,
        )
    below = levels[chosen - 1] if chosen else -levels[0]
    return max((below + levels[chosen]) / 2, np.finfo(float).tiny)
