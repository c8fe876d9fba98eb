"""The evolved ensemble's model: a weighted mean of members, calibrated, with a chosen threshold."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit, softmax

from ...models import Calibration
from ._members import Member
from ._views import Views

# How much log-likelihood the weights must gain to move away from the prior.
_PULL = 2.0
# A member with less than this share of the mean weight would only slow predictions down.
_NEGLIGIBLE = 0.5


def stacking_weights(odds: np.ndarray, truth: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return weights that sum to 1 for members x rows x targets of out-of-fold log-odds.

    They come from a logistic regression of rows x targets of `truth`, with no negative weight and a
    pull toward the `prior` weights. So a few rare rows change little, and many choose.
    """
    prior, lines, signs = prior / prior.sum(), odds.reshape(len(odds), -1), 2.0 * truth.ravel() - 1
    offsets = np.broadcast_to(logit(truth.mean(axis=0)), truth.shape).ravel()

    def loss(unknowns: np.ndarray) -> tuple[float, np.ndarray]:
        weights, intercept = unknowns[:-1], unknowns[-1]
        margins = signs * (np.einsum("m,mr->r", weights, lines) + intercept + offsets)
        errors, uneven = -signs * expit(-margins), weights / prior - weights.sum()
        slopes = np.einsum("mr,r->m", lines, errors) + _PULL * uneven
        value = _PULL * (prior * uneven**2).sum() / 2 - log_expit(margins).sum()
        return value, np.append(slopes, errors.sum())

    start, bounds = np.append(prior, 0), [(0, None)] * len(prior) + [(None, None)]
    weights = minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x[:-1]
    weights[weights < _NEGLIGIBLE * weights.mean()] = 0
    return weights / weights.sum() if weights.any() else prior


@dataclass(frozen=True, eq=False)
class CalibratedMean:
    """Predicts the class whose probability, times its weight, is highest."""

    views: Views
    members: list[Member]
    weights: np.ndarray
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
        (used,) = self.weights.nonzero()
        odds = self.views.log_odds([self.members[number] for number in used], Z)
        return self.calibration.log_probabilities(np.average(odds, 0, self.weights[used]))
