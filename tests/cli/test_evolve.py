import io
import json
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import deap_imbalance
from deap_imbalance import MOGASampClassifier, data
from deap_imbalance.cli import _backend
from deap_imbalance.parallel import ScoopPool
from deap_imbalance.register import METHODS
from deap_imbalance.runs import read_history

RUN = Path("run")
OF_EVOLUTION = {"front.png", "fronts.png", "front-grid.png", "objectives.png", "fronts.gif"}
OF_EVOLUTION |= {"hypervolume.png", "report.html"}
OF_THE_TEST = {"roc-curve.png", "precision-recall-curve.png", "confusion-matrix.png"}
OF_THE_TEST |= {"held-out-front.png"}
TABLES = {"history.csv", "front.csv", "scores.csv", "scores.npz", "metrics.json"}


def names(folder):
    return {path.name for path in Path(folder).glob("[!.]*")}


def parameters():
    return json.loads((RUN / "run.json").read_text())["parameters"]


def write_folds(table, folder):
    head = "@relation toy\n@attribute dose real\n@attribute state {ill, well}\n@data\n"
    Path(folder).mkdir()
    for fold in 1, 2, 3:
        is_test = table.index % 3 == fold - 1
        for part, rows in ("tra", table[~is_test]), ("tst", table[is_test]):
            text = rows[["dose", "state"]].to_csv(index=False, header=False)
            Path(folder, f"toy-3-{fold}{part}.dat").write_text(head + text)


@pytest.mark.slow
def test_with_no_arguments_it_runs_reports_and_draws(command):
    said = command("evolve --generations 2")
    folder = Path("results", "yeast-me3-mogasamp")
    stored = {"run.json", "rows.npz", "checkpoint.npz", "model.npz"}
    assert names(folder) == stored | TABLES | OF_EVOLUTION | OF_THE_TEST
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in folder.glob("*.png"))
    accuracy = json.loads((folder / "metrics.json").read_text())["test"]["balanced_accuracy"]
    assert accuracy > 0.8
    assert f"balanced accuracy  {accuracy:.3f}" in said.out
    assert str(folder) in said.out
    assert "generation 0/2" in said.err
    assert "generation 2/2" in said.err


def test_the_default_folder_is_always_a_new_one(command, table):
    for _ in range(2):
        command("evolve data.csv --no-plots")
    assert names("results") == {"data-mogasamp", "data-mogasamp-2"}


def test_the_result_is_that_of_the_estimator_in_python(evolve):
    summary = evolve("--seed 5 --test-share 0.4 --crossover-rate 0.7 --mutation-rate 0.3")
    X, y = data.read("data.csv")
    train, test = data.split(y, 0.4, random_state=5)
    model = MOGASampClassifier(
        population_size=6, generations=3, crossover_rate=0.7, mutation_rate=0.3, random_state=5
    ).fit(X.iloc[train], y.iloc[train])
    shares, predicted = model.predict_proba(X.iloc[test]), model.predict(X.iloc[test])

    exact = dict.fromkeys(["score_ill", "score_well", "balanced_accuracy", "pfc"], float)
    scores, history, front = (
        pd.read_csv(RUN / f"{name}.csv", converters=exact)
        for name in ("scores", "history", "front")
    )
    assert scores.to_dict("list") == {
        "row": test.tolist(),
        "true": y.iloc[test].tolist(),
        "predicted": predicted.tolist(),
        "score_ill": shares[:, 0].tolist(),
        "score_well": shares[:, 1].tolist(),
    }
    assert history.to_dict() == model.history_.to_frame().to_dict()
    assert front.set_index("individual").to_dict() == model.front_.to_dict()
    assert summary["test"]["roc_auc"] == roc_auc_score(y.iloc[test] == "ill", shares[:, 0])
    assert summary["test"]["balanced_accuracy"] == balanced_accuracy_score(y.iloc[test], predicted)
    assert summary == json.loads((RUN / "metrics.json").read_text())


@pytest.mark.slow
def test_json_depends_on_the_seed_and_not_on_the_process_or_folder(command, start, table):
    line = "evolve data.csv --json --no-plots"
    process = start(f"{line} --out there")
    assert command(f"{line} --out here --seed 0").out == (out := process.communicate()[0])
    other = json.loads(command(f"{line} --seed 1").out)
    assert other["test"] != json.loads(out)["test"]


