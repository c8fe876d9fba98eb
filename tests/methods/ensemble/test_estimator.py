from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import loguniform
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, f1_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance import EvolvedEnsembleClassifier, MOGASampClassifier, evolve, toolboxes
from deap_imbalance.methods.ensemble import _fitting

small = partial(EvolvedEnsembleClassifier, population_size=5, generations=1, ensemble_size=6)


def clouds(counts, seed):
    """Unit Gaussians 2 apart along the first of three axes, whose true odds are known."""
    y = np.repeat(np.arange(len(counts)), counts)
    return np.random.default_rng(seed).normal(size=(len(y), 3)) + np.outer(y, [2, 0, 0]), y


TRAIN, TEST = clouds([2850, 150], 0), clouds([9500, 500], 1)


# The check that ties predict to the argmax of predict_proba passes only as its classes are equal.
@pytest.mark.slow
@parametrize_with_checks(
    [small(population_size=3, generations=0)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "a repeated row is a copy, not a weight"
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("most_scored", [10_000, 500])
def test_probabilities_are_near_the_true_ones(most_scored, monkeypatch):
    monkeypatch.setattr(_fitting, "_MOST_SCORED", most_scored)
    chances = small(random_state=0).fit(*TRAIN).predict_proba(TEST[0])[:, 1]
    true = expit(2 * TEST[0][:, 0] - 2 + np.log(1 / 19))
    assert chances.mean() == pytest.approx(0.05, abs=0.01)
    assert np.abs(chances - true).mean() < 0.02


@pytest.mark.parametrize(
    ("options", "cut"), [({}, 0.05), ({"cost_ratio": 4}, 0.2), ({"threshold": "accuracy"}, 0.5)]
)
def test_labels_and_decisions_turn_at_the_probability_that_theory_gives(options, cut):
    model = small(random_state=0, **options).fit(*TRAIN)
    predicted = model.predict(TEST[0])
    assert (predicted == (model.predict_proba(TEST[0])[:, 1] > cut)).all()
    assert (predicted == (model.decision_function(TEST[0]) > 0)).all()


def test_a_threshold_for_f1_comes_near_the_best_possible():
    X, y = TEST
    best = max(f1_score(y, X[:, 0] > cut) for cut in np.linspace(1, 3, 21))
    assert f1_score(y, small(threshold="f1", random_state=0).fit(*TRAIN).predict(X)) > best - 0.04


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [small(), small(threshold="g_mean"), MOGASampClassifier(generations=2)]
)
def test_three_classes_of_very_different_sizes(model):
    (X, y), scores = clouds([1000] * 3, 1), []
    for seed in range(3):  # One seed's score varies by about 0.01.
        model.set_params(random_state=seed).fit(*clouds([900, 120, 30], 0))
        scores.append(balanced_accuracy_score(y, model.predict(X)))
    assert np.mean(scores) > balanced_accuracy_score(y, np.digitize(X[:, 0], [1, 3])) - 0.04
    assert confusion_matrix(y, model.predict(X)).diagonal().min() > 550
    assert (model.predict(X) == model.decision_function(X).argmax(axis=1)).all()


def test_evolution_finds_the_features_that_matter():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 10))
    toolbox = toolboxes.ensemble_members(X, X[:, 0] * X[:, 1] > 0.8)
    evolution = evolve(toolbox, mu=20, ngen=5, mutpb=1.0, archive=True, random_state=0)
    best = toolbox.describe(toolbox.choose(evolution.archive, 10))
    uses = best["features"].explode().value_counts()
    assert uses["x0"] == uses["x1"] == 10
    assert uses.drop(["x0", "x1"]).sum() / 8 < 6.5  # A random recipe's 7.75.


def test_a_time_budget_ends_the_run_with_a_usable_model():
    model = small(generations=10**6, time_budget=1e-6, random_state=0).fit(*TRAIN)
    assert len(model.history_) == 1
    assert balanced_accuracy_score(TEST[1], model.predict(TEST[0])) > 0.8


