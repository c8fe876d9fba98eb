"""Every classifier of ours on the tables and labels that users bring, and inside scikit-learn."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import Pipeline
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_validate

import deap_imbalance

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")

KINDS = {
    "mogasamp": deap_imbalance.MOGASampClassifier,
    "ddae": deap_imbalance.EvolvedDDAEClassifier,
    "ensemble": deap_imbalance.EvolvedEnsembleClassifier,
    "search": partial(deap_imbalance.sampler_search, cv=2),
}


@pytest.fixture(params=KINDS)
def make(request):
    return partial(KINDS[request.param], population_size=4, generations=1, random_state=0)


def table(common=60, rare=15):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat([0, 1], [common, rare]))
    return rng.normal(size=(len(y), 3)) + 2.5 * y[:, None], y


X, y = table()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("common", "rare"), [("well", "ill"), ("a", "b"), (False, True), (1, -1), (1, 2), (2.0, 1.0)]
)
def test_any_two_labels_with_scores_that_follow_classes(make, common, rare):
    labels = np.where(y, rare, common)
    model = make().fit(X, labels)
    assert model.classes_.tolist() == sorted([common, rare])
    assert model.predict(X).dtype == labels.dtype
    assert balanced_accuracy_score(labels, model.predict(X)) > 0.85
    assert roc_auc_score(labels, model.decision_function(X)) > 0.9
    assert roc_auc_score(labels, model.predict_proba(X)[:, 1]) > 0.9


def test_a_mixed_frame_with_holes_an_identifier_and_unseen_categories(make):
    frame = pd.DataFrame(
        {
            "id": [f"row {n}" for n in range(len(y))],
            "size": np.where(np.arange(len(y)) % 9, X[:, 0], np.nan),
            "flag": X[:, 1] > 1,
            "kind": pd.Categorical(np.where(X[:, 2] > 1.2, "high", "low")),
            "text": np.where(X[:, 0] > 1.2, "big", None),
            "same": 1,
        }
    )
    with pytest.warns(UserWarning, match="'id'"):
        model = make().fit(frame, pd.Series(y, dtype="category"))
    assert balanced_accuracy_score(y, model.predict(frame)) > 0.8
    assert np.isfinite(model.predict_proba(frame.assign(kind="new", text=None))).all()
    for changed in frame.iloc[:, ::-1], frame.rename(columns={"size": "mass"}):
        with pytest.raises(ValueError, match="feature names"):
            model.predict(changed)


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_other_dtypes_and_read_only_arrays_give_the_same_labels(make, dtype):
    whole = np.round(X * 10)
    narrow = whole.astype(dtype)
    narrow.flags.writeable = False
    assert (make().fit(narrow, y).predict(narrow) == make().fit(whole, y).predict(whole)).all()


@pytest.mark.parametrize(
    ("features", "labels", "cause"),
    [
        (X, np.zeros(75), "one class"),
        (X, ["a", "b"] * 37 + [None], "missing label"),
        (X, ["a", "b"] * 37 + [np.nan], "missing label"),
        (X, ["a", 1] * 37 + ["a"], "mixes text"),
        (X, X[:, 0], "continuous"),
        (X, np.r_[y[1:], np.inf], "infinite"),
        (X, np.arange(75) == 3, "only 1"),
        (X, y[1:], "inconsistent numbers"),
        (np.where(X > 3, np.inf, X), y, "infinite"),
    ],
)
def test_what_cannot_be_learned_from_is_named(make, features, labels, cause):
    with pytest.raises(ValueError, match=cause):
        make().fit(features, labels)


def test_sparse_input_gets_the_usual_refusal(make):
    with pytest.raises(TypeError, match="Sparse data"):
        make().fit(sparse.csr_array(X), y)


@pytest.mark.slow
@pytest.mark.parametrize("counts", [(40, 2), (40, 3), (40, 5), (30, 30), (30, 29)])
def test_tiny_and_equal_classes(make, counts):
    features, labels = table(*counts)
    model = make().fit(features, labels)
    assert roc_auc_score(labels, model.decision_function(features)) > 0.85
    assert np.isfinite(model.history_.to_frame()).all(axis=None)


@pytest.mark.parametrize(("size", "generations"), [(1, 2), (5, 2), (4, 0)])
def test_odd_and_lone_populations_and_no_generations(make, size, generations):
    model = make(population_size=size, generations=generations).fit(X, y)
    assert len(model.history_) <= generations + 1 and len(model.history_[-1].values) == size
    assert model.score(X, y) > 0.8


@pytest.mark.parametrize(
    "option",
    [
        {"population_size": 0},
        {"generations": 1.5},
        {"crossover_rate": 1.1},
        {"mutation_rate": -0.1},
        {"positive": 7},
    ],
)
def test_a_bad_option_is_named(make, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        make(**option).fit(X, y)


@pytest.mark.parametrize("seed", [0, None])
def test_fitting_touches_neither_the_data_nor_the_global_random_states(make, seed):
    holed = np.where(X > 4, np.nan, X)
    before = holed.copy(), y.copy(), random.getstate(), np.random.get_state()
    make(random_state=seed).fit(holed, y).predict(holed)
    np.testing.assert_equal((holed, y, random.getstate(), np.random.get_state()), before)


@pytest.mark.slow
def test_fits_in_threads_give_what_they_give_alone(make):
    noisy = X + np.random.default_rng(1).normal(scale=3, size=X.shape)

    def scores(seed):
        return make(random_state=seed, generations=3).fit(noisy, y).decision_function(X).tolist()

    with ThreadPoolExecutor(2) as threads:
        together = list(threads.map(scores, range(4)))
    assert together == list(map(scores, range(4))) and together[0] != together[1]


@pytest.mark.slow
def test_inside_scikit_learn(make, tmp_path):
    pipeline = Pipeline([("more", RandomOverSampler(sampling_strategy=0.5)), ("model", make())])
    assert cross_validate(pipeline, X, y, cv=2, scoring="roc_auc")["test_score"].min() > 0.85
    for wrapper in (
        GridSearchCV(make(), {"population_size": [2, 3]}, cv=2, n_jobs=2, error_score="raise"),
        CalibratedClassifierCV(make(), cv=2),
        TunedThresholdClassifierCV(make(), cv=2),
    ):
        joblib.dump(wrapper.fit(X, y), tmp_path / "model")
        assert (joblib.load(tmp_path / "model").predict_proba(X) == wrapper.predict_proba(X)).all()
        assert (wrapper.predict(X) == y).mean() > 0.8


def test_groups_are_accepted(make):
    assert make().fit(X, y, groups=[f"s{n % 12}" for n in range(75)]).score(X, y) > 0.8
