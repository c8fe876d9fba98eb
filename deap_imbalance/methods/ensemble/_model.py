"""The evolved ensemble's model: fitted recipes, and their weighted and calibrated mean."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, logit

from ...models import CalibratedModel, Calibration, least_evidence
from ...models.svm import add_decisions, rough_sums
from ...storage import require, require_array, storable
from ._fold_models import Machine, Model
from ._views import Lens, Views

# How much log-likelihood the weights must gain to move away from the prior.
_PULL = 2.0
# A member with less than this share of the mean weight would only slow predictions down.
_NEGLIGIBLE = 0.5
# Rows farther out than this lose too many digits in rough kernel sums.
_MOST_REMOTE = 32


@storable("ensemble member")
@dataclass(frozen=True, eq=False)
class Member:
    """For each target class, one model a fold and a sigmoid."""

    scaling: str
    lenses: list[Lens]  # Each fold's features.
    models: list[list[Model]]
    sigmoids: np.ndarray  # Targets x (slope, intercept).

    def check(self, n_features: int, n_targets: int) -> None:
        """Refuse a stored member whose models do not fit their lenses, or its scaling's width."""
        require_array(self.sigmoids, float, n_targets, 2)
        require(len(self.models) == n_targets, "a member lacks a class")
        folds: Any
        for folds in self.models:
            for model, lens in zip(folds, self.lenses, strict=True):
                lens.check(n_features)
                model.check(len(lens.features))

    def log_odds(self, scaled: np.ndarray) -> np.ndarray:
        """Return rows x targets of log-odds, were each target half of the rows."""
        if isinstance(self.models[0][0], Machine) and len(set(self.lenses)) == 1:
            sums = self._kernel_sums(self.lenses[0](scaled))
        else:
            seen = {lens: lens(scaled) for lens in set(self.lenses)}
            pairs = (zip(folds, self.lenses, strict=True) for folds in self.models)
            sums = np.array(
                [sum(model.scores(seen[lens]) for model, lens in each) for each in pairs]
            )
        return sums.T / len(self.lenses) * self.sigmoids[:, 0] + self.sigmoids[:, 1]

    def _kernel_sums(self, X: np.ndarray) -> np.ndarray:
        merged, intercepts = self._merged
        rough, remoteness = rough_sums(*merged, X)
        remote = remoteness > _MOST_REMOTE
        exact = np.zeros((len(rough), np.count_nonzero(remote)))
        add_decisions(*merged, X[remote], exact)
        sums = rough.astype(float)
        sums[:, remote] = exact
        return sums + intercepts[:, None]

    @cached_property
    def _merged(self) -> tuple[tuple[Any, Any, Any, Any, Any, Any], np.ndarray]:
        """Each target's SVMs as one, with a support vector once however many folds have it."""
        machines: list[Any] = [model for folds in self.models for model in folds]
        points = np.concatenate([machine.points for machine in machines])
        whole_rows = points.view(f"V{points.strides[0]}").ravel()
        _, first, point = np.unique(whole_rows, return_index=True, return_inverse=True)
        owner = np.repeat(np.arange(len(machines)), [len(machine.points) for machine in machines])
        target, weights = owner // len(self.models[0]), [machine.weights for machine in machines]
        matrix = csr_array((np.concatenate(weights), (point, target)))
        ends, targets = matrix.indptr[1:].astype(np.int64), matrix.indices.astype(np.int64)
        intercepts = np.reshape([each.intercept for each in machines], (len(self.models), -1))
        gamma, laplace = machines[0].kernel
        return (points[first], ends, targets, matrix.data, gamma, laplace), intercepts.sum(axis=1)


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


@storable("ensemble mean")
@dataclass(frozen=True, eq=False)
class CalibratedMean(CalibratedModel):
    """The weighted mean of the members' log-odds."""

    views: Views
    members: list[Member]
    weights: np.ndarray
    calibration: Calibration
    class_weights: np.ndarray
    evidence: dict[str, np.ndarray]  # What other weights can be chosen from.

    @cached_property
    def features_used(self) -> Any:
        """The features that some member sees. Whitening mixes them all."""
        if "whitened" in self.views.arrays:
            return slice(None)
        return np.concatenate([lens.features for each in self.members for lens in each.lenses])

    def check(self, n_features: int, n_classes: int) -> None:
        super().check(n_features, n_classes)
        require_array(self.weights, float, len(self.members))
        for member in self.members:
            width = self.views.apply(member.scaling, np.zeros((1, n_features))).shape[1]
            member.check(width, len(self.calibration.targets))

    def _to_data(self) -> dict[str, Any]:
        data = {each.name: getattr(self, each.name) for each in fields(self)}
        # Past two classes the aims are means over all, so any class will do as the positive one.
        return data | {"evidence": least_evidence(self.evidence, self.calibration.targets[0])}

    def totals(self, Z: np.ndarray) -> np.ndarray:
        return np.average(self.views.log_odds(self.members, Z), 0, self.weights)
