"""The evolved ensemble's model: a mean of members, calibrated, with a chosen threshold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, softmax

from .._sigmoid import fit_sigmoid
from ._recipes import Member
from ._views import Views


@dataclass(frozen=True, eq=False)
class Calibration:
    """From the members' mean log-odds to probabilities at the real class shares."""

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

    def log_probabilities(self, mean: np.ndarray) -> np.ndarray:
        """Return rows x classes of log-probabilities, up to a constant in each row."""
        odds = mean * self.sigmoids[:, 0] + self.sigmoids[:, 1]
        if len(self.targets) > 1:
            return log_expit(odds)
        return odds * (np.arange(2) == self.targets[0])


@dataclass(frozen=True, eq=False)
class CalibratedMean:
    """Predicts the class whose probability, times its weight, is highest."""

    views: Views
    members: list[Member]
    calibration: Calibration
    class_weights: np.ndarray
    evidence: dict[str, np.ndarray]  # What other weights can be chosen from.

    def predict_proba(self, Z: np.ndarray) -> np.ndarray:
        """Return rows x classes of probabilities."""
        return softmax(self._log_probabilities(Z), axis=1)

    def scores(self, Z: np.ndarray) -> np.ndarray:
        """Return rows x classes of weighted log-probabilities."""
        return self._log_probabilities(Z) + np.log(self.class_weights)

    def _log_probabilities(self, Z: np.ndarray) -> np.ndarray:
        used = {member.recipe.view for member in self.members}
        viewed = {view: self.views.apply(view, Z) for view in used}
        odds = [member.log_odds(viewed[member.recipe.view]) for member in self.members]
        return self.calibration.log_probabilities(np.mean(odds, axis=0))
