import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn import combine, over_sampling, under_sampling
from imblearn.ensemble import RUSBoostClassifier
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score

from deap_imbalance.study import ENSEMBLES, LEARNERS, SAMPLERS, baseline

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

THEIRS = {
    "random-over": over_sampling.RandomOverSampler(random_state=0),
    "random-under": under_sampling.RandomUnderSampler(random_state=0),
    "smote": over_sampling.SMOTE(random_state=0),
    "borderline-smote-1": over_sampling.BorderlineSMOTE(random_state=0),
    "borderline-smote-2": over_sampling.BorderlineSMOTE(kind="borderline-2", random_state=0),
    "adasyn": over_sampling.ADASYN(random_state=0),
    "tomek": under_sampling.TomekLinks(),
    "enn": under_sampling.EditedNearestNeighbours(),
    "ncl": under_sampling.NeighbourhoodCleaningRule(),
    "oss": under_sampling.OneSidedSelection(random_state=0),
    "smote-tomek": combine.SMOTETomek(random_state=0),
    "smote-enn": combine.SMOTEENN(random_state=0),
}
RESAMPLERS = [*THEIRS, "random-over-under", "mwmote"]
SMALL = {"population_size": 4, "generations": 1}


def blobs(*sizes, apart=1.0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.RandomState(0).normal(size=(len(y), 2)) + apart * y[:, None], y


def raw_table():
    X, y = blobs(120, 30, apart=3)
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] * 1000, "kind": ["p", "q", None] * 50})
    table.loc[::7, "a"] = np.nan
    return table, pd.Series(np.array(["well", "ill"])[y])


def resample(name, X, y, **parameters):
    return baseline(f"{name}+svm", random_state=0, **parameters)["sampler"].fit_resample(X, y)


def in_order(X, y):
    return sorted(np.column_stack([X, y]).tolist())


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [*LEARNERS, *ENSEMBLES, *(f"{sampler}+c45" for sampler in SAMPLERS), "smote+weighted-network"],
)
def test_every_name_learns_from_a_raw_table_and_repeats(name):
    X, y = raw_table()
    model = baseline(name, random_state=0)
    if "generations" in model.get_params() or name == "mogasamp+c45":
        model = baseline(name, random_state=0, **SMALL)
    twin = pickle.loads(pickle.dumps(clone(model)))
    new = X[1::2].assign(kind=["p", "unseen", None] * 25)
    predicted = model.fit(X[::2], y[::2]).predict(new)
    assert balanced_accuracy_score(y[1::2], predicted) > 0.75
    scores = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    twin.fit(X[::2], y[::2])
    np.testing.assert_array_equal(getattr(twin, scores)(new), getattr(model, scores)(new))


@pytest.mark.parametrize("name", THEIRS)
def test_defaults_are_those_of_imbalanced_learn(name):
    X, y = blobs(200, 30)
    assert in_order(*resample(name, X, y)) == in_order(*THEIRS[name].fit_resample(X, y))


@pytest.mark.parametrize("ratio", [0.5, 1, 2])
@pytest.mark.parametrize("name", sorted(set(RESAMPLERS) - {"smote-enn"}))
def test_any_ratio_is_reached(name, ratio):
    common, rare = np.bincount(resample(name, *blobs(400, 40), ratio=ratio)[1])
    assert rare / common == pytest.approx(ratio, rel=0.1)


@pytest.mark.parametrize(
    ("name", "sizes", "ratio", "expected"),
    [
        ("random-over-under", (400, 25), 1, [100, 100]),
        ("random-over-under", (400, 25), 0.25, [200, 50]),
        ("random-over-under", (400, 150, 25), 1, [100, 100, 100]),
        ("random-under", (200, 120, 20), 0.25, [80, 80, 20]),
        ("random-over", (200, 120, 20), 0.5, [200, 120, 100]),
        ("smote", (200, 120, 3), 1, [200, 200, 200]),
        ("smote", (200, 100), 0.1, [200, 100]),
        ("random-over-under", (200, 100), 0.1, [200, 100]),
    ],
)
def test_class_sizes(name, sizes, ratio, expected):
    assert np.bincount(resample(name, *blobs(*sizes), ratio=ratio)[1]).tolist() == expected


@pytest.mark.parametrize("apart", [0, 50])
@pytest.mark.parametrize(
    "sizes", [(40, 2), (40, 5), (20, 20), (21, 20), (3, 2), (2, 2), (30, 9, 2)], ids=str
)
@pytest.mark.parametrize("name", RESAMPLERS)
def test_tiny_and_level_classes_survive(name, sizes, apart):
    _, y = resample(name, *blobs(*sizes, apart=apart))
    assert np.bincount(y, minlength=len(sizes)).min() >= 2


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0] * 6, "one class"),
        ([0, 0, 0, 0, 0, 1], "two rows"),
        (["a", "a", "a", "b", "b", None], "missing label"),
        ([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], "continuous"),
    ],
)
def test_bad_labels_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        baseline("smote+svm").fit(blobs(6)[0], y)


def test_rusboost_redraws_only_where_imbalanced_learn_gives_up():
    X, y = blobs(200, 8, apart=0)
    refusals = []
    for seed in range(40):
        ours = baseline("rusboost", n_estimators=2, random_state=seed)["learner"].fit(X, y)
        assert ours.random_state == seed
        try:
            theirs = RUSBoostClassifier(**ours.get_params(deep=False)).fit(X, y)
        except ValueError as error:
            refusals.append(str(error))
        else:
            np.testing.assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))
    assert 0 < len(refusals) < 40
    assert all("worse than random" in refusal for refusal in refusals)


def test_parameters_reach_their_steps():
    model = baseline("smote+knn", ratio=0.5, k_neighbors=2, n_neighbors=1, scale="min-max")
    assert (model["sampler"].ratio, model["sampler"].k_neighbors) == (0.5, 2)
    assert model["learner"].n_neighbors == 1
    X, y = raw_table()
    encoded = model.fit(X, y)[:2].transform(X)
    np.testing.assert_allclose([encoded.min(axis=0), encoded.max(axis=0) - 1], 0, atol=1e-12)
    assert baseline("adaboost", estimator__confidence=0.1)["learner"].estimator.confidence == 0.1
    assert baseline("adaboost")["learner"].estimator.confidence == 0.25


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("svn", {}, "'svn'.*'svm'"),
        ("c4.5", {}, "'c45'"),
        ("smote c45", {}, r"'smote\+c45'"),
        ("tomec+svm", {}, "sampler 'tomec'.*'tomek'"),
        ("smote+adabost", {}, "learner 'adabost'.*'adaboost'"),
        ("smote", {}, "needs a learner"),
        ("smote+rusboost", {}, "its own resampling"),
        ("smote+svm", {"ration": 1}, "'ration'.*'ratio'"),
        ("svm", {"ratio": 1}, "unknown svm parameter 'ratio'"),
        ("tomek+svm", {"k_neighbors": 3}, "parameter 'k_neighbors'"),
        ("knn", {"scale": "minmax"}, "'min-max'"),
        ("smote+svm", {"ratio": 0}, "above 0"),
        ("smote+svm", {"ratio": "1:1"}, "above 0"),
        ("smote+svm", {"k_neighbors": 0}, "at least 1"),
    ],
)
def test_a_mistake_is_named_before_any_fit(name, parameters, message):
    with pytest.raises(ValueError, match=message):
        baseline(name, **parameters)
