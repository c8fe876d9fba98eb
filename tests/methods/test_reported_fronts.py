"""Every method reports the front that its members' predictions give. A new one needs a check."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score, balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import deap_imbalance as di
from deap_imbalance.cli import main
from deap_imbalance.estimators import METHODS
from deap_imbalance.spaces import Option

X, y = make_classification(200, 6, n_informative=4, weights=[0.8], class_sep=0.6, random_state=0)
Z, ROWS = StandardScaler().fit_transform(X), np.arange(len(y))
SMALL = {"population_size": 8, "generations": 2, "random_state": 0}


def front_of(*columns):
    values = np.column_stack(columns).round(12)
    beaten = [
        any((other >= own).all() and (other > own).any() for other in values) for own in values
    ]
    return pd.DataFrame(values)[~np.array(beaten)]


def mogasamp(pfc):
    model = di.MOGASampClassifier(**SMALL, target=None).fit(X, y)
    answers = [SVC(gamma="auto").fit(Z[rows], y[rows]).predict(Z) for rows in model.members_]
    outside = [np.setdiff1d(ROWS, rows) for rows in model.members_]
    aucs = [balanced_accuracy_score(y[o], a[o]) for a, o in zip(answers, outside, strict=True)]
    return model.front_, front_of(aucs, pfc(answers != y, y))


def ddae(pfc):
    plain = di.DDAEClassifier(metric_learning=False, n_blocks=4)
    model = di.EvolvedDDAEClassifier(plain, **SMALL).fit(X, y)
    held, values = np.isin(ROWS, di.toolboxes.block_partitions(X, y).validation_rows), []
    for partition in model.members_:
        block = np.full(len(y), -1)
        block[y == 0] = partition
        blocks = [~held & ((block == number) | (y == 1)) for number in range(4)]
        votes = np.array([KNeighborsClassifier(3).fit(Z[b], y[b]).predict(Z[held]) for b in blocks])
        diversity = np.mean(pfc(votes != y[held], y[held]))
        values.append([roc_auc_score(y[held], votes.sum(axis=0)), diversity])
    return model.front_, front_of(values)


def small_search(**options):
    samplers = [
        Option(SMOTE(random_state=0), k_neighbors=range(1, 9)),
        Option(RandomUnderSampler(), random_state=range(9)),
    ]
    pipeline = Pipeline([("sampler", "passthrough"), ("bayes", GaussianNB())])
    return di.ParetoSearchCV(pipeline, {"sampler": samplers}, cv=2, **SMALL, **options)


def sampler(pfc):
    model, folds, answers = small_search().fit(X, y), list(StratifiedKFold(2).split(X, y)), []
    for params in model.cv_results_["params"]:
        candidate = clone(model.estimator).set_params(**clone(params, safe=False))
        answers.append(cross_val_predict(candidate, X, y, cv=folds))
    aucs = [np.mean([balanced_accuracy_score(y[t], a[t]) for _, t in folds]) for a in answers]
    assert model.cv_results_["mean_test_pfc"] == pytest.approx(pfc(answers != y, y))
    assert np.flatnonzero(model.cv_results_["rank_pareto"] == 1).tolist() == sorted(
        model.front_.index
    )
    return model.front_, front_of(aucs, pfc(answers != y, y))


def ensemble(pfc):
    runs = []
    model = di.EvolvedEnsembleClassifier(**SMALL).fit(X, y, callback=runs.append)
    fit = di.toolboxes.ensemble_members(X, y).evaluate.func.fit
    odds = np.array([fit(recipe)[1][:, 0] for recipe in runs[-1].population])
    areas = [(roc_auc_score(y, each) + average_precision_score(y, each)) / 2 for each in odds]
    return model.front_, front_of(areas, pfc((odds > 0) != y, y))


def by_size(model, scores):
    """Such a front has the best of each size, and its other scores come from other searches."""
    areas = [[roc_auc_score(y, each), average_precision_score(y, each)] for each in scores]
    return model.front_[["training_roc_auc", "training_average_precision"]], pd.DataFrame(areas)


def scorecard(pfc):
    model = di.ScorecardClassifier(max_size=4, max_evaluations=300, random_state=0).fit(X, y)
    return by_size(model, [model.pick(size).totals(X) for size in model.front_["size"]])


def features(pfc):
    options = {"estimator": GaussianNB(), "max_features": 4, "random_state": 0}
    model = di.EvolvedFeatureSelector(**options, max_evaluations=100).fit(X, y)
    # The selector shuffles the rows, and deals them into folds in its own way.
    rows = di.toolboxes.feature_subsets(X, y, **options).evaluate.func.rows
    original = np.abs(rows.values[0][:, None] - Z[:, 0]).argmin(axis=1)
    folds = [(original[~held], original[held]) for held in rows.folds(rows.cv)]
    scores = [
        cross_val_predict(GaussianNB(), Z[:, subset], y, cv=folds, method="predict_proba")[:, 1]
        for subset in model.searches_["all"]
    ]
    return by_size(model, scores)


@pytest.mark.parametrize("method", METHODS)
def test_the_reported_front_is_the_naive_one(method, naive_pfc):
    reported, naive = globals()[method](naive_pfc)
    assert len(naive) > 1 and sorted(reported.index) == list(naive.index)
    assert reported.sort_index().to_numpy() == pytest.approx(naive.to_numpy(), abs=1e-6)


def test_a_search_picks_from_its_whole_front():
    search = small_search().fit(X, y)
    front = search.front_
    assert len(search.pick("vote").members) == len(front) > 2
    gaps = np.linalg.norm((front.max() - front) / (front.max() - front.min()), axis=1)
    assert search.pick("compromise").members == [search.pareto_estimators_[gaps.argmin()]]
    assert search.pick("pfc").members == [search.pareto_estimators_[-1]]
    assert small_search(refit="vote").fit(X, y).member_indices_ == list(front.index)


@pytest.mark.slow
@pytest.mark.filterwarnings("error:the model of")
def test_a_searchs_run_folder_has_that_front_and_that_vote(tmp_path):
    options = [
        "--method",
        "sampler",
        "--set",
        "refit=vote",
        "--population",
        "6",
        "--generations",
        "0",
    ]
    assert main(["evolve", "spect", *options, "--out", str(tmp_path), "--no-plots"]) == 0
    written, model = pd.read_csv(tmp_path / "front.csv", index_col=0), di.load_model(tmp_path)
    pd.testing.assert_frame_equal(written, model.front_, atol=1e-6)
    assert (written["pfc"] > 0).all() and len(model.members_) == len(written) > 1
