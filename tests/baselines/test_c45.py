import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance import data
from deap_imbalance.learners import C45Classifier

# What J48 of Weka 3.6.14 prints for messy(), and its class shares for the first four rows.
J48_TREE = """
x1 <= 5
|   x0 <= 0.03: v0 (54.94/5.13)
|   x0 > 0.03
|   |   x2 = v0
|   |   |   x0 <= 0.25: v0 (6.21/1.0)
|   |   |   x0 > 0.25: v1 (9.44/2.07)
|   |   x2 = v1: v2 (6.68/1.6)
|   |   x2 = v2: v0 (12.93/4.31)
|   |   x2 = v3: v0 (6.98/2.6)
x1 > 5
|   x0 <= -0.62: v0 (13.12/2.75)
|   x0 > -0.62
|   |   x0 <= 0.78: v1 (29.61/12.05)
|   |   x0 > 0.78: v2 (10.09/0.71)
"""
J48_SHARES = [
    [0.423, 0.386, 0.191],
    [0.121, 0.593, 0.286],
    [0.907, 0.083, 0.01],
    [0.475, 0.324, 0.201],
]
J48_WEIGHTED_TREE = """
x0 <= 0.24
|   x1 <= 5: v0 (67.03/4.09)
|   x1 > 5
|   |   x0 <= -0.62
|   |   |   x2 = v0: v0 (0.82/0.17)
|   |   |   x2 = v1: v1 (2.52/0.04)
|   |   |   x2 = v2: v0 (8.6/0.89)
|   |   |   x2 = v3: v0 (2.89/0.03)
|   |   x0 > -0.62: v1 (16.56/5.48)
x0 > 0.24
|   x1 <= 2: v0 (12.53/1.73)
|   x1 > 2
|   |   x2 = v0
|   |   |   x1 <= 5: v1 (8.27/0.37)
|   |   |   x1 > 5: v2 (3.83/0.85)
|   |   x2 = v1: v2 (7.5/0.85)
|   |   x2 = v2: v2 (16.34/4.89)
|   |   x2 = v3: v2 (3.12/1.82)
"""
J48_WEIGHTED_SHARES = [
    [0.862, 0.117, 0.021],
    [0.185, 0.669, 0.146],
    [0.939, 0.046, 0.015],
    [0.355, 0.109, 0.536],
]
UNEVEN = np.random.RandomState(0).exponential(size=150)
UNEVEN /= UNEVEN.mean()


def messy(rows=150):
    """Three noisy classes, numbers, categories and holes; its tree needs subtree raising."""
    rng = np.random.RandomState(7)
    X = pd.DataFrame(
        {
            "x0": rng.normal(size=rows).round(2),
            "x1": rng.randint(10, size=rows),
            "x2": rng.choice(["v0", "v1", "v2", "v3"], rows),
            "x3": rng.choice(["v0", "v1"], rows),
        }
    )
    level = X.x0 + 0.2 * X.x1 + (X.x2 == "v1") - 0.5 * (X.x3 == "v0") + rng.normal(0, 0.6, rows)
    y = np.array(["v0", "v1", "v2"])[np.digitize(level, [1, 2])]
    return X.mask(rng.rand(rows, 4) < 0.1), y


def rounded(text):
    return re.sub(r"(?<=[(/])[\d.]+", lambda number: f"{float(number[0]):.2f}", text.strip())


