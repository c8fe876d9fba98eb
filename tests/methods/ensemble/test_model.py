import lightgbm
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logit
from scipy.stats import rankdata
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from deap_imbalance.data import prepare
from deap_imbalance.methods.ensemble import _fold_models as _models
from deap_imbalance.methods.ensemble._boosting import as_forest
from deap_imbalance.methods.ensemble._fitting import CrossFitter
from deap_imbalance.methods.ensemble._fold_models import Forest, Machine, fit_linear
from deap_imbalance.methods.ensemble._model import stacking_weights
from deap_imbalance.methods.ensemble._recipes import LEARNERS, Recipe
from deap_imbalance.methods.ensemble._views import SCALINGS, Views
from deap_imbalance.models._calibration import fit_sigmoid
from deap_imbalance.models._relevance import by_relevance

X, y = make_classification(1200, 9, n_informative=4, weights=[0.8], flip_y=0.05, random_state=0)
X = scale(X).astype(np.float32)
weights = np.where(y, 2.5, -0.6)


@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock"])
def test_weighted_machines_match_libsvm(metric, monkeypatch):
    monkeypatch.setattr(_models, "_TOLERANCE", 1e-3)
    kernel = np.exp(-0.2 * cdist(X, X[:200], metric))
    peer = SVC(C=3, kernel="precomputed", class_weight={0: 0.6, 1: 2.5}).fit(kernel[:200], y[:200])
    ours = Machine.fitted(X[:200], weights[:200], metric == "cityblock", C=3, gamma=0.2)
    assert ours.scores(X) == pytest.approx(peer.decision_function(kernel), abs=0.005)


def test_full_grown_trees_know_their_rows_and_share_out_those_they_cannot_part():
    assert (Forest.grown(X, weights, 0, 2, 3).scores(X) == np.sign(weights)).all()
    twins = np.ones((2, 3), np.float32)
    assert Forest.grown(twins, np.array([3.0, -1.0]), 0, 2, 3).scores(twins).tolist() == [0.5, 0.5]


def test_trees_agree_with_scikit_learns():
    forests = [Forest.grown(X[:400], weights[:400], seed, 8, 3) for seed in range(25)]
    ours = np.mean([forest.scores(X[400:]) for forest in forests], axis=0)
    theirs, theirs_again = (
        ExtraTreesClassifier(200, min_samples_split=8, max_features=3, random_state=seed)
        .fit(X[:400], y[:400], abs(weights[:400]))
        .predict_proba(X[400:])
        @ [-1, 1]
        for seed in (0, 1)
    )
    assert np.abs(ours - theirs).mean() < 1.15 * np.abs(theirs_again - theirs).mean()


@pytest.mark.parametrize("share", [0.5, 0.2, 0.001])
def test_the_sigmoid_matches_logistic_regression(share):
    truth = np.arange(40_000) < 20_000
    scores = 50 + 10 * (np.random.default_rng(0).normal(size=40_000) + truth)
    row_weights = np.where(truth, share, 1 - share)
    peer = LogisticRegression(C=1e9, tol=1e-10).fit(scores[:, None] - 55, truth, row_weights)
    slope, intercept = fit_sigmoid(scores, truth, share)
    assert (slope, intercept + 55 * slope) == pytest.approx(
        (peer.coef_.item(), peer.intercept_.item()), rel=0.01, abs=0.002
    )


@pytest.mark.parametrize("scores", [[0, 0, 0, 0], [0, 1, 8, 9], [9, 8, 1, 0]])
def test_the_sigmoid_of_constant_perfect_or_reversed_scores_is_modest_and_rising(scores):
    slope, intercept = fit_sigmoid(np.array(scores, float), np.arange(4) > 1, 0.5)
    assert slope > 0 and np.abs(slope * np.array(scores) + intercept).max() < 2


