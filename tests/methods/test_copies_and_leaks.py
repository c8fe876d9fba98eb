"""Tables that make a model look better than it is: repeated rows, and columns that leak."""

import itertools
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

import deap_imbalance
from deap_imbalance import data, evolve, study, toolboxes

METHODS = {
    "mogasamp": partial(deap_imbalance.MOGASampClassifier, generations=3),
    "ddae": deap_imbalance.DDAEClassifier,
    "evolved-ddae": partial(deap_imbalance.EvolvedDDAEClassifier, population_size=3, generations=0),
    "ensemble": partial(deap_imbalance.EvolvedEnsembleClassifier, generations=1),
}


def noise(rows=300, columns=4):
    return np.random.default_rng(0).normal(size=(rows, columns)), np.arange(rows) < rows // 5


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("ratio", [0.375, 1.0])
def test_over_sampling_first_leaves_the_recall_on_fresh_rows(method, ratio):
    X, y = data.load("yeast-me3")
    repeated = RandomOverSampler(sampling_strategy=ratio, random_state=0).fit_resample(
        X[::2], y[::2]
    )
    clean, inflated = (
        recall_score(y[1::2], model.predict(X[1::2]), pos_label="ME3")
        for rows in [(X[::2], y[::2]), repeated]
        for model in [METHODS[method](random_state=0).fit(*rows)]
    )
    assert clean > 0.8 and abs(inflated - clean) <= 0.05


@pytest.mark.parametrize("groups", [None, np.arange(900) % 7])
@pytest.mark.parametrize("kind", ["balanced_samples", "block_partitions", "ensemble_members"])
def test_repeated_noise_validates_near_chance(kind, groups):
    X, y = noise(columns=12)
    toolbox = getattr(toolboxes, kind)(
        np.tile(X, (3, 1)), np.tile(y, 3), objectives=["roc_auc"], groups=groups
    )
    assert evolve(toolbox, 8, 0, random_state=0).history[0].values.mean() < 0.68


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array, np.ndarray.tolist])
@pytest.mark.parametrize("columns", [1, 5])
def test_copies_point_at_their_first_row(form, columns):
    X, y = noise(columns=columns)
    rows = np.random.default_rng(1).integers(300, size=700)
    first = [rows.tolist().index(row) for row in rows]
    assert data.originals(form(X[rows]), y[rows]).tolist() == first


def test_copies_with_missing_values_and_their_own_identifiers_are_found():
    X, y = noise()
    X[::3, 0] = np.nan
    frame = pd.DataFrame(np.tile(X, (2, 1)), columns=list("abcd"))
    frame["id"] = [f"case {n}" for n in range(600)]
    with pytest.warns(UserWarning, match="identifier"):
        assert data.prepare(frame, np.tile(y, 2)).originals.tolist() == [*range(300)] * 2


@pytest.mark.parametrize("flipped", [0, 0.1])
@pytest.mark.parametrize("levels", [(2, 2), (3, 4, 2), (4, 4, 4, 3, 3), (12,)])
def test_a_few_categories_repeat_by_nature(levels, flipped):
    rng = np.random.default_rng(0)
    codes = np.column_stack([rng.integers(n, size=600) for n in levels])
    y = (codes.sum(axis=1) % 4 == 0) ^ (rng.random(600) < flipped)
    assert not data.prepare(pd.DataFrame(codes).astype(str).add("x"), y).is_copy.any()


def test_a_row_of_zeros_that_fills_the_common_class_is_natural():
    X, y = noise()
    X[200:] = 0
    assert not data.prepare(X, y).is_copy.any()


def test_a_study_keeps_copies_together_or_warns():
    X, y = noise(100)
    twice = {"noise": (np.tile(X, (2, 1)), np.tile(y, 2))}
    method = {"1-nn": study.baseline("knn", n_neighbors=1)}
    assert study.run(method, twice).means("balanced_accuracy").iloc[0, 0] < 0.6
    with pytest.warns(UserWarning, match="'noise': .* test rows are copies of training rows"):
        study.run(method, twice, splits=StratifiedKFold(2))


LEAKS = {
    "row number": lambda y: np.arange(len(y)),
    "number of a class in the middle": lambda y: np.roll(np.arange(len(y)), -100),
    "flag": lambda y: y ^ (np.arange(len(y)) % 100 == 99),
    "category": lambda y: np.where(y, "closed", np.array(["open", "new"])[np.arange(len(y)) % 2]),
    "amount": lambda y: y + np.random.default_rng(1).normal(0, 0.15, len(y)),
    "date": lambda y: pd.date_range("2020-01-01", periods=len(y)),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_column_that_gives_the_label_is_named(leak):
    X, y = noise()
    frame = pd.DataFrame(X, columns=list("abcd")).assign(suspect=LEAKS[leak](y))
    with pytest.warns(UserWarning, match="^column 'suspect' alone all but gives the label"):
        data.prepare(frame, y)


def test_honest_tables_give_no_warning():
    wide, twice = noise(60, 1000), [np.concatenate([part, part]) for part in noise()]
    with warnings.catch_warnings(action="error"):
        for X, y in itertools.chain(map(data.load, data.NAMES), [wide, twice]):
            data.prepare(X, y)


@pytest.mark.parametrize("kind", ["Int64", "boolean", "UInt8", "string", "category"])
def test_labels_of_pandas_own_types_come_back_as_they_were(kind):
    X, y = noise(60)
    labels = pd.Series(y if kind == "boolean" else y + 1).astype(kind)
    predicted = METHODS["mogasamp"](random_state=0).fit(X, labels).predict(X).tolist()
    assert {repr(label) for label in predicted} == {repr(label) for label in labels.tolist()}


def test_groups_are_routed_to_the_sampler():
    (X, y), groups = noise(), np.arange(300) % 10
    make = partial(deap_imbalance.MOGASampSampler, generations=1, random_state=0)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(make().set_fit_resample_request(groups=True), SVC())
        routed = pipeline.fit(X, y, groups=groups)[0].sample_indices_
    assert routed.tolist() == make().fit(X, y, groups).sample_indices_.tolist()
    assert routed.tolist() != make().fit(X, y).sample_indices_.tolist()
