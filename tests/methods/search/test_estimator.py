import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, SMOTENC
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import (
    EditedNearestNeighbours,
    InstanceHardnessThreshold,
    RandomUnderSampler,
)
from scipy.stats import loguniform, randint
from sklearn import pipeline as sklearn_pipeline
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import (
    f1_score,
    log_loss,
    make_scorer,
    matthews_corrcoef,
    recall_score,
    roc_auc_score,
)
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance.methods.search._estimator import ParetoSearchCV, sampler_search
from deap_imbalance.spaces import SAMPLERS, AnySampler
from deap_imbalance.tools import Objective

X, y = make_classification(90, 5, weights=[0.8], flip_y=0.1, random_state=0)
LABELS = np.array(["well", "ill"])[y]  # The rare class sorts first.
TABLE = pd.DataFrame(
    {
        "size": np.where(np.arange(90) % 11 == 0, np.nan, X[:, 0]),
        "hue": pd.Categorical(np.where(y, "red", np.resize(["green", "blue", None], 90))),
        "flag": pd.array(X[:, 1] > 0, dtype="boolean"),
    },
    index=np.arange(90)[::-1],
)
GRID = {"smote__k_neighbors": [2, 4], "svc__C": [0.1, 1, 10]}
SMALL = {"cv": 3, "population_size": 6, "generations": 1, "random_state": 0}


def pipeline(sampler=None, learner=None):
    return Pipeline([("smote", sampler or SMOTE(random_state=0)), ("svc", learner or SVC())])


def search(estimator=None, space=GRID, **options):
    return ParetoSearchCV(pipeline() if estimator is None else estimator, space, **SMALL | options)


def scores(fitted):
    return pd.DataFrame(fitted.cv_results_).filter(regex="_test_|rank")


@pytest.fixture(scope="module")
def traded():
    space = {"smote__sampling_strategy": [0.4, 0.7, 1.0], "svc__C": [0.1, 0.5, 3]}
    return search(space=space, scoring=["recall", "precision"], population_size=9).fit(X, LABELS)


