"""The search takes what GridSearchCV takes, and gives its figures."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from imblearn.metrics import geometric_mean_score
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn import config_context, metrics
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from deap_imbalance import ParetoSearchCV, sampler_search
from deap_imbalance.toolboxes import hyperparameters

X, y = make_classification(90, 5, weights=[0.75], flip_y=0.2, random_state=0)
FRAME = pd.DataFrame(X, columns=list("abcde"))
TEXTS = [" ".join(f"w{n}x{round(v * 3) + 20}" for n, v in enumerate(row)) for row in X]
WEIGHTS = np.random.default_rng(0).uniform(0.1, 3, 90)
GROUPS = np.arange(90) % 9
C = {"svc__C": [0.3, 5]}


def both(estimator, space, **options):
    options = {"cv": 2, "scoring": "roc_auc"} | options
    return ParetoSearchCV(estimator, space, **options), GridSearchCV(estimator, space, **options)


def assert_alike(ours, grid, rows):
    for key in [key for key in grid.cv_results_ if key.startswith("mean_test_")]:
        assert sorted(ours.cv_results_[key]) == pytest.approx(sorted(grid.cv_results_[key]))
    assert ours.best_score_ == pytest.approx(grid.best_score_)
    assert ours.score(rows, y) == pytest.approx(grid.score(rows, y))
    assert np.array_equal(ours.predict(rows), grid.predict(rows))
    assert getattr(ours, "n_features_in_", None) == getattr(grid, "n_features_in_", None)


@pytest.mark.parametrize(
    ("rows", "steps"),
    [
        (TEXTS, [TfidfVectorizer(), RandomOverSampler(random_state=0), SVC()]),
        (pd.Series(TEXTS, index=range(90, 0, -1)), [TfidfVectorizer(), SVC()]),
        (sparse.coo_matrix(X), [SVC()]),
        (FRAME, [make_column_transformer((StandardScaler(), ["a", "d"])), SVC()]),
        (FRAME, [FunctionTransformer(lambda frame: frame[["b", "c"]]), SVC()]),
        (X @ X.T, [SVC(kernel="precomputed")]),
    ],
)
def test_any_rows_that_the_estimator_takes(rows, steps):
    ours, grid = both(make_pipeline(*steps), C)
    assert_alike(ours.fit(rows, y), grid.fit(rows, y), rows)
    assert np.array_equal(ours.pick("roc_auc").predict(rows), grid.predict(rows))


def test_a_precomputed_kernel_is_cut_both_ways_when_nested():
    searches = both(SVC(kernel="precomputed"), {"C": [1]})
    ours, grid = (cross_validate(each, X @ X.T, y, cv=2)["test_score"] for each in searches)
    assert ours == pytest.approx(grid)


@pytest.mark.parametrize("name", ["sample_weight", "svc__sample_weight"])
def test_weights_reach_the_learner_and_by_their_bare_name_the_scorers(name):
    estimator, space = (make_pipeline(SVC()), C) if "__" in name else (SVC(), {"C": [0.3, 5]})
    scoring = ["roc_auc", "f1", "balanced_accuracy", "accuracy"]
    ours, grid = both(estimator, space, scoring=scoring, refit="roc_auc")
    assert_alike(ours.fit(X, y, **{name: WEIGHTS}), grid.fit(X, y, **{name: WEIGHTS}), X)
    expected = metrics.roc_auc_score(y, grid.decision_function(X), sample_weight=WEIGHTS)
    assert ours.score(X, y, sample_weight=WEIGHTS) == pytest.approx(expected)


def test_weights_cannot_pass_a_sampler():
    with pytest.raises(ValueError, match="cannot pass a sampler"):
        sampler_search(None, ["enn"], generations=0).fit(X, y, sample_weight=WEIGHTS)


def test_our_own_metrics_are_weighted_too():
    fitted = ParetoSearchCV(GaussianNB(), {}, cv=2, scoring="g_mean").fit(X, y)
    expected = geometric_mean_score(y, fitted.predict(X), sample_weight=WEIGHTS)
    assert fitted.score(X, y, sample_weight=WEIGHTS / 1000) == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_a_category_within_one_fold_gives_no_warning():
    search = sampler_search(GaussianNB(), ["passthrough"], cv=GroupKFold(3), generations=0)
    search.fit(FRAME.assign(site=list("uvw") * 30), y, groups=GROUPS % 3)


def test_weights_pass_our_encoder_and_a_scorer_without_them_warns():
    search = ParetoSearchCV(GaussianNB(), {}, cv=2, scoring=lambda model, *_: 1.0)
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        search.fit(FRAME.assign(f=list("uv") * 45), y, sample_weight=WEIGHTS)
    assert search.best_estimator_[-1].class_count_.sum() == pytest.approx(WEIGHTS.sum())


@config_context(enable_metadata_routing=True)
def test_metadata_is_routed_when_nested_and_in_a_pipeline():
    learner = LogisticRegression().set_fit_request(sample_weight="fit_weight")
    scorer = metrics.get_scorer("neg_log_loss").set_score_request(sample_weight="score_weight")
    params = {"groups": GROUPS, "fit_weight": WEIGHTS, "score_weight": WEIGHTS[::-1]}
    searches = both(learner, {"C": [0.1, 1]}, scoring=scorer, cv=GroupKFold(2))
    expected = cross_validate(searches[1], X, y, cv=2, params=params)["test_score"]
    for outer in searches[0], make_pipeline(FunctionTransformer(), searches[0]):
        found = cross_validate(outer, X, y, cv=2, params=params)["test_score"]
        assert found == pytest.approx(expected)
    assert_alike(*(search.fit(X, y, **params) for search in searches), X)
    with pytest.raises(TypeError, match="typo"):
        searches[0].fit(X, y, typo=WEIGHTS)


def test_a_scorer_may_return_a_dict():
    def scorer(model, rows, labels):
        predicted = model.predict(rows)
        return {"right": np.mean(predicted == labels), "found": np.sum(predicted & labels)}

    ours, grid = both(make_pipeline(SVC()), C, scoring=scorer, refit="found")
    assert_alike(ours.fit(X, y), grid.fit(X, y), X)
    assert list(ours.front_) == ["right", "found"]


@pytest.mark.parametrize(
    ("labels", "positive"),
    [((1, 2), None), ((1, 0), None), (("well", "ill"), None), ((True, False), None), ((5, 7), 5)],
)
def test_scikit_learns_scorers_follow_the_positive_class(labels, positive):
    names = "jaccard", "neg_brier_score", "positive_likelihood_ratio", "neg_log_loss"
    scoring = {name: name for name in names} | {
        "f2": make_scorer(metrics.fbeta_score, beta=2),
        "partial": make_scorer(partial(metrics.fbeta_score, beta=2)),
        "own": make_scorer(lambda y, guess, pos_label=1: np.mean(guess == pos_label)),
        "ap": make_scorer(metrics.average_precision_score, response_method="predict_proba"),
        "early": make_scorer(metrics.roc_auc_score, response_method="predict_proba", max_fpr=0.2),
    }
    folds, named = list(StratifiedKFold(2).split(X, y))[:1], np.array(labels)[y]
    search = ParetoSearchCV(GaussianNB(), {}, scoring=scoring, cv=folds, positive=positive)
    search.fit(X, named)
    coded = 1 - y if positive else y
    plain = scoring | {"partial": scoring["f2"]}  # scikit-learn 1.7 cannot name a partial.
    expected = cross_validate(GaussianNB(), X, coded, cv=folds, scoring=plain)
    for name in scoring:
        assert search.cv_results_[f"mean_test_{name}"] == pytest.approx(expected[f"test_{name}"])
    found = search.predict(X) == (positive or labels[1])
    assert search.score(X, named) == pytest.approx(metrics.jaccard_score(coded, found))


def test_a_scorer_that_names_a_label_is_left_alone():
    scoring = {
        "given": make_scorer(metrics.recall_score, pos_label=1),
        "own": make_scorer(lambda y, guess: np.mean(guess[y == 1] == 1)),
        "ours": "specificity",
    }
    front = ParetoSearchCV(GaussianNB(), {}, scoring=scoring, cv=2).fit(X, y + 1).front_
    assert front.iloc[0].tolist() == pytest.approx([front["ours"].iloc[0]] * 3)


@pytest.mark.parametrize("name", ["SMOTENC", "SMOTEN"])
def test_nominal_samplers_under_pandas_output(name):
    table = pd.DataFrame({"hue": list("rgb") * 30, "a": X[:, 0] if name == "SMOTENC" else "same"})
    search = sampler_search(None, [name], cv=2, population_size=1, generations=0, random_state=0)
    expected = search.fit(table, y).predict_proba(table)
    with config_context(transform_output="pandas"):
        assert search.fit(table, y).predict_proba(table) == pytest.approx(expected)


def test_copies_never_lie_on_both_sides_of_our_folds():
    rows = np.r_[np.arange(90), np.repeat(np.flatnonzero(y), 2)]
    for groups in None, np.arange(len(rows)) % 7:
        splits = hyperparameters(X[rows], y[rows], groups=groups).splits
        assert sorted(np.concatenate([test for _, test in splits])) == list(range(90))
        for train, test in splits:
            assert not set(rows[train]) & set(rows[test])
            assert groups is None or not set(groups[train]) & set(groups[test])

    nearest = partial(ParetoSearchCV, KNeighborsClassifier(1), {}, scoring="recall")
    assert nearest().fit(X[rows], y[rows]).best_score_ == nearest().fit(X, y).best_score_ < 0.8
    assert nearest(keep_copies=True).fit(X[rows], y[rows]).best_score_ == 1
    with pytest.warns(UserWarning, match="copies of training rows"):
        assert nearest(cv=StratifiedKFold()).fit(X[rows], y[rows]).best_score_ == 1
