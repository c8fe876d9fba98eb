import numpy as np
import pytest
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import zero_one_loss
from sklearn.neighbors import KNeighborsClassifier

from deap_imbalance import ParetoSearchCV
from deap_imbalance.tools import Objective

X = np.random.default_rng(0).normal(size=(60, 2))
y = (X[:, 0] > 0.4) * 1


def search(scoring):
    space = {"n_neighbors": [-1, 1, 3, 15, 29]}
    model = ParetoSearchCV(KNeighborsClassifier(), space, scoring=scoring, cv=2, random_state=0)
    with pytest.warns(FitFailedWarning):
        return model.fit(X[::2].repeat(2, axis=0), y[::2].repeat(2), held_out=(X, y))


def test_minimising_the_error_is_maximising_accuracy():
    down, up = search(Objective("error", zero_one_loss, maximize=False)), search("accuracy")
    assert down.best_params_ == up.best_params_
    assert list(down.cv_results_["rank_test_score"]) == list(up.cv_results_["rank_test_score"])
    assert down.best_score_ == pytest.approx(1 - up.best_score_)
    assert down.score(X, y) == pytest.approx(up.score(X, y) - 1)
    assert down.history_[-1].held_out == pytest.approx(1 - up.history_[-1].held_out)


def test_a_candidate_that_raised_does_not_win_an_objective_of_the_genome():
    model = search([Objective("gene", sum, "genome", maximize=False), "accuracy"])
    assert model.best_params_ == {"n_neighbors": 1}
    last = model.history_[-1]
    assert last.held_out[:, 0].min() == last.front[:, 0].min() == model.best_score_
