"""A fitted recipe."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ...models.svm import add_decisions, rough_sums
from ._fold_models import Machine, Model
from ._views import Lens

# Rows farther out than this lose too many digits in rough kernel sums.
_MOST_REMOTE = 32


@dataclass(frozen=True, eq=False)
class Member:
    """For each target class, one model a fold and a sigmoid."""

    scaling: str
    lenses: list[Lens]  # Each fold's features.
    models: list[list[Model]]
    sigmoids: np.ndarray  # Targets x (slope, intercept).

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
