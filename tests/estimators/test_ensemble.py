from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, f1_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance import EvolvedEnsembleClassifier, MOGASampClassifier
from deap_imbalance.learners.ensemble import _recipes

small = partial(EvolvedEnsembleClassifier, population_size=8, generations=1, ensemble_size=6)


def clouds(counts, seed):
    """Unit Gaussians 2 apart along the first of three axes, whose true odds are known."""
    y = np.repeat(np.arange(len(counts)), counts)
    return np.random.default_rng(seed).normal(size=(len(y), 3)) + np.outer(y, [2, 0, 0]), y


TRAIN, TEST = clouds([2850, 150], 0), clouds([9500, 500], 1)


# The check that ties predict to the argmax of predict_proba passes only as its classes are equal.
@pytest.mark.slow
@parametrize_with_checks([small(population_size=4, ensemble_size=3)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("most_scored", [10_000, 500])
def test_probabilities_are_near_the_true_ones(most_scored, monkeypatch):
    monkeypatch.setattr(_recipes, "_MOST_SCORED", most_scored)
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
    model = EvolvedEnsembleClassifier(random_state=0).fit(X, X[:, 0] * X[:, 1] > 0.8)
    uses = model.recipes_["features"].explode().value_counts()
    assert set(uses.index[:2]) == {"x0", "x1"} and uses.iloc[2:].mean() < 0.5 * uses.iloc[0]


def test_a_time_budget_ends_the_run_with_a_usable_model():
    model = small(generations=10**6, time_budget=1e-6, random_state=0).fit(*TRAIN)
    assert len(model.history_) == 1
    assert balanced_accuracy_score(TEST[1], model.predict(TEST[0])) > 0.8


@pytest.mark.parametrize(
    "option", [{"threshold": "f2"}, {"cost_ratio": 0}, {"folds": 1}, {"ensemble_size": 0}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        small(**option).fit(*TRAIN)