@pytest.mark.parametrize(
    "option",
    [
        {"threshold": "f2"},
        {"cost_ratio": 0},
        {"folds": 1},
        {"ensemble_size": 0},
        {"offspring_size": 0},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        small(**option).fit(*TRAIN)


def test_a_large_table_gets_fewer_children_and_boosting_is_rationed():
    X = np.random.default_rng(0).normal(size=(2500, 3))
    seen = []
    EvolvedEnsembleClassifier(generations=2, random_state=0).fit(
        X, X[:, 0] * X[:, 1] > 0.5, callback=lambda run: seen.append(list(run.archive))
    )
    assert list(map(len, seen)) == [20, 28, 36]
    assert not any(learner == "boosted" for learner, *_ in seen[-1][20:])


def test_a_few_features_among_hundreds_are_found():
    X = np.random.default_rng(0).normal(size=(1000, 200))
    y = X[:, 0] * X[:, 1] > 0.6
    model = small(population_size=10, generations=0, random_state=0).fit(X[:500], y[:500])
    assert roc_auc_score(y[500:], model.decision_function(X[500:])) > 0.95


def hidden_in(kind, rows, seed):
    """A table whose label shows only in what plain encoding loses."""
    rng = np.random.default_rng(seed)
    X, shop = (
        pd.DataFrame({"income": rng.integers(3, size=rows) * 1.0}),
        rng.integers(300, size=rows),
    )
    if kind == "gaps":
        risky = shop < 60
        X.loc[risky, "income"] = np.nan
    elif kind == "dates":
        X["day"] = np.datetime64("2015-01-01") + rng.integers(3000, size=rows)
        risky = X["day"].dt.day_of_week > 4
    else:
        X["shop"], risky = [f"s{number}" for number in shop], shop % 5 == 0
    chances = np.where(risky, 0.6, 0.03)
    return X, rng.random(rows) < chances, chances


@pytest.mark.parametrize("kind", ["gaps", "dates", "categories"])
def test_gaps_weekdays_and_rare_categories_are_used(kind):
    (X, y, _), (new, truth, chances) = hidden_in(kind, 3000, 0), hidden_in(kind, 3000, 1)
    model = small(population_size=3, generations=0, random_state=0).fit(X, y)
    # A dozen shops have too few rows to be named, which costs about 0.02.
    assert roc_auc_score(truth, model.decision_function(new)) > roc_auc_score(truth, chances) - 0.04


def test_a_weight_moves_the_probabilities_as_more_such_rows_would():
    X, y = TRAIN
    # Rare rows with a positive second feature count five times.
    weights = np.where((y == 1) & (X[:, 1] > 0), 5.0, 1.0)
    chances = small(random_state=0).fit(X, y, sample_weight=weights).predict_proba(TEST[0])[:, 1]
    true = expit(2 * TEST[0][:, 0] - 2 + np.log(np.where(TEST[0][:, 1] > 0, 5, 1) / 19))
    for side in TEST[0][:, 1] > 0.5, TEST[0][:, 1] < -0.5:
        assert chances[side].mean() == pytest.approx(true[side].mean(), abs=0.025)


def test_equal_weights_change_nothing_and_a_row_with_none_is_left_out():
    X, y = clouds([200, 40], 0)
    plain = small(random_state=0).fit(X, y)
    weights = np.repeat([0, 7], len(y))
    weighted = small(random_state=0).fit(np.r_[X + 1, X], np.r_[1 - y, y], sample_weight=weights)
    assert (weighted.predict_proba(X) == plain.predict_proba(X)).all()
    unseen, scored = np.split(weighted.out_of_fold_probabilities_, 2)
    assert np.isnan(unseen).all() and (scored == plain.out_of_fold_probabilities_).all()


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_is_refused(weight):
    with pytest.raises(ValueError, match="sample_weight"):
        small().fit(*TRAIN, sample_weight=[weight] + [1] * 2999)


def test_the_users_learners_are_members_with_settings_from_their_spaces():
    space = {"C": loguniform(0.1, 10), "gamma": [0.1, 1], "kernel": ["rbf", "sigmoid"]}
    X, y = clouds([200, 40], 0)
    options = {"population_size": 2, "generations": 6, "ensemble_size": 14, "random_state": 0}
    model = small(learners=[GaussianNB(), (SVC(), space)], **options).fit(X, y)
    recipes = model.recipes_.groupby("learner")
    assert recipes["weight"].sum()["GaussianNB"] > 0.1
    machines = recipes.get_group("SVC")
    assert machines["C"].between(0.1, 10).all() and set(machines["gamma"]) <= {0.1, 1}
    assert machines["C"].nunique() > 1 and set(machines["kernel"]) <= {"rbf", "sigmoid"}
    assert balanced_accuracy_score(TEST[1], model.predict(TEST[0])) > 0.8


@pytest.mark.parametrize(
    ("learners", "message"),
    [
        (GaussianNB(), "a list or a dict"),
        ([GaussianNB], "is a classifier"),
        ([DecisionTreeRegressor()], "is a classifier"),
        ({"linear": GaussianNB()}, "built-in"),
        ([(SVC(), {"c": [1]})], "Invalid parameter 'c'"),
        ([KNeighborsClassifier()], "takes no sample_weight"),
    ],
)
def test_a_bad_learner_is_named(learners, message):
    with pytest.raises((TypeError, ValueError), match=message):
        small(learners=learners).fit(*TRAIN, sample_weight=np.ones(3000))
