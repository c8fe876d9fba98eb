import json
import os
import pickle
import random
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, brier_score_loss, make_scorer, recall_score
from sklearn.model_selection import (
    KFold,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    check_cv,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

from deap_imbalance import study
from deap_imbalance.parallel import ScoopPool

X, Y = make_classification(120, 5, weights=[0.8], flip_y=0.1, random_state=0)
DATA = {"one": (X, Y), "two": (X[::-1] ** 2, Y[::-1])}
THREE = StratifiedKFold(3)


def run(methods, data=DATA, **options):
    return study.run(methods, data, **{"splits": THREE, "metrics": [], **options})


def scores(results):
    return results.table.drop(columns="fit_seconds")


class Spy(ClassifierMixin, BaseEstimator):
    fits: ClassVar[list] = []

    def __init__(self, tag=0, positive=None, random_state=None):
        self.tag = tag
        self.positive = positive
        self.random_state = random_state

    def fit(self, X, y, groups=None):
        if "OUT_OF_LUCK" in os.environ and self.tag == "fragile":
            raise RuntimeError("out of\nluck")
        Spy.fits.append({"X": X, "groups": groups, **self.get_params()})
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])


@pytest.fixture(autouse=True)
def fits(monkeypatch):
    run({"warm": Spy()})
    monkeypatch.setattr(Spy, "fits", [])
    return Spy.fits


@pytest.mark.slow
@pytest.mark.parametrize("model", [SVC(), GaussianNB()])
@pytest.mark.parametrize("rare", ["a", "z"])
def test_scores_are_those_of_cross_val_score(model, rare):
    y = np.where(Y == 1, rare, "m")
    splitter = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    methods = ("decision_function", "predict_proba")
    scoring = {name: name for name in ("accuracy", "balanced_accuracy", "roc_auc")}
    scoring["recall"] = make_scorer(recall_score, pos_label=rare)
    scoring["average_precision"] = make_scorer(
        average_precision_score, response_method=methods, pos_label=rare
    )
    table = run({"m": model}, {"d": (X, y)}, splits=splitter).table
    for name, scorer in scoring.items():
        expected = cross_val_score(model, X, y, cv=splitter, scoring=scorer)
        np.testing.assert_allclose(table[name], expected)


def test_many_classes_are_scored_one_against_the_rest():
    X, y = make_classification(150, n_informative=4, n_classes=3, random_state=0)
    expected = cross_val_score(LogisticRegression(), X, y, cv=THREE, scoring="roc_auc_ovr")
    table = run({"m": LogisticRegression(), "svm": SVC()}, {"d": (X, y)}).table
    np.testing.assert_allclose(table["roc_auc"][:3], expected)
    assert (table["roc_auc"][3:] > 0.6).all()


def test_the_seed_in_the_table_repeats_a_cell_by_hand():
    row = run({"m": make_pipeline(SMOTE(), ExtraTreeClassifier())}).table.iloc[1]
    train, test = list(THREE.split(X, Y))[1]
    seed = int(row["seed"])
    model = make_pipeline(SMOTE(random_state=seed), ExtraTreeClassifier(random_state=seed))
    assert model.fit(X[train], Y[train]).score(X[test], Y[test]) == row["accuracy"]
    assert "SMOTE()" in row["settings"]
    assert f"numpy {np.__version__}" in row["versions"]


def test_seeds_depend_on_study_data_and_split_alone():
    tree = ExtraTreeClassifier()
    alone = run({"tree": tree}, {"two": DATA["two"]})
    among = run({"bayes": GaussianNB(), "tree": tree})
    pd.testing.assert_frame_equal(scores(alone), scores(among)[-3:].reset_index(drop=True))
    assert among.table["seed"].nunique() == 6
    assert set(run({"tree": tree}, random_state=1).table["seed"]).isdisjoint(among.table["seed"])
    assert tree.random_state is None


def test_set_seeds_stay_and_twins_get_their_own(fits):
    vote = VotingClassifier([("a", Spy()), ("b", Spy()), ("c", Spy(random_state=7))])
    seed = run({"vote": vote}).table["seed"][0]
    assert [fit["random_state"] for fit in fits[-18:-15]] == [seed, seed + 1, 7]


