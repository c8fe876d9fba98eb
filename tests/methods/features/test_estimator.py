"""The feature selector, from a user's table to the chosen columns."""

import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance import EvolvedFeatureSelector, cli, load_model, toolboxes
from deap_imbalance.methods.features._evaluation import Rows
from deap_imbalance.models import _sized

small = partial(
    EvolvedFeatureSelector, max_features=3, max_evaluations=240, folds=3, random_state=0
)


def noise(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def customers(rows=300):
    """Those on the basic plan who joined late are the ones who leave."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "region": rng.choice(["north", "south", None], rows),
            "fixed": 1,
            "plan": pd.Categorical(rng.choice(["basic", "plus", "gold"], rows)),
            "income": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "joined": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(999, size=rows), "D"),
        }
    )
    return X, np.where((X["plan"] == "basic") & (X["joined"] > "2021-06"), "left", "stayed")


@pytest.mark.slow
@parametrize_with_checks([small(max_features=2, max_evaluations=12, folds=2, population_size=3)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_finds_two_columns_that_matter_only_together():
    X, fresh = noise(300, 7), noise(500, 7, seed=1)
    selector = small(max_evaluations=400).fit(X, X[:, 3] * X[:, 6] > 0.4)
    assert selector.stability_.to_dict() == {"x3": 1, "x6": 1}
    assert selector.score(fresh, fresh[:, 3] * fresh[:, 6] > 0.4) > 0.9
    assert selector.pick(1).transform(X).shape == (300, 1) and selector.size_ == 2


@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier()])
def test_original_columns_come_back_as_they_were(estimator):
    X, y = customers()
    selector = small(estimator, max_features=2).fit(X, y)
    selector = pickle.loads(pickle.dumps(selector))
    pd.testing.assert_frame_equal(selector.transform(X), X[["plan", "joined"]])
    assert selector.front_["features"].iloc[-1] == ["plan", "joined"]
    assert selector.predict(X.assign(income=0.0)).tolist() == selector.predict(X).tolist()


def test_numbers_stay_numbers_in_a_list_with_text():
    rows = [[float(number), "ab"[number % 2]] for number in range(40)]
    selector = small(max_features=1).fit(
        rows, [number % 10 > 7 or number > 24 for number in range(40)]
    )
    assert selector.transform(rows)[3].tolist() == [3.0]


def test_each_of_several_classes_gets_its_column():
    X, y = noise(240, 10), np.repeat([0, 1, 2, 3], [150, 30, 30, 30])
    X[:, :3] += 4 * (y[:, None] == [1, 2, 3])
    selector = small().fit(X, y)
    assert selector.get_support(indices=True).tolist() == [0, 1, 2] and selector.score(X, y) > 0.8


def test_on_noise_only_the_searchs_own_scores_look_good():
    X, y = noise(80, 400), np.arange(80) < 16
    selector = small(max_evaluations=400).fit(X, y).pick(3)
    largest = selector.front_.iloc[-1]
    assert largest["training_roc_auc"] > 0.75 and largest["roc_auc"] < 0.65
    assert selector.stability_.mean() < 0.5
    assert selector.predict_proba(X)[:, 1].max() < 0.5


@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier(1)])
@pytest.mark.parametrize("grouped", [False, True])
def test_no_row_is_scored_by_its_copy_or_its_group(estimator, grouped):
    X, y = np.tile(noise(60, 6), (4, 1)), np.tile(np.arange(60) < 15, 4)
    X += grouped * 0.01 * noise(240, 6, seed=1)
    make = partial(toolboxes.feature_subsets, X, y, estimator=estimator)
    guarded, leaking = make(groups=np.arange(240) % 60 if grouped else None), make(keep_copies=True)
    assert guarded.evaluate(range(6))[0] < 0.1 < 0.25 < leaking.evaluate(range(6))[0]


@pytest.mark.parametrize("variant", [None, "random_search"])
def test_every_evaluation_is_counted_and_goes_through_the_map(variant, monkeypatch):
    merit, scored, mapped = Rows.merit, [], []
    monkeypatch.setattr(Rows, "merit", lambda *given: scored.append(1) or merit(*given))

    def counting(function, batches):
        before, answers = len(scored), list(map(function, batches))
        mapped.append(len(scored) - before)
        return answers

    selector = small(max_evaluations=100, variant=variant)
    selector.fit(noise(60, 30), np.arange(60) < 15, map=counting)
    assert len(scored) == sum(mapped) == selector.evaluations_ == 100


def test_a_class_of_two_rows_and_a_table_of_constants_still_fit():
    y = np.arange(30) < 2
    assert small(GaussianNB(), max_evaluations=12).fit(noise(30, 3), y).size_ >= 1
    assert small().fit(np.ones((30, 3)), y).predict_proba([[1, 1, 1]])[0, 1] < 0.2


@pytest.mark.parametrize(
    "options",
    [
        {"estimator": LinearRegression()},
        {"estimator": 5},
        {"max_features": 0},
        {"folds": 1},
        {"cv": 1},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        small(**options).fit(*customers(60))


@pytest.mark.parametrize("subset", [[], [0, 0], [-1], [5]])
def test_a_genome_that_is_no_subset_is_refused(subset):
    with pytest.raises(ValueError, match="different usable columns"):
        toolboxes.feature_subsets(*customers(60)).evaluate(subset)


def test_the_command_names_the_columns_and_its_run_loads_without_a_search(
    tmp_path, capsys, monkeypatch
):
    X, y = customers()
    X.assign(outcome=y).to_csv(table := tmp_path / "customers.csv", index=False)
    run = tmp_path / "run"
    options = ["--method", "features", "--set", "max_features=2", "--no-plots", "--out", str(run)]
    assert cli.main(["evolve", str(table), *options]) == 0
    assert "  100%  plan\n  100%  joined\n" in capsys.readouterr().out
    monkeypatch.delattr(_sized, "evolve")
    stored, scores = load_model(run), pd.read_csv(run / "scores.csv")
    assert stored.predict(X.iloc[scores["row"]]).tolist() == scores["predicted"].tolist()
    assert stored.evaluations_ == json.loads((run / "metrics.json").read_text())["evaluations"]