@pytest.mark.slow
@parametrize_with_checks([C45Classifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("weights", "tree", "shares"),
    [
        (None, J48_TREE, J48_SHARES),
        (UNEVEN, J48_WEIGHTED_TREE, J48_WEIGHTED_SHARES),
        (UNEVEN / UNEVEN.sum(), J48_WEIGHTED_TREE, J48_WEIGHTED_SHARES),
    ],
    ids=["plain", "weighted", "weights that sum to 1"],
)
def test_grows_the_tree_of_j48(weights, tree, shares):
    X, y = messy()
    model = C45Classifier().fit(X, y, sample_weight=weights)
    assert rounded(model.to_text()) == rounded(tree)
    assert model.n_leaves_ == tree.count(":")
    np.testing.assert_allclose(model.predict_proba(X[:4]), shares, atol=5e-4)


def test_whole_weights_are_repeated_rows():
    X, y = messy(400)
    repeats = np.random.RandomState(1).poisson(size=400)
    rows = np.arange(400).repeat(repeats)
    weighted = C45Classifier().fit(X, y, sample_weight=repeats)
    assert weighted.to_text() == C45Classifier().fit(X.iloc[rows], y[rows]).to_text()


def test_a_class_without_weight_keeps_its_column():
    X, y = messy()
    shares = C45Classifier().fit(X, y, sample_weight=y != "v0").predict_proba(X)
    without = C45Classifier().fit(X[y != "v0"], y[y != "v0"]).predict_proba(X)
    np.testing.assert_allclose(shares, np.column_stack([np.zeros(len(X)), without]))


def test_lower_confidence_and_larger_leaves_give_smaller_trees():
    X, y = data.load("german")
    leaves = [C45Classifier(confidence=c).fit(X, y).n_leaves_ for c in (None, 0.5, 0.25, 0.01)]
    assert (np.diff(leaves) < 0).all()
    assert C45Classifier(min_samples_leaf=20).fit(X, y).n_leaves_ < leaves[2]


@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_the_unit_of_a_column_does_not_matter(factor):
    X, y = data.load("yeast-mit")
    expected = C45Classifier().fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(
        C45Classifier().fit(X * factor, y).predict_proba(X * factor), expected
    )


def test_neighbouring_floats_are_told_apart():
    low = np.nextafter(1.0, 2)
    X = np.repeat([low, np.nextafter(low, 2)], 5)[:, None]
    y = np.repeat([0, 1], 5)
    assert C45Classifier().fit(X, y).score(X, y) == 1


def test_an_unseen_category_counts_as_missing_and_a_blank_row_gets_the_prior():
    X, y = messy()
    model = C45Classifier().fit(X, y)
    np.testing.assert_array_equal(
        model.predict_proba(X.assign(x2="new")), model.predict_proba(X.assign(x2=None))
    )
    prior = np.unique(y, return_counts=True)[1] / len(y)
    np.testing.assert_allclose(model.predict_proba(X[:1].mask(np.ones((1, 4), bool)))[0], prior)


def test_an_empty_branch_answers_as_its_parent():
    rows = [("a", "p", 1)] * 9 + [("a", "q", 0)] * 3 + [("b", value, 0) for value in "pppppqr" * 4]
    table = pd.DataFrame(rows, columns=["first", "second", "y"])
    model = C45Classifier().fit(table[["first", "second"]], table.y)
    assert "|   second = r: 1 (0)" in model.to_text()
    new = pd.DataFrame({"first": ["a"], "second": ["r"]})
    np.testing.assert_allclose(model.predict_proba(new), [[0.25, 0.75]])


def test_useless_columns_change_nothing():
    X, y = messy()
    wider = X.assign(name=[f"row {i}" for i in range(len(X))], same=1, blank=np.nan, flag=True)
    with pytest.warns(UserWarning, match="'name'.*identifier"):
        model = C45Classifier().fit(wider, y)
    assert rounded(model.to_text()) == rounded(J48_TREE)
    assert C45Classifier().fit(wider[["same", "blank"]], y).to_text().startswith("v0 (150/")


def test_a_tree_deeper_than_pythons_stack():
    x = np.arange(2200)
    y = x // 2 % 2
    model = pickle.loads(
        pickle.dumps(C45Classifier(confidence=None).fit(x[:, None], y, np.full(len(x), 50)))
    )
    assert model.score(x[:, None], y) == 1
    assert model.to_text().splitlines()[-1].count("|") > 1000


@pytest.mark.parametrize("ensemble", [AdaBoostClassifier, BaggingClassifier])
def test_ensembles_of_trees_beat_one_tree(ensemble):
    X, y = data.load("ionosphere")
    X = X.to_numpy()
    model = ensemble(C45Classifier(), n_estimators=15, random_state=0).fit(X[::2], y[::2])
    assert min(tree.n_leaves_ for tree in model.estimators_) > 2
    assert model.score(X[1::2], y[1::2]) > C45Classifier().fit(X[::2], y[::2]).score(
        X[1::2], y[1::2]
    )


@pytest.mark.parametrize(
    ("parameters", "weights", "message"),
    [
        ({"confidence": 0}, None, "confidence"),
        ({"confidence": 0.75}, None, "confidence"),
        ({"min_samples_leaf": 0}, None, "min_samples_leaf"),
        ({"min_samples_leaf": "2"}, None, "min_samples_leaf"),
        ({}, -UNEVEN, "negative"),
        ({}, UNEVEN * np.nan, "NaN"),
        ({}, UNEVEN[:5], "150 rows"),
    ],
)
def test_bad_settings_are_named(parameters, weights, message):
    with pytest.raises(ValueError, match=message):
        C45Classifier(**parameters).fit(*messy(), sample_weight=weights)


def test_reordered_columns_are_refused():
    X, y = messy()
    with pytest.raises(ValueError, match="same order"):
        C45Classifier().fit(X, y).predict(X.iloc[:, ::-1])