def test_global_random_states_are_seeded_and_then_restored():
    class Guess:
        def fit(self, X, y):
            self.share = random.random()

        def predict(self, X):
            return (np.random.rand(len(X)) < self.share).astype(int)

    np.random.seed(1)
    first = run({"guess": Guess()})
    assert np.random.rand() == np.random.RandomState(1).rand()
    assert (first.table["status"] == "done").all()
    pd.testing.assert_frame_equal(scores(first), scores(run({"guess": Guess()})))


def test_every_method_sees_the_same_training_rows_only(fits):
    rows = np.arange(len(Y))[:, None]
    unseeded = KFold(3, shuffle=True)
    run({"a": Spy(1), "b": Spy(2)}, {"d": (rows, Y)}, splits=unseeded, random_state=5)
    expected = [train.tolist() for train, _ in KFold(3, shuffle=True, random_state=5).split(rows)]
    for tag in 1, 2:
        assert [fit["X"].ravel().tolist() for fit in fits if fit["tag"] == tag] == expected


def test_groups_stay_whole_and_reach_the_fit(fits):
    groups = np.arange(len(Y)) // 4
    data = {"d": study.Dataset(groups[:, None], Y, groups=groups, positive=0)}
    table = run({"spy": Spy()}, data, splits=None).table
    assert len(table) == 10
    assert (table["recall"] == 1).all()
    for fit in fits:
        assert set(np.bincount(fit["groups"])) == {0, 4}
        assert fit["positive"] == 0
    with pytest.raises(ValueError, match="'d': split 0 puts a group on both sides"):
        run({"spy": Spy()}, data)


def test_a_split_by_time_takes_groups_that_return(fits):
    rows = np.arange(len(Y))
    data = {"d": study.Dataset(rows[:, None], Y, groups=rows % 45)}
    with pytest.warns(UserWarning, match="'d': 75 of 90 test rows are of a group with earlier"):
        table = run({"spy": Spy()}, data, splits=TimeSeriesSplit(3)).table
    assert (table["status"] == "done").all()
    assert [fit["X"].ravel().tolist() for fit in fits] == [[*range(n)] for n in (30, 60, 90)]
    assert [len(set(fit["groups"])) for fit in fits] == [30, 45, 45]


def test_a_minimised_metric_ranks_the_lowest_first(tmp_path, monkeypatch):
    monkeypatch.setattr("deap_imbalance.study._report._figures", lambda *_: [])
    methods = {
        "guess": DummyClassifier(strategy="stratified"),
        "bad": SVC(C=-1),
        "nb": GaussianNB(),
    }
    run(methods, metrics=[brier_score_loss], out=tmp_path)
    results = study.load(tmp_path)
    means, comparison = results.means(), results.compare()
    assert (means["nb"] > 0).all() and (means["nb"] < means["guess"]).all()
    assert comparison.ranks.index.tolist() == ["nb", "guess", "bad"]
    gap = (means["nb"] - means["guess"]).mean()
    assert comparison.pairs["mean_difference"][0] == pytest.approx(gap)
    by_data = pd.read_csv(tmp_path / "tables" / "brier_score_loss-means.csv")
    assert by_data[by_data["best"]]["method"].tolist() == ["nb", "nb"]
    best = pd.read_csv(tmp_path / "tables" / "brier_score_loss-ranks.csv").iloc[0]
    assert (best["wins"], best["mean"]) == (4, pytest.approx(means["nb"].mean()))
    assert results.plot_heat_map().images[0].get_array()[:, 2].tolist() == [0, 0]
    assert results.plot_quality_against_time().get_legend().get_texts()[0].get_text() == "nb"


def test_frames_lists_and_sparse_matrices_give_the_same_scores():
    frame = pd.DataFrame(X, index=np.arange(len(X))[::-1])
    tables = {"array": X, "frame": frame, "list": X.tolist(), "sparse": sparse.coo_array(X)}
    y = pd.Series(Y, index=frame.index)
    means = run({"svm": SVC()}, {name: (X, y) for name, X in tables.items()}).means("roc_auc")
    np.testing.assert_allclose(means["svm"], means.loc["array", "svm"])


