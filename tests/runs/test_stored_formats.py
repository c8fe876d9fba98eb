"""Folders that earlier releases wrote."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from deap_imbalance.cli import main
from deap_imbalance.runs import read_history

RUNS = sorted(path.parent for path in Path(__file__).parent.glob("format-*/*/run.json"))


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
