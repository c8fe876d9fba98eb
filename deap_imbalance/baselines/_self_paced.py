"""The self-paced ensemble (Liu and others, ICDE 2020)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state

from .._checks import check_count
from ..data import prepare
from ..models import TableClassifier, ties_to_rarest


def self_paced_sample(
    hardness: np.ndarray, size: int, n_bins: int, alpha: float, rng: np.random.RandomState
) -> np.ndarray:
    """Draw about `size` positions, from bins of equal width weighted 1 / (mean hardness + alpha).

    A bin's quota is rounded up, and one that is short of it is taken whole.
    """
    edges = np.linspace(hardness.min(), hardness.max(), n_bins + 1)[1:-1]
    bin_of = np.digitize(hardness, edges)
    bins = [np.flatnonzero(bin_of == number) for number in np.unique(bin_of)]
    weights = 1 / (np.array([hardness[rows].mean() for rows in bins]) + alpha)
    quotas = np.ceil((size * weights / weights.sum()).round(9)).astype(int)
    return np.concatenate([rng.permutation(b)[:n] for b, n in zip(bins, quotas, strict=True)])


@dataclass(eq=False, repr=False)
class SelfPacedEnsembleClassifier(TableClassifier):
    """Members on under-samples that move from easy rows to hard ones.

    A row's hardness is the probability that the members so far give to the wrong classes. The
    first sample is random. Then every class but the smallest is drawn by hardness, with a factor
    alpha that rises until all bins weigh the same. The members' probabilities are averaged, and a
    tie goes to the rarer class.

    Parameters
    ----------
    estimator : scikit-learn classifier with ``predict_proba``, optional
        By default an unpruned decision tree.
    n_estimators : int, default=10
    n_bins : int, default=10
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    estimators_ : list
    samples_ : list of ndarray
        The rows that each was fitted on.

    Examples
    --------
    >>> X, y = np.arange(30.0)[:, None] % 25, ["ill"] * 5 + ["well"] * 25
    >>> SelfPacedEnsembleClassifier(random_state=0).fit(X, y).predict([[20]]).tolist()
    ['well']
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 10
    n_bins: int = 10
    random_state: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on a table and its labels."""
        check_count("n_estimators", self.n_estimators, 1)
        check_count("n_bins", self.n_bins, 1)
        training = prepare(X, y, keep_copies=True)
        Z, codes, rng = training.X, training.y, check_random_state(self.random_state)
        rare, *others = (np.flatnonzero(codes == code) for code in training.schema.rarity)
        template = DecisionTreeClassifier() if self.estimator is None else self.estimator
        seeds = [name for name in template.get_params() if name.endswith("random_state")]
        self.estimators_, self.samples_ = [], []
        errors = np.zeros(len(codes))
        for i in range(self.n_estimators):
            # At first no row is harder than another, so that one bin holds them all.
            hardness = errors / max(i, 1)
            alpha = np.tan(np.pi / 2 * i / (self.n_estimators - 1)) if i else 1.0
            drawn = [
                rows[self_paced_sample(hardness[rows], len(rare), self.n_bins, alpha, rng)]
                for rows in others
            ]
            sample = np.concatenate([rare, *drawn])
            member = clone(template).set_params(**{name: rng.randint(2**31) for name in seeds})
            self.estimators_.append(member.fit(Z[sample], codes[sample]))
            self.samples_.append(sample)
            errors += 1 - member.predict_proba(Z)[np.arange(len(codes)), codes]
        self._adopt(training.schema)
        return self

    def _probabilities(self, Z: np.ndarray) -> np.ndarray:
        votes = np.sum([member.predict_proba(Z) for member in self.estimators_], axis=0)
        return ties_to_rarest(votes, self.schema_.rarity)