def test_only_what_is_missing_or_changed_runs_again(tmp_path, fits):
    def tags(methods, data=DATA, **options):
        fits.clear()
        run(methods, data, out=tmp_path, **options)
        return [fit["tag"] for fit in fits]

    assert tags({"a": Spy(1)}) == [1] * 6
    assert tags({"a": Spy(1)}) == []
    assert tags({"b": Spy(2), "renamed": Spy(1)}) == [2] * 6
    assert tags({"a": Spy(3)}) == [3] * 6
    assert tags({"a": Spy(1)}, {**DATA, "one": (X + 1, Y)}) == [1] * 3
    assert tags({"a": Spy(1)}, splits=StratifiedKFold(2)) == [1] * 4
    assert tags({"a": Spy(1)}, random_state=1) == [1] * 6
    assert tags({"a": Spy(1)}) == []
    assert study.load(tmp_path).table["method"].tolist() == ["a"] * 6


def test_numbers_turned_into_categories_are_a_change(tmp_path, fits):
    codes = pd.DataFrame({"ward": np.arange(len(Y)) % 3})
    for table in codes, codes.astype("category"), codes.astype("category"):
        run({"a": Spy()}, {"d": (table, Y)}, out=tmp_path)
    assert len(fits) == 6


def test_tables_travel_with_the_function_and_not_with_the_cells():
    calls = []

    def watched(function, cells):
        calls.append([len(pickle.dumps(cell)) for cell in cells])
        return map(function, cells)

    run({"a": GaussianNB(), "b": SVC()}, map=watched)
    [sizes] = calls
    assert max(sizes) < 200 < X.nbytes


def test_a_failed_cell_is_recorded_and_tried_again(tmp_path, fits, monkeypatch):
    methods = {"fragile": Spy("fragile"), "sound": Spy()}
    monkeypatch.setenv("OUT_OF_LUCK", "1")
    results = run(methods, out=tmp_path)
    error = r"RuntimeError: out of luck; in test_study_runner.py, line \d+"
    assert results.failures["error"].str.fullmatch(error).tolist() == [True] * 6
    assert results.means().isna().all().to_dict() == {"fragile": True, "sound": False}
    assert (
        "in fit" in json.loads((tmp_path / "cells.jsonl").read_text().splitlines()[0])["traceback"]
    )
    monkeypatch.delenv("OUT_OF_LUCK")
    fits.clear()
    assert run(methods, out=tmp_path).failures.empty
    assert [fit["tag"] for fit in fits] == ["fragile"] * 6
    assert study.load(tmp_path).failures.empty


def test_warnings_are_recorded_whatever_the_filters():
    with warnings.catch_warnings(action="error"):
        table = run({"short": LogisticRegression(max_iter=1)}).table
    assert table["warnings"].str.startswith("ConvergenceWarning").all()
    assert (table["status"] == "done").all()


def test_unseen_categories_are_noted_only_where_test_rows_may_differ():
    ward = np.arange(len(Y)) // 40
    table = pd.DataFrame({"x": X[:, 0], "ward": pd.Series(ward).map("ward {}".format)})
    data = {"plain": (table, Y), "grouped": study.Dataset(table, Y, groups=ward)}
    notes = run(["knn"], data, splits=KFold(3)).table.groupby("data")["warnings"].sum()
    assert notes["plain"] == "" and "not seen in training" in notes["grouped"]


def test_a_torn_last_line_loses_only_its_cell(tmp_path, fits):
    whole, log = run({"a": Spy()}, out=tmp_path), tmp_path / "cells.jsonl"
    log.write_bytes(log.read_bytes()[:-40])
    assert study.load(tmp_path).table["status"].tolist() == ["done"] * 5 + ["pending"]
    fits.clear()
    run({"a": Spy()}, out=tmp_path)
    assert len(fits) == 1
    pd.testing.assert_frame_equal(scores(study.load(tmp_path)), scores(whole))


