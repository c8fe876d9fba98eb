"""The built-in learner of feature subsets, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.metrics.pairwise import rbf_kernel

from deap_imbalance.methods.features._ridge import Labels, Ridge, ranks

rng = np.random.default_rng(0)
y = np.repeat([0, 1, 2], [35, 15, 10])
columns = (rng.normal(size=(3, 60)) + y).round(1)
ranked, labels = ranks(columns, columns), Labels(y, 3)


def test_ties_share_their_middle_rank():
    assert ranked == pytest.approx((rankdata(columns, axis=1) - 0.5) / 30 - 1, abs=1e-6)


@pytest.mark.parametrize("count", [4, 60])
def test_left_out_scores_are_those_of_refits(count):
    X, weights = ranked.T.astype(float), labels.roots**2
    kernel = rbf_kernel(X, X[labels.landmarks], gamma=1 / X.var(axis=0).sum())
    basis = np.c_[kernel, np.ones(60)]
    penalty = np.pad(kernel[labels.landmarks], (0, 1)) + 0.01 * np.eye(basis.shape[1])

    def refit(kept):
        weighted = basis.T * weights * kept
        return (basis @ np.linalg.solve(weighted @ basis + penalty, weighted @ np.eye(3)[y])).T

    folds = [np.arange(60) % count == fold for fold in range(count)]
    ridge, expected = Ridge(ranked, labels), sum(refit(~held) * held for held in folds)
    assert ridge.left_out(folds if count < 60 else None) == pytest.approx(expected, abs=1e-6)
    scorer = ridge.scorer(list(range(len(ranked))), ranked)  # Ranks are their own ranks.
    assert scorer(ranked.T) == pytest.approx(refit(True), abs=1e-6)


def test_the_merit_is_a_squared_correlation_that_must_be_positive():
    two = Labels((y > 0) * 1, 2)
    covariance = np.cov(columns[0], y > 0, aweights=two.roots**2)
    expected = covariance[0, 1] ** 2 / covariance.diagonal().prod()
    assert two.merit(np.outer([-1, 1], columns[0])) == pytest.approx(expected)
    assert two.merit(np.outer([1, -1], columns[0])) == two.merit(np.ones((2, 60))) == 0