def test_the_views_are_what_they_say():
    table = scale(np.random.default_rng(0).exponential(size=(900, 3)).cumsum(axis=1))
    views = Views.of(table)
    assert views.apply("standard", table) == pytest.approx(table, abs=1e-5)
    assert views.apply("ranks", table) == pytest.approx(scale(rankdata(table, axis=0)), abs=1e-5)
    assert np.cov(views.apply("whitened", table).T) == pytest.approx(np.eye(3), abs=0.06)
    for view in SCALINGS:
        assert (Views.of(np.zeros((5, 2))).apply(view, np.zeros((5, 2))) == 0).all()


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("learner", LEARNERS)
def test_no_row_is_scored_by_a_model_that_saw_it_or_its_group(learner, grouped):
    # Noise that a model can only memorise; with groups, every row comes three times.
    rng, copies = np.random.default_rng(0), 3 if grouped else 1
    noise, labels = rng.normal(size=(600, 6)).repeat(copies, 0), y[:600].repeat(copies)
    groups = np.arange(600).repeat(copies) if grouped else None
    fitter = CrossFitter(
        prepare(noise, labels, groups=groups), LEARNERS, folds=4, sample_size=2000, seed=0
    )
    member, odds = fitter(Recipe(learner, "standard", 8, 1.0, 1.0, 0, tuple(range(6))))
    assert roc_auc_score(labels, odds[:, 0]) < 0.6
    seen = roc_auc_score(labels, fitter.views.log_odds([member], fitter.X)[0, :, 0])
    assert seen > (0.5 if learner == "linear" else 0.9)


@pytest.mark.parametrize("view", ["ranks, best 15", "standard, weighted"])
def test_relevance_is_measured_without_the_rows_that_judge_it(view):
    # Chosen on all rows, the best 15 of these features would score about 0.95.
    noise, labels = np.random.default_rng(0).normal(size=(100, 1500)), np.arange(100) < 30
    fitter = CrossFitter(prepare(noise, labels), LEARNERS, folds=4, sample_size=400, seed=0)
    odds = fitter(Recipe("linear", view, 8, 0.5, 0.5, 0, tuple(range(1500))))[1]
    assert roc_auc_score(labels, odds[:, 0]) < 0.68


def test_relevance_finds_features_that_matter_only_together():
    columns = np.random.default_rng(0).normal(size=(150, 600)).astype(np.float32)
    assert set(by_relevance(columns, columns[3] * columns[77] > 0.5)[:2]) == {3, 77}


@pytest.mark.parametrize("rows", [3, 800])  # Three rows give a tree with no split.
def test_a_converted_booster_predicts_as_lightgbm_does(rows):
    settings = {"objective": "binary", "num_leaves": 12, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(
        settings, lightgbm.Dataset(X[:rows], np.arange(rows) % 2 | y[:rows]), 20
    )
    forest = as_forest(booster.model_to_string())
    cuts = forest.nodes[1][: len(X), None].repeat(X.shape[1], axis=1)
    for table in X, cuts, np.nextafter(cuts, 9):
        assert forest.scores(table) == pytest.approx(
            booster.predict(table, raw_score=True), abs=1e-5
        )


def test_the_linear_member_is_a_weighted_logistic_regression_that_ignores_far_values():
    peer = LogisticRegression(C=0.1, class_weight={0: 0.6, 1: 2.5}).fit(X.clip(-4, 4), y)
    ours = fit_linear(X, weights, C=0.1)
    assert ours.scores(X) == pytest.approx(peer.decision_function(X.clip(-4, 4)), abs=0.03)
    assert (ours.scores(np.sign(X) * 1e6) == ours.scores(np.sign(X) * 4)).all()


@pytest.mark.parametrize(
    ("rows", "expected", "within"), [(40_000, [0.75, 0.25, 0], 0.02), (8, [0.2, 0.2, 0.6], 0.2)]
)
def test_stacking_follows_many_rows_and_otherwise_its_prior(rows, expected, within):
    rng = np.random.default_rng(0)
    odds = rng.normal(size=(3, rows, 1))
    truth = 1.5 * odds[0] + 0.5 * odds[1] - 0.5 * odds[2] + logit(rng.random((rows, 1))) > 1
    assert stacking_weights(odds, truth, np.array([1, 1, 3])) == pytest.approx(expected, abs=within)
