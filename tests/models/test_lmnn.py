import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance import LMNN
from deap_imbalance.models.lmnn._solver import loss_and_gradient, target_neighbours


def problem(sizes, features, seed=0):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(y), features))
    X[:, 0] += 2 * y
    return X, y, np.cumsum([0, *sizes])


def naive_loss(L, X, y, k, push_weight):
    def distance(i, j):
        return np.sum((L @ (X[i] - X[j])) ** 2)

    pull = push = 0.0
    for i in range(len(X)):
        kin = [j for j in range(len(X)) if y[j] == y[i] and j != i]
        for target in sorted(kin, key=lambda j: np.sum((X[i] - X[j]) ** 2))[:k]:
            pull += distance(i, target)
            for other in np.flatnonzero(y != y[i]):
                push += max(0, 1 + distance(i, target) - distance(i, other))
    return (1 - push_weight) * pull + push_weight * push


CASES = [((8, 9), 5, 3, 0.2), ((1, 2, 7, 5), 3, 3, 0.7), ((6, 6), 9, 1, 1.0), ((4, 5), 1, 2, 0.5)]


@pytest.mark.parametrize(("sizes", "features", "k", "push_weight"), CASES)
def test_loss_is_that_of_a_naive_loop(sizes, features, k, push_weight):
    X, y, bounds = problem(sizes, features)
    A = np.random.default_rng(1).normal(size=(features, features)) / 2
    loss, _ = loss_and_gradient(A, X, bounds, target_neighbours(X, bounds, k), push_weight)
    assert loss == pytest.approx(naive_loss(A.T, X, y, k, push_weight), rel=1e-12)


@pytest.mark.parametrize(("sizes", "features", "k", "push_weight"), CASES)
def test_gradient_matches_central_differences(sizes, features, k, push_weight):
    X, _, bounds = problem(sizes, features)
    rest = X, bounds, target_neighbours(X, bounds, k), push_weight
    A = np.random.default_rng(1).normal(size=(features, features)) / 2
    numerical = [
        (loss_and_gradient(A + step, *rest)[0] - loss_and_gradient(A - step, *rest)[0]) / 2e-6
        for step in 1e-6 * np.eye(A.size).reshape(-1, *A.shape)
    ]
    np.testing.assert_allclose(loss_and_gradient(A, *rest)[1].ravel(), numerical, atol=1e-5)


@pytest.mark.parametrize("features", [4, 40])
def test_reported_loss_is_that_of_the_components(features):
    X, y, _ = problem((7, 9, 5), features)
    order = np.random.default_rng(0).permutation(len(y))
    lmnn = LMNN().fit(X[order], y[order])
    assert lmnn.loss_ == pytest.approx(naive_loss(lmnn.components_, X, y, 3, 0.2))
    assert lmnn.loss_ < naive_loss(np.eye(features), X, y, 3, 0.2) / 2
    np.testing.assert_allclose(lmnn.transform(X), X @ lmnn.components_.T, atol=1e-12)


@pytest.mark.parametrize("unit", [1e-4, 1, 1e6])
def test_reaches_scipys_minimum_in_any_unit(unit):
    X, y, bounds = problem((30, 30), 6)
    rest = X, bounds, target_neighbours(X, bounds, 3), 0.2

    def objective(flat):
        loss, gradient = loss_and_gradient(flat.reshape(6, 6), *rest)
        return loss, gradient.ravel()

    best = minimize(objective, np.eye(6).ravel(), jac=True, method="L-BFGS-B").fun
    assert LMNN(max_iter=100).fit(unit * X, y).loss_ == pytest.approx(best, rel=0.01)


def test_helps_nearest_neighbours_past_noise():
    (X, y, _), (new, truth, _) = problem((100, 100), 8), problem((200, 200), 8, seed=1)
    X[:, 1:] *= 10
    new[:, 1:] *= 10
    lmnn = LMNN().fit(X, y)
    mapped = KNeighborsClassifier(3).fit(lmnn.transform(X), y).score(lmnn.transform(new), truth)
    assert mapped > KNeighborsClassifier(3).fit(X, y).score(new, truth) + 0.15


def test_a_wide_table_loses_no_neighbours():
    X, y, _ = problem((6, 6), 500)
    new = problem((5, 5), 500, seed=1)[0]
    untrained = LMNN(max_iter=0).fit(X, y)
    assert untrained.components_.shape == (11, 500)
    mapped = cdist(untrained.transform(new), untrained.transform(X))
    np.testing.assert_array_equal(mapped.argsort(), cdist(new, X).argsort())


@pytest.mark.parametrize("features", [2, 20])
def test_identical_rows_give_a_finite_map(features):
    X = np.ones((6, features))
    assert np.isfinite(LMNN().fit_transform(X, [0, 1] * 3)).all()


def test_takes_categories_and_holes():
    table = pd.DataFrame({"size": [1, 2, None, 8, 9, 7], "kind": list("aabbcc")})
    lmnn = LMNN(scale=True).set_output(transform="pandas").fit(table, list("nnnyyy"))
    mapped = lmnn.transform(pd.DataFrame({"size": [None, 3], "kind": ["unseen", "a"]}))
    assert list(mapped) == ["lmnn0", "lmnn1", "lmnn2", "lmnn3"]
    assert np.isfinite(mapped.to_numpy()).all()


@pytest.mark.slow
def test_another_process_with_more_threads_finds_the_same_bits(monkeypatch):
    code = (
        "import numpy as np; from deap_imbalance import LMNN;"
        "X = np.random.default_rng(0).normal(size=(300, 70));"
        "print(LMNN().fit(X, np.arange(300) % 2).loss_.hex())"
    )
    for name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS":
        monkeypatch.setenv(name, "4")
    X = np.random.default_rng(0).normal(size=(300, 70))
    here = LMNN().fit(X, np.arange(300) % 2).loss_.hex()
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == here


@pytest.mark.parametrize(
    ("name", "value"),
    [("n_neighbors", 0), ("push_weight", 0), ("push_weight", 2), ("max_iter", 0.5), ("tol", -1)],
)
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        LMNN(**{name: value}).fit(*problem((4, 4), 2)[:2])


def test_overflow_is_an_error():
    X, y, _ = problem((4, 4), 2)
    with pytest.raises(ValueError, match="overflow"):
        LMNN().fit(1e200 * X, y)


@parametrize_with_checks([LMNN()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
