import pickle

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from deap_imbalance import _compiled
from deap_imbalance.models.svm import SVMTrainer
from deap_imbalance.models.svm._kernel import fill_kernel


def table(rows=120, features=7, classes=2):
    return make_classification(
        rows, features, n_informative=4, n_classes=classes, flip_y=0.1, random_state=0
    )


def hard_cases():
    X, y = table()
    first = np.concatenate([np.flatnonzero(y == 0)[:2], np.flatnonzero(y == 1)[:2]])
    return {
        "plain": (X, y, 1),
        "duplicate rows": (np.vstack([X, X[:50]]), np.r_[y, y[:50]], 1),
        "duplicates that disagree": (np.vstack([X, X[:50]]), np.r_[y, 1 - y[:50]], 10),
        "constant columns": (np.c_[X, np.zeros(120), np.full(120, 3.0)], y, 1),
        "nothing but constants": (np.ones((4, 3)), np.array([0, 0, 1, 1]), 1),
        "large C": (X, y, 1e4),
        "small C": (X, y, 1e-3),
        "two rows a class": (X[first], y[first], 1),
        "one row a class": (X[first[1:3]], y[first[1:3]], 1),
        "one feature": (X[:, :1], y, 1),
        "far apart": (X * 1e4, y, 1),
    }


@pytest.mark.parametrize("cache_size", [100, 0])
@pytest.mark.parametrize("case", hard_cases())
def test_decisions_match_libsvm(case, cache_size):
    X, y, C = hard_cases()[case]
    unseen = np.vstack([X, X[::-1] * 0.5 + X * 0.3])
    committee = SVMTrainer(X, y, C=C, gamma=0.15, cache_size=cache_size).fit([np.arange(len(y))])
    expected = SVC(C=C, gamma=0.15, tol=1e-6).fit(X, y).decision_function(unseen)
    assert committee.decisions(unseen)[0] == pytest.approx(expected, abs=0.005)


def test_many_classes_match_libsvm():
    X, y = table(300, classes=4)
    samples = [np.arange(0, 300, 2), np.arange(0, 300, 3)]
    trainer = SVMTrainer(X, y, C=1, gamma=0.2, cache_size=100)
    decisions = trainer.fit(samples).decisions(X).reshape(2, 6, 300)
    predicted, probabilities = trainer.outputs(samples, probabilities=True)
    assert probabilities.sum(axis=2) == pytest.approx(1)
    for member, rows in enumerate(samples):
        peer = SVC(gamma=0.2, decision_function_shape="ovo").fit(X[rows], y[rows])
        expected = peer.decision_function(X)
        assert pytest.approx(expected, abs=0.005) == -decisions[member].T
        clear = np.abs(expected).min(axis=1) > 0.005
        assert (predicted[member] == peer.predict(X))[clear].all() and clear.mean() > 0.9


def test_the_kernel_is_right_to_single_precision():
    X = (np.random.default_rng(0).normal(size=(70, 11)) * np.logspace(-2, 1, 70)[:, None]).astype(
        "f4"
    )
    kernel = SVMTrainer(X, np.arange(70) % 2, C=1, gamma=0.25, cache_size=1).kernel[:, :70]
    assert kernel == pytest.approx(rbf_kernel(X.astype(float), gamma=0.25), rel=2e-5, abs=1e-20)
    assert (kernel.diagonal() == 1).all()


def test_outputs_do_not_depend_on_the_batch_or_the_cache():
    X, y = table(700)
    rng = np.random.default_rng(0)
    samples = [np.sort(rng.choice(700, 90, replace=False)) for _ in range(5)]
    together = SVMTrainer(X, y, C=1, gamma=0.2, cache_size=100).outputs(samples, probabilities=True)
    for cache_size in 0, 0.01, 100:
        alone = SVMTrainer(X, y, C=1, gamma=0.2, cache_size=cache_size)
        assert (
            alone.outputs(samples[3:4], probabilities=True).probabilities[0]
            == together.probabilities[3]
        ).all()


@pytest.mark.parametrize(("classes", "features", "C"), [(2, 1, 1), (2, 31, 1000), (4, 6, 1)])
def test_quick_labels_are_those_of_the_exact_decisions(classes, features, C):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, features)), np.arange(400) % classes
    X[:20] += 300  # Far out, an expanded distance loses its digits.
    X[20:24] *= 1e30
    samples = [np.sort(rng.choice(400, 100, replace=False)) for _ in range(3)]
    samples.append(np.sort([*samples[0][y[samples[0]] > 0], *samples[1][y[samples[1]] == 0]]))
    exact = SVMTrainer(X, y, C=C, gamma=0.3, cache_size=0).outputs(samples, probabilities=True)
    for cache_size in 0, 1, 100:  # Rough sums; votes forgotten; votes remembered.
        trainer = SVMTrainer(X, y, C=C, gamma=0.3, cache_size=cache_size)
        for some in slice(2), slice(None):
            quick = trainer.outputs(samples[some], probabilities=False)
            assert (quick.predicted == exact.predicted[some]).all()


def test_quick_labels_are_right_on_the_very_boundary():
    X, y = table(200)
    committee = SVMTrainer(X, y, C=1, gamma=0.2, cache_size=0).fit([np.arange(200)])
    decisions = committee.decisions(X)[0]
    low, high = X[decisions < 0][:30], X[decisions > 0][:30]
    for _ in range(25):
        above = (committee.decisions(middle := (low + high) / 2)[0] >= 0)[:, None]
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    predicted = committee.outputs(np.vstack([low, high]), probabilities=False).predicted[0]
    assert predicted.tolist() == [0] * 30 + [1] * 30


def test_a_change_to_any_compiled_file_makes_the_cache_stale(tmp_path, monkeypatch):
    monkeypatch.setattr(_compiled, "__file__", str(tmp_path / "_compiled.py"))
    digests = set()
    for constant in 1, 2:
        (tmp_path / "callee.py").write_text(f"from ._compiled import compiled\nSTEP = {constant}")
        digests.add(_compiled._source_digest.__wrapped__())
    assert len(digests) == 2
    assert fill_kernel._cache._cache_file._source_stamp == _compiled._source_digest()


def test_the_kernel_keeps_to_its_limit_and_is_not_pickled():
    X, y = table(700)
    assert SVMTrainer(X, y, C=1, gamma=1, cache_size=1.8).kernel.size == 0
    trainer = SVMTrainer(X, y, C=1, gamma=1, cache_size=1.9)
    assert len(trainer.kernel) == 700
    assert len(pickle.dumps(trainer)) < trainer.kernel.nbytes / 10


def test_a_function_compiles_where_no_cache_can_be_written():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # With no file, numba finds no cache folder.
    assert _compiled.compiled(namespace["double"])(21) == 42


@pytest.mark.parametrize(("classes", "cache_size"), [(2, 100), (3, 0.5)])
def test_known_machines_are_not_fitted_again_and_make_the_same_committee(classes, cache_size):
    X, y = table(400, classes=classes)
    samples = [np.arange(first, 400, 5) for first in range(4)]
    fresh, trainer = (SVMTrainer(X, y, C=1, gamma=0.2, cache_size=cache_size) for _ in range(2))
    first = [trainer.outputs(samples[n : n + 2], probabilities=False).predicted for n in (0, 2)]
    trainer.solve = None
    assert (trainer.outputs(samples, probabilities=False).predicted == np.vstack(first)).all()
    assert (trainer.fit(samples[::-1]).decisions(X) == fresh.fit(samples[::-1]).decisions(X)).all()
