"""Folders that earlier releases wrote."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from deap_imbalance import load_model
from deap_imbalance.cli import main
from deap_imbalance.runs import read_history

RUNS = sorted(path.parent for path in Path(__file__).parent.glob("format-*/*/run.json"))
KINDS = Path(__file__).with_name("format-2-kinds")
KIND_RUNS = [
    "three-classes/mogasamp",
    "three-classes/ensemble",
    "three-classes/scorecard",
    "groups/ddae",
    "groups/sampler",
    "cv/mogasamp",
    "cv/features",
    "mixed-columns/ensemble",
    "mixed-columns/scorecard",
    "mixed-columns/features",
]


def test_the_stored_runs_are_there():
    assert ("format-1", "mogasamp") in [run.parts[-2:] for run in RUNS]


@pytest.mark.slow
@pytest.mark.parametrize("stored", RUNS, ids=lambda run: "/".join(run.parts[-2:]))
def test_a_stored_run_opens_predicts_and_resumes(stored, tmp_path, capsys):
    run = shutil.copytree(stored, tmp_path / "run")
    history = read_history(run)
    written = pd.read_csv(stored / "history.csv")
    pd.testing.assert_frame_equal(history.to_frame(), written, check_dtype=False)

    assert main(["predict", str(run), str(stored.parent / "data.csv")]) == 0
    out, err = capsys.readouterr()
    assert "no longer" not in err
    scores = pd.read_csv(stored / "scores.csv", index_col="row").drop(columns="true")
    predicted = pd.read_csv(io.StringIO(out)).loc[scores.index]
    pd.testing.assert_frame_equal(predicted, scores, check_names=False, atol=1e-4)

    assert main(["resume", str(run), "--generations", "3", "--json", "--no-plots"]) == 0
    assert json.loads(capsys.readouterr().out)["generation"] == 3
    assert read_history(run)[: len(history)] == list(history)


def assert_predicts(run, name, stage, capsys):
    """Require of `predict` what the release wrote for the same new rows."""
    assert main(["predict", str(run), str((KINDS / name).with_name("new.csv"))]) == 0
    out, err = capsys.readouterr()
    assert "no longer" not in err
    expected = pd.read_csv(KINDS / f"{name}-{stage}.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), expected, atol=1e-6)


@pytest.mark.parametrize("name", KIND_RUNS)
def test_each_kind_of_run_predicts_new_rows_as_the_release_did(name, capsys):
    assert_predicts(KINDS / name, name, "predicted", capsys)


@pytest.mark.filterwarnings("ignore:column 'ward'")
@pytest.mark.parametrize("name", KIND_RUNS)
def test_each_kind_of_run_loads_as_the_model_of_the_release(name):
    model, expected = load_model(KINDS / name), pd.read_csv(KINDS / f"{name}-predicted.csv")
    rows = pd.read_csv((KINDS / name).with_name("new.csv"))[model.feature_names_in_]
    assert model.predict(rows).tolist() == expected["predicted"].tolist()
    # A search over SVMs has no probabilities, and its scores are checked through the command.
    if name != "groups/sampler":
        scores = expected[[f"score_{label}" for label in model.classes_]].to_numpy()
        assert model.predict_proba(rows) == pytest.approx(scores, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("name", KIND_RUNS)
@pytest.mark.thorough
def test_each_kind_of_run_resumes_as_the_release_did(name, tmp_path, capsys):
    run = shutil.copytree(KINDS / name, tmp_path / "run")
    history = read_history(run)
    written = pd.read_csv(run / "history.csv")
    pd.testing.assert_frame_equal(history.to_frame(), written, check_dtype=False)

    assert main(["resume", str(run), "--generations", "3", "--json", "--no-plots"]) == 0
    assert json.loads(capsys.readouterr().out)["generation"] == 3
    assert read_history(run)[: len(history)] == list(history)
    assert_predicts(run, name, "resumed", capsys)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["three-classes/scorecard", "cv/features"])
@pytest.mark.thorough
def test_a_kind_of_run_gets_its_figures_and_page(name, tmp_path, capsys):
    run = shutil.copytree(KINDS / name, tmp_path / "run")
    assert main(["plot", str(run)]) == 0
    assert {"front.png", "confusion-matrix.png"} <= {path.name for path in run.rglob("*.png")}
    page = (run / "report.html").read_text(encoding="utf-8")
    assert "95% interval" in page
    assert "no longer" not in page + capsys.readouterr().err


RARE = Path(__file__).with_name("format-2-rare-values")


@pytest.mark.parametrize("name", ["sampler", "scorecard", "ensemble"])
def test_an_old_run_that_names_rare_values_keeps_its_model_and_gets_no_file(name, tmp_path, capsys):
    run = shutil.copytree(RARE / name, tmp_path / "run")
    assert main(["resume", str(run), "--no-plots"]) == 0
    out, err = capsys.readouterr()
    assert "an earlier release began this run" in err and "may name people" in out
    scores = [pd.read_csv(folder / "scores.csv") for folder in (run, RARE / name)]
    pd.testing.assert_frame_equal(*scores, atol=1e-4)
    assert not (run / "model.npz").exists()
    assert (run / "rows.npz").stat().st_mode & 0o077 == 0


def test_resuming_gives_an_old_run_a_model_file_but_never_replaces_the_users(tmp_path, capsys):
    run = shutil.copytree(RARE.with_name("format-2") / "mogasamp", tmp_path / "run")
    (run / "model.npz").write_text("mine")
    assert main(["resume", str(run), "--no-plots"]) == 1
    assert "would replace your" in capsys.readouterr().err
    (run / "model.npz").unlink()
    assert [main(["resume", str(run), "--no-plots"]) for _ in range(2)] == [0, 0]
    assert load_model(run / "model.npz").classes_.tolist() == ["ill", "well"]