@pytest.mark.slow
def test_a_study_killed_halfway_resumes_to_the_same_table(tmp_path):
    script = """if True:
        import sys, time
        from deap_imbalance import study

        def stalling(function, cells):
            yield from map(function, cells[:10])
            print("halfway", flush=True)
            time.sleep(100)

        study.run(["smote+knn", "svm"], ["spect"], out=sys.argv[1], map=stalling)
    """
    study_again = {"methods": ["smote+knn", "svm"], "data": ["spect"], "splits": None}
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE
    ) as child:
        try:
            assert child.stdout.readline() == b"halfway\n"
            with pytest.raises(OSError, match="in use"):
                run(**study_again, out=tmp_path)
        finally:
            child.kill()
    assert study.load(tmp_path).table["status"].value_counts().tolist() == [10, 10]
    resumed = run(**study_again, out=tmp_path)
    assert len((tmp_path / "cells.jsonl").read_text().splitlines()) == 20
    pd.testing.assert_frame_equal(scores(resumed), scores(run(**study_again)))


@pytest.mark.slow
@pytest.mark.thorough
def test_every_backend_gives_the_same_table():
    methods = {"tree": make_pipeline(SMOTE(), ExtraTreeClassifier()), "bad": SVC(C=-1)}
    serial = scores(run(methods))
    pd.testing.assert_frame_equal(scores(run(methods, n_jobs=2)), serial)
    with ScoopPool(2) as pool:
        pd.testing.assert_frame_equal(scores(run(methods, map=pool)), serial)
    with ThreadPoolExecutor(1) as executor:
        pd.testing.assert_frame_equal(scores(run(methods, map=executor.map)), serial)


def test_an_import_inside_a_fit_is_not_timed(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    class Lazy(Spy):
        def fit(self, X, y):
            clock[0] += 0.25
            if "slow_to_load" not in sys.modules:
                monkeypatch.setitem(sys.modules, "slow_to_load", sys)
                clock[0] += 1
            return super().fit(X, y)

    assert run({"lazy": Lazy()}).table["fit_seconds"].tolist() == [0.25] * 6


def test_progress_counts_stored_cells_and_tells_the_time_left(tmp_path, capsys):
    run({"a": Spy()}, out=tmp_path)
    assert capsys.readouterr().err == ""
    run({"a": Spy(), "b": Spy(2)}, out=tmp_path, progress=True)
    shown = capsys.readouterr().err
    assert " 6/12 " in shown
    assert "<00:00" in shown


def test_a_folder_with_other_results_or_a_newer_format_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(OSError, match=r"results\.csv would be overwritten"):
        run({"a": Spy()}, out=tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"
    with pytest.raises(OSError, match="holds no study"):
        study.load(tmp_path)
    (tmp_path / "study.json").write_text('{"format": "deap-imbalance study", "version": 99}')
    with pytest.raises(ValueError, match="upgrade"):
        run({"a": Spy()}, out=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": {}}, "methods is empty"),
        ({"methods": {"svm": SVC}}, "classifier instance"),
        ({"methods": [SVC()]}, "holds names"),
        ({"methods": ["smoet+svm"]}, "did you mean 'smote'"),
        ({"data": ["ionosfere"]}, "did you mean 'ionosphere'"),
        ({"data": [(X, Y)]}, "holds names and paths"),
        ({"data": {"d": X}}, "'d' must be"),
        ({"data": {"d": (X, Y[1:])}}, "'d': .*inconsistent"),
        ({"data": {"d": (X, 0 * Y)}}, "two classes"),
        ({"data": {"d": study.Dataset(X, Y, positive=2)}}, "not among the labels"),
        ({"splits": "given"}, "no folds of its own"),
        ({"splits": 5}, "splitter"),
        ({"splits": check_cv([([0, 1], [1])])}, "trains on"),
        ({"data": {"d": study.Dataset(X, Y, folds=[([0], [120])])}, "splits": None}, "below 120"),
        ({"metrics": ["rocauc"]}, "did you mean 'roc_auc'"),
        ({"alpha": 5}, "alpha"),
        ({"random_state": None}, "random_state"),
        ({"n_jobs": 2, "map": map}, "not both"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(tmp_path, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(**{"methods": {"a": Spy()}, **options}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_given_folds_that_overlap_are_used_with_a_warning():
    leaking = study.Dataset(X, Y, folds=[(np.arange(100), np.arange(80, 120))])
    with pytest.warns(UserWarning, match="tests on rows that it trains on"):
        run(methods={"a": GaussianNB()}, data={"d": leaking}, splits=None)
