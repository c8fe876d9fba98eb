"""Calibrated AdaMEC (Nikolaou and others, Machine Learning 104, 2016)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier

from .._checks import check_count, check_positive
from ..data import prepare, split
from ..models import TableClassifier


@dataclass(eq=False, repr=False)
class CAdaMECClassifier(TableClassifier):
    """AdaBoost that is calibrated, and predicts the class of minimum expected cost.

    Half of each class is boosted on, and the other half fits Platt's sigmoid. ``predict_proba`` is
    calibrated, so ``predict`` follows ``decision_function`` and not its argmax.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        By default a decision stump.
    n_estimators : int, default=50
    cost_ratio : float, optional
        What a missed positive costs, against 1 for any other error. By default, missing a row
        costs the size of the largest class over that of its own.
    keep_copies : bool, default=False
        Let copies of a row lie in both halves; see `deap_imbalance.data.originals`.
    positive : label, optional
        By default the rarest.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    calibrated_ : CalibratedClassifierCV
    costs_ : ndarray of shape (classes,)

    Examples
    --------
    >>> X, y = np.random.default_rng(0).normal(size=(30, 1)), ["ill"] * 6 + ["well"] * 24
    >>> CAdaMECClassifier(n_estimators=2).fit(X, y).costs_.tolist()
    [4.0, 1.0]
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    cost_ratio: float | None = None
    keep_copies: bool = False
    positive: Any = None
    random_state: Any = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on a table and its labels. No group lies in both halves."""
        check_count("n_estimators", self.n_estimators, 1)
        training = prepare(
            X, y, positive=self.positive, groups=groups, keep_copies=self.keep_copies
        ).without_copies()
        sizes = np.bincount(training.y)
        self.costs_ = sizes.max() / sizes
        if self.cost_ratio is not None:
            check_positive("cost_ratio", self.cost_ratio)
            self.costs_ = np.ones(len(sizes))
            self.costs_[training.schema.positive] = self.cost_ratio
        labels = training.schema.classes[training.y]  # So that an error can name its class.
        halves = split(labels, 0.5, groups=training.groups, random_state=self.random_state)
        boosted = AdaBoostClassifier(
            self.estimator, n_estimators=self.n_estimators, random_state=self.random_state
        )
        self.calibrated_ = CalibratedClassifierCV(boosted, cv=[halves]).fit(training.X, training.y)
        self._adopt(training.schema)
        return self

    def _probabilities(self, Z: np.ndarray) -> np.ndarray:
        return self.calibrated_.predict_proba(Z)

    def _scores(self, Z: np.ndarray) -> np.ndarray:
        return self._probabilities(Z) * self.costs_