@pytest.fixture(scope="module")
def scoop_pool():
    with ScoopPool(1) as pool:
        yield pool


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_every_method_evolves_resumes_predicts_and_plots(
    evolve, command, method, scoop_pool, monkeypatch
):
    # The methods share a worker, since each new one spends seconds on imports.
    monkeypatch.setattr(_backend, "ScoopPool", lambda *_, **__: nullcontext(scoop_pool))
    unbroken = evolve(f"--method {method} --population 4 --generations 2 --out unbroken")
    evolve(f"--method {method} --population 4 --generations 1")
    resumed = command("resume run --generations 2 --scoop 1 --json --no-plots")
    assert json.loads(resumed.out) == unbroken
    assert read_history("run") == read_history("unbroken")

    said = command("predict run data.csv")
    scores = pd.read_csv("unbroken/scores.csv", index_col="row").drop(columns="true")
    predicted = pd.read_csv(io.StringIO(said.out)).loc[scores.index]
    pd.testing.assert_frame_equal(predicted, scores, check_names=False)
    assert "no longer" not in said.err

    own = {"sizes.png"} if method in ("scorecard", "features") else set()
    assert set(command("plot run").out.split()) == {
        str(RUN / n) for n in OF_EVOLUTION | OF_THE_TEST | own
    }
    assert names(RUN) >= OF_EVOLUTION | OF_THE_TEST


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_the_defaults_are_the_methods_own_and_are_stored(command, table, method):
    command(f"evolve data.csv --out run --method {method} --generations 0 --no-plots")
    own = METHODS[method].build().get_params()
    for name in "population_size", "crossover_rate", "mutation_rate":
        assert parameters()[name] == own[name]


def test_set_reaches_the_estimator(evolve):
    evolve("--set C=1e1 --set gamma=.5 --set target=None --set objectives=roc_auc,pfc")
    model = deap_imbalance.load_model("run")
    assert (model.C, model.gamma, model.target) == (10, 0.5, None)
    assert model.history_.objectives == ("roc_auc", "pfc")


def test_set_reads_a_switch_however_it_is_spelt(evolve):
    evolve("--method ddae --generations 0 --set tune_weights=No")
    assert parameters()["tune_weights"] is False


@pytest.mark.parametrize("option", ["--time-budget 0", "--set time_budget=1e-9"])
def test_the_report_says_when_time_ran_out(command, option):
    printed = command(f"evolve spect --method ensemble --no-plots {option}").out
    assert "Generation 0 of 5 (the time budget was spent)" in printed


def test_a_time_budget_finishes_early_and_resume_does_the_rest(evolve, command):
    assert evolve("--time-budget 0")["generation"] == 0
    command("predict run data.csv")
    assert json.loads(command("resume run --json --no-plots").out) == evolve("--out unbroken")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("germn", "did you mean 'german'?"),
        ("absent.csv", "absent.csv: no such file"),
        ("spect --target F1", "--target is for files"),
        ("data.csv --target stat", "'stat'"),
        ("data.csv --target dose", "measurements and not classes"),
        ("data.csv --positive sick", "'ill', 'well'"),
        ("data.csv --groups wart", "no column is named 'wart'"),
        ("spect --groups subject", "--groups column"),
        ("data.csv --groups age", "missing value"),
        ("data.csv --fold 1", "KEEL"),
        ("data.csv --test absent.csv", "absent.csv: No such file"),
        ("data.csv --encoding utf-99", "utf-99"),
        ("data.csv --hostfile hosts", "--scoop"),
        ("data.csv --scoop 2 --hostfile hosts", "hosts"),
        ("data.csv --set C", "NAME=VALUE"),
        ("data.csv --set gama=1", "did you mean 'gamma'?"),
        ("data.csv --set n_jobs=2", "--jobs"),
        ("data.csv --set population_size=2", "--population"),
        ("data.csv --set C=-1", "C must be"),
        ("data.csv --set learner=tree", "learner"),
        ("data.csv --set objectives=7", "objectives"),
        ("data.csv --set target=high", "takes a number"),
        ("data.csv --method sampler --set refit=vot", "did you mean 'vote'?"),
        ("data.csv --method ddae --target ward", "binary"),
    ],
)
def test_a_failed_start_is_one_line_and_changes_nothing(evolve, refused, contents, options, cause):
    assert cause in refused(f"evolve {options} --out run --quiet")
    assert not RUN.exists()
    evolve()
    before = contents(RUN)
    refused(f"evolve {options} --out run --overwrite --quiet")
    assert contents(RUN) == before


@pytest.mark.parametrize(("ill", "cause"), [(0, "only one class"), (1, "only one row")])
def test_too_few_rare_rows(refused, table, ill, cause):
    table.assign(state=np.where(table.index < ill, "ill", "well")).to_csv("few.csv", index=False)
    assert cause in refused("evolve few.csv")


@pytest.mark.parametrize("ill", [2, 3, 5])
def test_a_rare_class_of_a_few_rows_works(evolve, command, table, ill):
    table.assign(state=np.where(table.index < ill, "ill", "well")).to_csv("few.csv", index=False)
    said = command("evolve few.csv --out run --generations 1 --no-plots")
    assert ("the test rows hold no 'ill'" in said.err) == (ill == 2)
    assert ("undefined" in said.out) == (ill == 2)


