import re

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import RepeatedStratifiedKFold

from deap_imbalance import study
from deap_imbalance.cli import main

NO_REPORT = "\n[report]\nmetrics = []\n"


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "study.toml"
        path.write_text(text, encoding=encoding)
        return path

    return write


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    ill = (np.arange(60) % 4 == 0).astype(int)
    visits = pd.DataFrame({"ill": ill, "x": ill + rng.random(60) * 2, "who": np.arange(60) // 4})
    (tmp_path / "sets" / "keel" / "toy-2_vs_8").mkdir(parents=True)
    visits.to_csv(tmp_path / "sets" / "visits.csv", index=False)
    head = "@relation toy\n@attribute x real\n@attribute y {0, 1}\n@data\n"
    one, two = (
        head + rows[["x", "ill"]].to_csv(index=False, header=False)
        for rows in (visits[:20], visits[20:])
    )
    for name, text in {"1tra": two, "1tst": one, "2tra": one, "2tst": two}.items():
        (tmp_path / "sets" / "keel" / "toy-2_vs_8" / f"toy-2-{name}.dat").write_text(text)
    return tmp_path / "sets"


def test_a_file_gives_what_the_function_gives(write):
    text = 'seed = 3\ndata = ["spect"]\nmethods = ["smote+svm"]\n[splits]\nfolds = 2\nrepeats = 2'
    from_file = study.run_file(write(text, encoding="utf-8-sig"))
    splitter = RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=3)
    direct = study.run(["smote+svm"], ["spect"], splits=splitter, random_state=3)
    pd.testing.assert_frame_equal(
        *(results.table.drop(columns="fit_seconds") for results in (from_file, direct))
    )


def test_a_grid_pairs_every_sampler_with_every_learner(write):
    path = write("""
        data = ["spect"]
        methods = [{ baseline = "svm", C = 10 }]
        splits = { test_share = 0.5, repeats = 1 }
        [grid]
        samplers = ["none", { baseline = "smote", ratio = 0.5 }]
        learners = ["svm", { baseline = "knn", name = "1-NN", n_neighbors = 1 }]
    """)
    settings = study.run_file(path).table.set_index("method")["settings"]
    names = ["svm(C=10)", "svm", "1-NN", "smote(ratio=0.5)+svm", "smote(ratio=0.5)+1-NN"]
    assert settings.index.tolist() == names
    assert ["ratio=0.5" in text for text in settings] == [False, False, False, True, True]
    assert ["(n_neighbors=1" in text for text in settings] == [False, False, True, False, True]


def test_files_take_options_and_fold_folders_keep_their_folds(write, folder, tmp_path):
    path = write("""
        methods = ["knn"]
        data = ["keel/*", { source = "visits.csv", target = "ill", positive = "0", groups = "who" }]
        report = { metrics = [] }
    """)
    table = study.run_file(path, data_folder=folder, out=tmp_path / "out").table
    assert table["data"].tolist() == ["toy-2_vs_8"] * 2 + ["visits"] * 10
    assert (table["status"] == "done").all()
    plan = (tmp_path / "out" / "study.json").read_text()
    assert '"columns": 1, "classes": {"0": 45, "1": 15}, "positive": "0"' in plan


def test_more_repeats_keep_the_earlier_cells(write, tmp_path):
    for kind in "folds", "hold-outs":
        for repeats in 1, 2:
            text = f'data = ["spect"]\nmethods = ["knn"]\n[splits]\nkind = "{kind}"\n'
            path = write(f"{text}repeats = {repeats}{NO_REPORT}")
            table = study.run_file(path, out=tmp_path / kind).table
        assert len((tmp_path / kind / "cells.jsonl").read_text().splitlines()) == len(table)
        assert table["roc_auc"].is_unique


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("metods = []", "metods: unknown key 'metods'; did you mean 'methods'?"),
        ('seed = "1"', "seed: expected a whole number"),
        ("seed = -1", "seed: it must be"),
        ("seed = ", "line 3"),
        ("methods = []", "methods: there are none"),
        ('methods = ["knn", "smoet+svm"]', "methods[1]: unknown sampler 'smoet'; did you mean"),
        ('methods = ["knn", "knn"]', "methods[1]: the name 'knn' is taken"),
        ("methods = [3]", "methods[0]: expected a name or a table"),
        ('methods = [{ baselin = "knn" }]', "methods[0].baselin: unknown key 'baselin'; did you"),
        ('methods = [{ name = "knn" }]', "methods[0]: the key 'baseline' is missing"),
        ('methods = [{ method = "knn" }]', "use it to say which one this is, as in { baseline ="),
        ('methods = [{ baseline = "knn", n_neighbours = 1 }]', "did you mean 'n_neighbors'?"),
        ('methods = [{ baseline = "svm", kernel = "rfb" }]', "methods[0]: The 'kernel' parameter"),
        ('grid = { samplers = ["smot"], learners = ["knn"] }', "grid.samplers[0]: unknown sampler"),
        ('grid = { samplers = ["smote"] }', "grid.learners: a grid needs"),
        ("grid = { learner = [] }", "grid.learner: unknown key 'learner'; did you mean 'learners'"),
        ("data = []", "data: there is none"),
        ('data = ["visit.csv"]', "did you mean 'visits.csv'?"),
        ('data = ["*.arff"]', "data[0]: nothing matches"),
        ('data = [{ source = "visits.csv", taget = "ill" }]', "data[0].taget: unknown key"),
        ('data = [{ source = "visits.csv", target = "il" }]', "data[0]: "),
        ('data = [{ source = "visits.csv", groups = "ills" }]', "no column is named 'ills'"),
        (
            'data = [{ source = "spect", positive = "norml" }]',
            "'abnormal', 'normal'",
        ),
        ('data = [{ source = "spect", target = "x" }]', "`target=` is for files"),
        ('splits = { kind = "holdout" }', "splits.kind: unknown kind 'holdout'; did you mean"),
        ("splits = { kind = [] }", "splits.kind: "),
        ("splits = { folds = 1 }", "splits.folds: it must be"),
        ("splits = { test_share = 30 }", "splits.test_share: it must"),
        ("splits = { seed = 1 }", "splits.seed: this key belongs at the top"),
        ('splits = { kind = "given" }', "'spect': the splits are to be as given"),
        ('report = { metrics = ["gmean"] }', "report.metrics: unknown metric 'gmean'; did you"),
        ("report = { alpha = 5 }", "report.alpha: "),
    ],
)
def test_a_mistake_is_reported_by_key_before_any_work(write, folder, tmp_path, line, message):
    lines = {"data": 'data = ["spect"]', "methods": 'methods = ["knn"]', line.split()[0]: line}
    with pytest.raises(ValueError, match=re.escape(message)):
        study.run_file(
            write("\n".join(lines.values()) + "\n"), data_folder=folder, out=tmp_path / "o"
        )
    assert not (tmp_path / "o").exists()


def command(*words):
    return main(["study", *map(str, words)])


def test_the_command_writes_the_report_and_says_what_it_found(write, folder, tmp_path, capsys):
    path = write('data = ["keel/*"]\nmethods = ["knn", "svm"]\nreport = { metrics = ["g_mean"] }')
    assert command(path, "--out", tmp_path / "out", "--data-folder", folder) == 0
    shown = capsys.readouterr()
    assert shown.out.startswith("g_mean: ")
    assert "4/4" in shown.err
    assert "| toy-2_vs_8 |" in (tmp_path / "out" / "report.md").read_text()


def test_the_command_fails_after_writing_if_a_cell_failed(write, tmp_path, capsys):
    path = write(
        'data = ["spect"]\nmethods = [{ baseline = "knn", n_neighbors = 999 }]' + NO_REPORT
    )
    assert command(path, "--out", tmp_path / "out", "--quiet") == 1
    assert "10 of 10 cells failed" in capsys.readouterr().err
    assert len(pd.read_csv(tmp_path / "out" / "results.csv")) == 10
