"""Platt scaling: a logistic curve from scores to probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_expit, softmax

from .._compiled import compiled
from ..storage import require, require_array, require_indices, storable

_LEAST_SLOPE = 1e-3
_MOST_STEPS = 30


@compiled
def fit_sigmoid(scores: np.ndarray, is_positive: np.ndarray, share: float) -> tuple[float, float]:
    """Return the slope and intercept of the log-odds, were `share` of the rows positive.

    The slope is above 0, so that the order of the scores is kept. Targets are drawn in by one row
    from 0 and 1, as Platt's are, so that perfect scores on a few rows do not claim certainty.
    """
    positives = 0
    for flag in is_positive:
        positives += flag
    negatives = len(scores) - positives
    heavy, light = share / positives, (1 - share) / negatives
    doubt = 1 / (min(positives, negatives) + 2) * min(share, 1 - share)
    high, low = 1 - doubt / share, doubt / (1 - share)

    mean = square = 0.0
    for row in range(len(scores)):
        weight = 0.5 / (positives if is_positive[row] else negatives)
        mean, square = mean + weight * scores[row], square + weight * float(scores[row]) ** 2
    spread = np.sqrt(max(square - mean * mean, 1e-12))

    # Newton's method on standardised scores, with steps of at most 1 so that none overshoots.
    slope, intercept = 1.0, np.log(share / (1 - share))
    for _ in range(_MOST_STEPS):
        by_slope = by_intercept = cross = 0.0
        slope_curve = intercept_curve = 1e-9
        for row in range(len(scores)):
            z = (scores[row] - mean) / spread
            p = 1 / (1 + np.exp(-slope * z - intercept))
            weight, target = (heavy, high) if is_positive[row] else (light, low)
            error, curve = weight * (target - p), weight * p * (1 - p)
            by_slope, by_intercept = by_slope + error * z, by_intercept + error
            slope_curve, cross = slope_curve + curve * z * z, cross + curve * z
            intercept_curve += curve
        step = (by_slope - cross * by_intercept / intercept_curve) / (
            slope_curve - cross * cross / intercept_curve
        )
        step = max(min(step, 1.0), max(-1.0, _LEAST_SLOPE - slope))
        shift = max(min((by_intercept - cross * step) / intercept_curve, 1.0), -1.0)
        slope, intercept = slope + step, intercept + shift
        if abs(step) + abs(shift) < 0.02:  # The error after this step is about its square.
            break
    return slope / spread, intercept - slope * mean / spread


@storable("calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """From a model's scores to probabilities at the real class shares."""

    targets: list[int]
    sigmoids: np.ndarray  # Targets x (slope, intercept).

    @classmethod
    def fit(
        cls, out_of_fold: np.ndarray, y: np.ndarray, targets: list[int], counts: np.ndarray
    ) -> "Calibration":
        """Learn from those on rows of classes `y`, drawn from a table with `counts`."""
        shares = counts / counts.sum()
        sigmoids = [
            fit_sigmoid(column.copy(), y == target, shares[target])
            for target, column in zip(targets, out_of_fold.T, strict=True)
        ]
        return cls(targets, np.array(sigmoids))

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Return rows x classes of log-probabilities, up to a constant in each row."""
        odds = scores * self.sigmoids[:, 0] + self.sigmoids[:, 1]
        if len(self.targets) > 1:
            return log_expit(odds)
        return np.where(np.arange(2) == self.targets[0], odds, 0.0)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Return rows x classes of probabilities."""
        return softmax(self.log_probabilities(scores), axis=1)


class CalibratedModel:
    """Predicts the class whose calibrated probability, times its weight, is highest."""

    calibration: Any
    class_weights: np.ndarray

    def check(self, n_features: int, n_classes: int) -> None:
        """Refuse a stored model whose curves and weights are not those of its classes."""
        targets = self.calibration.targets
        require_indices(targets, n_classes)
        require(targets == target_classes(targets[0], n_classes), "a class has no score")
        require_array(self.calibration.sigmoids, float, len(targets), 2)
        require_array(self.class_weights, float, n_classes)
        require(self.class_weights.min() >= 0, "a class has a negative weight")

    def totals(self, rows: Any) -> np.ndarray:
        """Return rows x targets of the model's own scores, before calibration."""
        raise NotImplementedError

    def predict_proba(self, rows: Any) -> np.ndarray:
        """Return rows x classes of probabilities."""
        return self.calibration.probabilities(self.totals(rows))

    def scores(self, rows: Any) -> np.ndarray:
        """Return rows x classes of weighted log-probabilities."""
        return self.calibration.log_probabilities(self.totals(rows)) + np.log(self.class_weights)


def target_classes(positive: int, n_classes: int) -> list[int]:
    """Return the classes that are scored against the rest: the positive one of two, or else all."""
    return [positive] if n_classes == 2 else list(range(n_classes))