def test_an_earlier_run_is_replaced_only_when_asked(evolve, refused, contents):
    evolve()
    (RUN / "notes.txt").write_text("mine")
    (RUN / "front.png").write_text("of the earlier run")
    before = contents(RUN)
    assert "--overwrite" in refused("evolve data.csv --out run")
    assert contents(RUN) == before
    assert evolve("--overwrite --seed 1") == evolve("--out other --seed 1")
    assert names(RUN) == names("other") | {"notes.txt"}
    assert [path.name for path in RUN.glob(".*") if path.name != ".lock"] == []


def test_a_users_file_with_one_of_our_names_is_never_replaced(refused, table):
    Path("data.csv").rename("scores.csv")
    assert "scores.csv" in refused("evolve scores.csv --out . --overwrite")
    assert "not a folder" in refused("evolve scores.csv --out scores.csv")
    assert names(".") == {"scores.csv"}


def test_target_and_positive(evolve, table):
    table.assign(state=table["state"].map({"ill": 1, "well": -1})).iloc[:, ::-1].to_csv(
        "first.csv", index=False
    )
    summary = evolve("--target state --positive -1", data="first.csv")
    (found, missed), _ = summary["test"]["confusion_matrix"]
    assert (summary["classes"], summary["positive"]) == ([-1, 1], -1)
    assert summary["test"]["recall"] == found / (found + missed)
    assert deap_imbalance.load_model("run").positive == -1


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_result(evolve, table):
    table.to_csv("saved.csv", index=False, sep=";", decimal=",", encoding="utf-16", na_rep="-999")
    saved = evolve("--encoding utf-16 --missing -999 --out saved", data="saved.csv")
    assert saved["test"] == evolve()["test"]


def test_a_test_file(evolve, table):
    table[:80].to_csv("train.csv", index=False)
    table[80:].assign(ward="new").iloc[:, ::-1].to_csv("test.csv", index=False)
    assert evolve("--test test.csv", data="train.csv")["training_rows"] == [20, 60]
    assert pd.read_csv(RUN / "scores.csv")["true"].tolist() == table["state"][80:].tolist()


def test_a_keel_folder_gives_its_own_splits(evolve, command, refused, table):
    write_folds(table, "toy")
    by_files = evolve("--test toy/toy-3-2tst.dat --out files", data="toy/toy-3-2tra.dat")
    assert evolve("--fold 2", data="toy")["test"] == by_files["test"]
    assert evolve("--out first", data="toy")["split"] == "fold 1 of 3"
    assert "has 3 folds" in refused("evolve toy --fold 4")
    assert len(command("predict run toy").out.splitlines()) == 1 + len(table)


def test_groups_stay_whole_and_are_no_feature(evolve, command, table):
    subjects = table.index // 6
    table.assign(subject=subjects).to_csv("visits.csv", index=False)
    evolve("--target state --groups subject", data="visits.csv")
    tested = table.index.isin(pd.read_csv(RUN / "scores.csv")["row"])
    assert set(subjects[tested]).isdisjoint(subjects[~tested])
    assert "subject" not in deap_imbalance.load_model("run").feature_names_in_
    command("predict run data.csv")

    line = "evolve visits.csv --target state --groups subject --no-plots --test"
    assert "20 group(s) of 'subject' are in both" in command(line, "visits.csv").err
    assert "group(s)" not in command(line, "data.csv").err


@pytest.mark.slow
def test_training_on_every_row(evolve, command):
    summary = evolve("--test-share 0")
    assert (summary["training_rows"], summary["test"]) == ([30, 90], None)
    assert len(command("predict run data.csv").out.splitlines()) == 121
    assert "Scores" not in command("resume run").out
    assert names(RUN) & (OF_EVOLUTION | OF_THE_TEST) == OF_EVOLUTION


@pytest.mark.slow
def test_three_classes_whose_names_look_like_code_stay_text(command, table):
    labels = {"north": "=1+1", "south": r"$\oops{$", "east": "5$ or 6$ é"}
    table.assign(ward=table["ward"].map(labels)).to_csv("odd.csv", index=False)
    said = command("evolve odd.csv --target ward --out run --population 4 --generations 1")
    assert all(label in said.out for label in labels.values())
    assert "means over the classes" in said.out
    assert names(RUN) >= OF_THE_TEST
    for text in (RUN / "scores.csv").read_text("utf-8"), command("predict run odd.csv").out:
        cells = set(text.replace("\n", ",").split(","))
        assert "'=1+1" in cells
        assert not any(cell.startswith("=") for cell in cells)
