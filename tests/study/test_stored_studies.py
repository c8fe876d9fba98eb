"""Study folders that earlier releases wrote. Never write them again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import sklearn

from deap_imbalance import study
from deap_imbalance.cli import main

FORMAT_2 = Path(__file__).with_name("format-2")
AS_STORED = pytest.mark.skipif(
    sklearn.__version__.startswith("1.7."), reason="it shuffles groups into other folds"
)
STUDIES = ["methods", "variants-mogasamp", "variants-ensemble", "variants-scorecard"]


def test_a_study_of_format_1_opens_and_keeps_its_cells(tmp_path):
    stored = Path(__file__).with_name("format-1")
    folder = shutil.copytree(stored, tmp_path / "study")
    written, columns = pd.read_csv(stored / "results.csv"), ["seed", "roc_auc", "fit_seconds"]
    pd.testing.assert_frame_equal(study.load(folder).table[columns], written[columns])
    ends = study.load(folder).intervals("roc_auc")
    # The table repeats rows, so today's splits would be others, and every cell would run again.
    for _ in range(2):
        again = study.run(["knn", "smote+knn"], ["yeast-me1"], out=folder, metrics=[])
        pd.testing.assert_frame_equal(again.table[columns], written[columns])
    pd.testing.assert_frame_equal(again.intervals("roc_auc").dropna(), ends, atol=1e-4)


def assert_is_the_stored_table(table, name):
    written = pd.read_csv(FORMAT_2 / name / "results.csv", keep_default_na=False)
    table = table[written.columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(table, written, check_dtype=False, rtol=1e-9)


def run_again(name, file, tmp_path):
    """Run a file into a copy of a stored study, and return its table and the cells that ran."""
    folder = shutil.copytree(FORMAT_2 / name, tmp_path / "study")
    stored = (folder / "cells.jsonl").read_bytes()
    assert main(["study", str(file), "--out", str(folder), "--data-folder", str(FORMAT_2)]) == 0
    log = (folder / "cells.jsonl").read_bytes()
    assert log.startswith(stored)
    return study.load(folder).table, list(map(json.loads, log[len(stored) :].splitlines()))


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_of_format_2_opens_with_the_tables_of_the_release(name):
    results, tables = study.load(FORMAT_2 / name), FORMAT_2 / name / "tables"
    assert set(results.table["status"]) == {"done"}
    assert_is_the_stored_table(results.table, name)
    for metric in ["roc_auc"] if name == "methods" else ["hypervolume", "held_out_hypervolume"]:
        means = pd.read_csv(tables / f"{metric}-means.csv", index_col=["data", "method"])
        assert results.means(metric).stack().to_dict() == pytest.approx(means["mean"].to_dict())
        ends = results.intervals(metric).loc[means.index]
        pd.testing.assert_frame_equal(ends, means[["low", "high"]])
        ranks = pd.read_csv(tables / f"{metric}-ranks.csv", index_col="method")["mean_rank"]
        assert results.compare(metric).ranks.to_dict() == ranks.to_dict()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["variants-ensemble", "variants-scorecard"])
@pytest.mark.thorough
def test_cells_that_lacked_their_toolboxs_defaults_run_again_and_say_so(name, tmp_path, capsys):
    _, ran = run_again(name, FORMAT_2 / f"{name}.toml", tmp_path)
    assert len(ran) == 4
    assert "'spea2' runs again in 2 cell(s), because its settings" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("name", [pytest.param("methods", marks=AS_STORED), "variants-mogasamp"])
def test_a_study_of_format_2_runs_no_cell_again(name, tmp_path):
    table, ran = run_again(name, FORMAT_2 / f"{name}.toml", tmp_path)
    assert ran == []
    assert_is_the_stored_table(table, name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "key", "rival", "cells"),
    [
        pytest.param("methods", "methods", "svm", 4, marks=AS_STORED),
        ("variants-mogasamp", "variants", "nsga3", 2),
    ],
)
@pytest.mark.thorough
def test_a_rival_added_to_a_study_of_format_2_runs_alone(name, key, rival, cells, tmp_path):
    file, text = tmp_path / "study.toml", (FORMAT_2 / f"{name}.toml").read_text()
    file.write_text(text.replace(f"{key} = [", f'{key} = ["{rival}",'))
    table, ran = run_again(name, file, tmp_path)
    assert [cell["method"] for cell in ran] == [rival] * cells
    assert_is_the_stored_table(table[table["method"] != rival], name)


def test_a_column_that_must_grow_is_run_again_whole_and_says_so(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "study")
    stored = (folder / "cells.jsonl").read_bytes()
    with pytest.warns(UserWarning, match="'knn' runs again in 10 cell.*another version"):
        study.run(["knn"], ["yeast-me1", "spect"], out=folder, metrics=[])
    ran = (folder / "cells.jsonl").read_bytes().removeprefix(stored).splitlines()
    assert sorted(json.loads(line)["data"] for line in ran) == ["spect"] * 10 + ["yeast-me1"] * 10
