import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from deap_imbalance import MOGASampClassifier, data


def test_every_printed_score_has_its_interval(command, table):
    said = command("evolve data.csv --out run --generations 1 --no-plots").out
    summary = json.loads(Path("run/metrics.json").read_text())
    assert {*summary["intervals"], "confusion_matrix"} == set(summary["test"])
    for name, (low, high) in summary["intervals"].items():
        assert f"{summary['test'][name]:.3f}  ({low:.3f} to {high:.3f})" in said


@pytest.mark.parametrize("is_noise", [True, False])
def test_a_model_of_noise_is_called_no_better_than_chance(command, is_noise):
    rng, y = np.random.default_rng(0), np.arange(300) % 4 == 0
    pd.DataFrame({"x": rng.normal(0 * y if is_noise else 2 * y), "y": y}).to_csv(
        "x.csv", index=False
    )
    said = command("evolve x.csv --out run --generations 1 --no-plots").out
    assert ("no better than chance" in said) is is_noise
    assert json.loads(Path("run/metrics.json").read_text())["better_than_chance"] is not is_noise


def test_cv_scores_each_row_by_a_run_without_it_and_keeps_a_model_of_all(evolve, command):
    summary = evolve("--cv 3")
    scores = pd.read_csv("run/scores.csv")
    X, y = data.read("data.csv")
    assert scores["row"].tolist() == list(range(120))
    assert scores.groupby(["fold", "true"]).size().tolist() == [10, 30] * 3
    held = (scores["fold"] == 2).to_numpy()
    model = MOGASampClassifier(population_size=6, generations=3, random_state=0)
    expected = model.fit(X[~held], y[~held]).predict_proba(X[held])[:, 0]
    assert scores["score_ill"][held].to_numpy() == pytest.approx(expected)
    assert summary["folds"][1]["roc_auc"] == pytest.approx(
        roc_auc_score(y[held] == "ill", expected)
    )
    assert summary["test"]["roc_auc"] == pytest.approx(roc_auc_score(y == "ill", scores.score_ill))

    evolve("--test-share 0 --out whole")
    assert command("predict run data.csv") == command("predict whole data.csv")


@pytest.mark.parametrize("stop", ["--generations 1", "--time-budget 0"])
def test_cv_resumes_to_the_same_bytes_and_can_be_overwritten(evolve, command, stop):
    evolve("--cv 2 --out unbroken")
    assert evolve(f"--cv 2 {stop}")["generation"] < 3
    command("resume run --generations 3 --no-plots")
    assert Path("run/metrics.json").read_bytes() == Path("unbroken/metrics.json").read_bytes()
    evolve("--overwrite")
    assert not Path("run/fold-checkpoints").exists()


def test_cv_keeps_groups_and_copies_in_one_fold(evolve, table):
    table.assign(patient=table.index // 3).to_csv("grouped.csv", index=False)
    evolve("--cv 2 --groups patient --target state", data="grouped.csv")
    assert (pd.read_csv("run/scores.csv")["fold"].groupby(table.index // 3).nunique() == 1).all()
    pd.concat([table, table]).to_csv("twice.csv", index=False)
    evolve("--cv 2 --overwrite", data="twice.csv")
    folds = pd.read_csv("run/scores.csv")["fold"].tolist()
    assert folds[:120] == folds[120:]


@pytest.mark.parametrize("start", [0, np.datetime64("2024-02-20")])
def test_time_tests_on_the_latest_rows(evolve, command, table, start):
    day = np.random.default_rng(0).permutation(120) // 10
    table.assign(day=start + day).to_csv("dated.csv", index=False)
    summary = evolve("--time day --target state --test-share 0.27", data="dated.csv")
    assert pd.read_csv("run/scores.csv")["row"].tolist() == np.flatnonzero(day >= 9).tolist()
    assert summary["left_out"] == ["day"]
    assert command("predict run dated.csv") == command("predict run data.csv")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--time ward", "neither dates nor numbers"),
        ("--time age", "missing value"),
        ("--time does", "did you mean 'dose'"),
        ("--time dose --cv 3", "cannot go with"),
        ("--time dose --test-share 0.98", "training needs two"),
        ("--cv 31", "'ill' has 30"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(refused, table, options, cause):
    assert cause in refused(f"evolve data.csv {options}")