@pytest.mark.slow
@parametrize_with_checks(
    [sampler_search(GaussianNB(), ["RandomOverSampler"], cv=2, population_size=1, generations=0)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scoring", "refit", "cv"),
    [
        ("roc_auc", True, 3),
        (make_scorer(matthews_corrcoef), True, ShuffleSplit(2, test_size=0.4, random_state=0)),
        (["precision", "recall", "f1", "average_precision", "accuracy"], "average_precision", 3),
        ({"b": "balanced_accuracy", "a": "roc_auc"}, "a", list(KFold(2).split(X))),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_an_exhausted_search_is_a_grid_search(scoring, refit, cv):
    ours = search(scoring=scoring, refit=refit, cv=cv, population_size=20, generations=5).fit(X, y)
    grid = GridSearchCV(pipeline(), GRID, scoring=scoring, refit=refit, cv=cv).fit(X, y)
    assert len(ours.history_) == 1
    assert set(ours.cv_results_) == {*grid.cv_results_, "rank_pareto", "error"}
    order = [ours.cv_results_["params"].index(params) for params in grid.cv_results_["params"]]
    assert len(ours.cv_results_["params"]) == len(order)
    for key, column in grid.cv_results_.items():
        if "_test_" in key or key.startswith("param_"):
            assert list(ours.cv_results_[key][order]) == pytest.approx(list(column)), key
    assert ours.best_params_ == grid.best_params_ == ours.cv_results_["params"][ours.best_index_]
    assert ours.best_score_ == pytest.approx(grid.best_score_)
    assert ours.score(X, y) == pytest.approx(grid.score(X, y))
    assert np.array_equal(ours.predict(X), grid.predict(X))


def test_a_space_larger_than_the_population_is_exhausted_too():
    space = {"var_smoothing": randint(1, 26)}
    fitted = search(GaussianNB(), space, cv=2, population_size=3, generations=99).fit(X, y)
    assert sorted(fitted.cv_results_["param_var_smoothing"]) == list(range(1, 26))
    assert len(fitted.history_) < 12


def test_the_front_is_every_undominated_candidate(traded):
    values = scores(traded)[["mean_test_recall", "mean_test_precision"]].to_numpy()
    beaten = [any((w >= v).all() and (w > v).any() for w in values) for v in values]
    assert sorted(traded.front_.index) == np.flatnonzero(np.logical_not(beaten)).tolist()
    assert len(traded.front_) > 1
    assert traded.best_score_ == values[:, 0].max()
    assert traded.pareto_params_[0] == traded.best_params_


def test_recall_is_that_of_the_rare_class_or_of_the_one_named(traded):
    for positive, label in (None, "ill"), ("well", "well"):
        scoring = {"ours": "recall", "theirs": make_scorer(recall_score, pos_label=label)}
        results = search(scoring=scoring, positive=positive).fit(X, LABELS).cv_results_
        assert results["mean_test_ours"] == pytest.approx(results["mean_test_theirs"])


def test_picking_and_voting(traded):
    row = traded.front_["precision"].idxmax()
    alone = pipeline().set_params(**traded.cv_results_["params"][row]).fit(X, LABELS)
    assert np.array_equal(traded.pick("precision").predict(X), alone.predict(X))
    assert np.array_equal(traded.pick(row).predict(X), alone.predict(X))
    share = np.mean([model.predict(X) == "ill" for model in traded.pareto_estimators_], axis=0)
    assert np.array_equal(traded.pick("vote").predict(X) == "ill", share >= 0.5)
    for rule in "vote", "compromise":
        refitted = clone(traded).set_params(refit=rule).fit(X, LABELS)
        assert np.array_equal(refitted.predict_proba(X), traded.pick(rule).predict_proba(X))
    with pytest.raises(ValueError, match="not in the Pareto set"):
        traded.pick(99)


def test_the_best_few_are_averaged_and_the_best_one_is_kept():
    space = {"var_smoothing": np.geomspace(0.01, 9, 20)}
    fitted = search(GaussianNB(), space, scoring="neg_log_loss", population_size=20).fit(X, y)
    grid = GridSearchCV(GaussianNB(), space, scoring="neg_log_loss", cv=3).fit(X, y)
    best = np.array(grid.cv_results_["params"])[grid.cv_results_["rank_test_score"] <= 2]
    mean = np.mean([GaussianNB(**each).fit(X, y).predict_proba(X) for each in best], axis=0)
    assert fitted.predict_proba(X) == pytest.approx(mean)
    assert mean != pytest.approx(grid.predict_proba(X))
    assert fitted.score(X, y) == pytest.approx(-log_loss(y, mean))
    assert fitted.best_params_ == grid.best_params_
    for alone in fitted.best_estimator_, clone(fitted).set_params(average_best=0).fit(X, y):
        assert np.array_equal(alone.predict_proba(X), grid.predict_proba(X))


def test_a_scorer_that_looks_inside_a_model_scores_the_best_one():
    fitted = search(GaussianNB(), {"var_smoothing": [1, 2]}, average_best=1.0)
    fitted.set_params(scoring=lambda model, *_: model.var_smoothing).fit(X, y)
    assert len(fitted.members_) == fitted.score(X, y) == 2


def test_a_budget_and_held_out_rows():
    space = {"var_smoothing": loguniform(0.01, 9)}
    fitted = search(GaussianNB(), space, generations=None, max_evaluations=8, variant="nsga2")
    fitted.fit(X[:60], LABELS[:60], held_out=(X[60:], LABELS[60:]))
    assert len(fitted.cv_results_["params"]) == 8
    last = fitted.history_[-1]
    accuracy, diversity = last.held_out[
        max(range(len(last.front)), key=last.front.tolist().__getitem__)
    ]
    assert accuracy == pytest.approx(fitted.score(X[60:], LABELS[60:])) and 0 <= diversity <= 1


def test_the_compromise_is_nearest_to_the_ideal_point():
    scoring = {
        "up": lambda model, *_: model.var_smoothing,
        "down": lambda model, *_: -1000 * model.var_smoothing,
    }
    fitted = search(
        GaussianNB(), {"var_smoothing": [1, 2, 6, 9]}, scoring=scoring, refit="compromise"
    )
    assert fitted.fit(X, y).best_params_ == {"var_smoothing": 6}


def test_refit_by_a_function_or_not_at_all():
    fitted = search(refit=lambda results: results["rank_pareto"].argmax()).fit(X, y)
    assert fitted.best_index_ not in fitted.front_.index
    assert fitted.best_params_["svc__C"] == fitted.best_estimator_["svc"].C
    fitted.set_params(refit=False).fit(X, y)
    assert fitted.best_index_ == fitted.front_.index[0]
    assert not hasattr(fitted, "best_estimator_")
    with pytest.raises(NotFittedError):
        fitted.predict(X)


def test_scores_agree_with_a_thresholded_learners_labels():
    learner = FixedThresholdClassifier(LogisticRegression(), threshold=0.1)
    fitted = search(pipeline(learner=learner), {}).fit(X, y)
    shares, theirs = fitted.predict_proba(X), fitted.best_estimator_.predict_proba(X)
    assert np.array_equal(fitted.predict(X), fitted.best_estimator_.predict(X))
    assert np.array_equal(fitted.predict(X), fitted.decision_function(X) > 0)
    assert not np.array_equal(shares.argmax(axis=1), theirs.argmax(axis=1))
    assert roc_auc_score(y, shares[:, 1]) == pytest.approx(roc_auc_score(y, theirs[:, 1]))


class Spy:
    """A sampler with nothing but ``fit_resample``."""

    seen = ()

    def __init__(self):
        self.copies = 0

    def fit_resample(self, X, y):
        Spy.seen += ((self.copies, frozenset(X[:, 0])),)
        rows = np.append(np.arange(len(y)), np.repeat(np.flatnonzero(y), self.copies))
        return X[rows], y[rows]


def test_any_sampler_sees_the_same_training_folds_and_no_group_of_the_test_rows(monkeypatch):
    monkeypatch.setattr(Spy, "seen", ())
    groups, spy = np.arange(90) // 5, Spy()
    table = np.column_stack([groups, X])
    search(pipeline(spy), {"smote__copies": [1, 2]}, refit=False).fit(table, y, groups=groups)
    folds = [[seen for copies, seen in Spy.seen if copies == n] for n in (1, 2)]
    assert folds[0] == folds[1]
    assert sorted(group for seen in folds[0] for group in set(groups) - seen) == list(range(18))
    assert spy.copies == 0
    assert search(pipeline(spy), {"smote__copies": [1]}).fit(X, y).predict(X).shape == (90,)


def test_failures_are_recorded_counted_once_and_never_win():
    space = [
        {"smote__k_neighbors": [3, 80]},
        {"smote__sampling_strategy": [0.01]},
        {"smote": [ADASYN(sampling_strategy=0.29)]},
    ]
    with pytest.warns(FitFailedWarning, match="3 of 4 candidates") as caught:
        fitted = search(space=space).fit(X, y)
    assert len(caught) == 1
    assert fitted.pareto_params_ == [fitted.best_params_] == [{"smote__k_neighbors": 3}]
    failed = pd.DataFrame(fitted.cv_results_).drop(fitted.best_index_)
    assert failed["error"].str.startswith("ValueError: ").all()
    assert failed["mean_test_pfc"].isna().all()
    assert (failed["rank_test_balanced_accuracy"] == 2).all()


def test_when_all_fail_the_first_cause_is_raised():
    with pytest.raises(ValueError, match="n_neighbors") as caught:
        search(space={"smote__k_neighbors": [80, 81]}).fit(X, y)
    assert "All 2 candidates failed" in caught.value.__notes__[0]


class Fussy(BaseEstimator):
    def __init__(self, most=0):
        self.most = most

    def fit_resample(self, X, y):
        if len(y) > self.most:
            raise RuntimeError("too many rows")
        return X, y


def test_a_candidate_that_fails_only_on_all_the_rows_gives_way():
    with pytest.warns(FitFailedWarning, match="1 of 2 .* too many rows"):
        fitted = search(pipeline(Fussy()), {"smote__most": [70, 99]}).fit(X, y)
    assert fitted.pareto_params_ == [{"smote__most": 99}]
    with pytest.raises(RuntimeError, match="too many rows"):
        search(pipeline(Fussy()), {"smote__most": [70]}).fit(X, y)


def test_folds_that_lack_a_class_are_scored_as_one():
    rows = np.r_[np.flatnonzero(y)[:5], np.flatnonzero(y == 0)[:9]]
    fitted = search(GaussianNB(), {}, cv=LeaveOneOut(), scoring="f1").fit(X[rows], y[rows])
    predicted = cross_val_predict(GaussianNB(), X[rows], y[rows], cv=LeaveOneOut())
    assert fitted.best_score_ == pytest.approx(f1_score(y[rows], predicted))


@pytest.mark.parametrize("kind", [Pipeline, sklearn_pipeline.Pipeline])
@pytest.mark.parametrize("sampler", [SMOTE(), SMOTENC(["hue"])])
def test_a_plain_pipeline_takes_categories_and_holes(kind, sampler):
    fitted = search(
        kind([("smote", sampler), ("svc", SVC())]), None, population_size=2, generations=0
    )
    fitted.fit(TABLE, LABELS)
    assert fitted.best_score_ > 0.9
    assert "smote__sampling_strategy" in fitted.best_params_
    unseen = TABLE.assign(hue="pink")
    assert np.array_equal(fitted.predict(unseen), fitted.best_estimator_.predict(unseen))
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(TABLE[TABLE.columns[::-1]])


def test_the_encoding_is_learned_inside_each_fold():
    table = pd.DataFrame({"x": X[:, 0], "part": np.repeat(list("abc"), 30)})
    fitted = search(space={}, cv=KFold(3), scoring=lambda model, *_: model[-1].n_features_in_)
    assert fitted.fit(table, y).best_score_ == 3
    assert fitted.best_estimator_[-1].n_features_in_ == 4


@pytest.mark.filterwarnings("error")
def test_a_pipeline_with_its_own_preprocessing_sees_the_raw_table():
    table = TABLE.assign(note=[f"case {n} {label}" for n, label in enumerate(LABELS)])
    columns = make_column_transformer(
        (OneHotEncoder(), ["hue"]), (SimpleImputer(), ["size"]), (CountVectorizer(), "note")
    )
    for first, rows in (columns, table), (SimpleImputer(), TABLE[["size"]]):
        own = Pipeline([("own", first), *pipeline().steps])
        fitted = search(own, {"svc__C": [1]}, scoring="roc_auc").fit(rows, y)
        grid = GridSearchCV(own, {"svc__C": [1]}, cv=3, scoring="roc_auc").fit(rows, y)
        assert list(fitted.best_estimator_.named_steps) == ["own", "smote", "svc"]
        assert fitted.best_score_ == pytest.approx(grid.best_score_)
        assert np.array_equal(fitted.predict(rows), grid.predict(rows))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
@pytest.mark.parametrize(
    "labels",
    [
        np.where(y, "ill", np.resize(["well", "well", "odd"], 90)),
        np.isin(np.arange(90), np.flatnonzero(y)[:2]),
        np.resize([-1, 1], 90),
    ],
)
def test_the_ready_search_takes_any_table_and_labels(labels):
    fitted = sampler_search(cv=2, population_size=18, generations=0, random_state=0)
    shares = fitted.fit(TABLE, labels).predict_proba(TABLE)
    assert np.array_equal(fitted.classes_[shares.argmax(axis=1)], fitted.predict(TABLE))
    assert shares.sum(axis=1) == pytest.approx(1)
    assert sum(map(bool, fitted.cv_results_["error"])) < 6
    assert fitted.score(TABLE[labels != "odd"], labels[labels != "odd"]) > 0.4


def test_one_seed_one_result_resumed_or_not_and_nothing_of_the_callers_changes(tmp_path):
    samplers = [SMOTE(), RandomUnderSampler()]
    space = {"smote": AnySampler(samplers), "svc": [SVC()], "svc__C": loguniform(0.1, 10)}
    estimator = Pipeline([("scale", StandardScaler(copy=False)), *pipeline().steps])
    scoring = [Objective("mcc", matthews_corrcoef), "pfc"]
    whole = search(estimator, space, scoring=scoring, generations=2, cv=2)
    rows = X.copy()
    before = pickle.dumps([estimator, samplers, space["svc"], rows, np.random.get_state()])
    whole.fit(rows, y).predict(rows)
    assert pickle.dumps([estimator, samplers, space["svc"], rows, np.random.get_state()]) == before

    clone(whole).set_params(generations=1).fit(X, y, checkpoint=tmp_path)
    resumed = clone(whole).fit(X, y, checkpoint=tmp_path)
    pd.testing.assert_frame_equal(scores(resumed), scores(whole))
    assert np.array_equal(resumed.predict_proba(X), whole.predict_proba(X))
    with pytest.raises(ValueError, match="different space"):
        clone(whole).set_params(space=space | {"svc__C": loguniform(1, 10)}).fit(
            X, y, checkpoint=tmp_path
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "recal"}, "did you mean 'recall'"),
        ({"scoring": f1_score}, "make_scorer"),
        ({"scoring": ["f1", "f1"]}, "twice"),
        ({"scoring": []}, "at least one scorer"),
        ({"scoring": lambda *_: np.nan}, "no finite mean"),
        ({"refit": "f1"}, "unknown value of refit"),
        ({"refit": lambda results: 99}, "row of a working candidate"),
        ({"cv": 1}, "cv must be"),
        ({"cv": []}, "no split"),
        ({"cv": [([0, 1], [500])]}, "does not index"),
        (
            {"cv": [(np.flatnonzero(y == 0), np.flatnonzero(y))]},
            "class 1 is missing from the train",
        ),
        ({"average_best": 2}, "average_best"),
        ({"offspring_size": 0}, "offspring_size"),
        ({"space": {"svc__see": [1]}}, "Invalid parameter 'see'"),
        ({"estimator": SVC(), "space": None}, "give a space"),
        ({"estimator": SMOTE()}, "must end in a classifier"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        search(**options).fit(X, y)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLERS)
def test_every_sampler_searches_a_raw_table_with_text_labels(name):
    table = TABLE.assign(hue=np.resize(list("rgb"), 90))
    size = 1 if name.startswith(("Instance", "Condensed")) else 2
    fitted = sampler_search(GaussianNB(), [name], cv=2, population_size=size, generations=0)
    fitted.set_params(random_state=0, refit=False).fit(table, LABELS)
    assert type(fitted.best_params_["sampler"]).__name__ == name
    assert not any(fitted.cv_results_["error"])


@pytest.mark.parametrize(
    "make",
    [
        lambda common: EditedNearestNeighbours(kind_sel="mode", sampling_strategy=[common]),
        lambda common: InstanceHardnessThreshold(
            estimator=GaussianNB(), sampling_strategy={common: 25}, random_state=0
        ),
    ],
)
def test_samplers_that_need_codes_treat_all_labels_alike(make):
    def fitted(labels, common):
        return search(pipeline(make(common)), {}).fit(X, labels).predict_proba(X)

    assert np.array_equal(fitted(1 - y, 1), fitted(LABELS, "well"))
    assert np.array_equal(fitted(1 - y, 1), fitted(1 - 2 * y, 1))


def test_nested_pipelines_work_where_scikit_learn_allows_them():
    inner = sklearn_pipeline.make_pipeline(SimpleImputer(), StandardScaler())
    nested = sklearn_pipeline.make_pipeline(inner, StandardScaler(), SVC())
    fitted = search(nested, {"svc__C": [1, 5]}, scoring="roc_auc").fit(TABLE[["size"]], y)
    grid = GridSearchCV(nested, {"svc__C": [1, 5]}, cv=3, scoring="roc_auc").fit(TABLE[["size"]], y)
    assert fitted.best_score_ == pytest.approx(grid.best_score_)
