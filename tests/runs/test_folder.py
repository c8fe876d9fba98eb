import json
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_imbalance.cli import main
from deap_imbalance.runs._folder import RunFolder, Settings
from deap_imbalance.runs._rows import Rows

SETTINGS = Settings("mogasamp", {}, "data.csv", "30% held out", "b", {})
POSIX = pytest.mark.skipif(os.name != "posix", reason="removes a folder while it is locked")


def tables(labels=("b", "=a", "b")):
    train = pd.DataFrame(
        {
            "float": [0.1 + 0.2, np.nan, 5e-324],
            "flag": [True, False, True],
            "maybe": pd.array([True, None, False], dtype="boolean"),
            "=é $x$": pd.Categorical(["NA", None, "007"]),
        }
    )
    test = train.iloc[[2, 1]].assign(**{"=é $x$": pd.Categorical(["new\nline", "NA"])})
    return (train, pd.Series(labels)), (test, pd.Series(labels).iloc[[2, 1]])


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.fixture
def rows():
    return Rows.of(*tables(), None)


@pytest.fixture
def finished(tmp_path, capsys):
    main(["evolve", "spect", "--out", str(tmp_path), "--generations", "1", "--no-plots"])
    capsys.readouterr()
    return RunFolder(tmp_path)


@pytest.mark.parametrize("labels", [("b", "=a", "b"), (2**62 + 1, -1, -1), ("1", "01", "1.0")])
def test_rows_come_back_exactly(tmp_path, labels):
    train, test = tables(labels)
    Rows.of(train, test, pd.Series(["x", "y", "x"])).save(tmp_path / "rows.npz")
    rows = RunFolder(tmp_path).rows()
    for (X, y), part in (train, rows.train), (test, rows.test):
        assert cells(rows.table(part)) == cells(X)
        assert rows.named(rows.labels[part]).tolist() == y.tolist()
    assert [dtype.kind for dtype in rows.table(rows.train).dtypes] == list("fbbO")
    assert (rows.groups.tolist(), rows.test_rows.tolist()) == ([0, 1, 0], [2, 1])


@pytest.mark.slow
def test_every_file_is_plain_data_and_is_documented(finished):
    main(["plot", str(finished.path)])
    page = (Path(__file__).parents[2] / "docs" / "run-folder.md").read_text("utf-8")
    documented = set(re.findall(r"`([^`]+)`", page))
    for path in finished.path.glob("[!.]*"):
        names = {path.name}
        if path.suffix == ".npz" and path.name != "model.npz":  # That has its own page.
            with np.load(path, allow_pickle=False) as stored:
                assert all(array.dtype.kind in "biuf" for array in stored.values())
                names |= set(stored)
                for text in {"state", "layout"} & set(stored):
                    names |= set(json.loads(stored[text].tobytes()))
        elif path.suffix == ".json":
            names |= set(json.loads(path.read_bytes()))
        assert names <= documented
        assert finished.owns(path)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["run.json", "rows.npz", "metrics.json", "scores.npz"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_cut_short_is_named(finished, name, kept):
    content = (finished.path / name).read_bytes()
    (finished.path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        finished.settings(), finished.rows(), finished.results()


@pytest.mark.parametrize("name", ["rows.npz", "scores.npz"])
def test_a_pickle_is_never_opened(finished, name):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(finished.path / "opened"),)

    with np.load(finished.path / name) as stored:
        pickled = dict.fromkeys(stored, np.array([Marker()]))
    np.savez(finished.path / name, **pickled)
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        finished.rows(), finished.results()
    assert not (finished.path / "opened").exists()


@POSIX
def test_a_start_that_fails_leaves_nothing(tmp_path, rows):
    folder = RunFolder(tmp_path / "run")
    with pytest.raises(ValueError, match="late"), folder.starting(SETTINGS, rows, overwrite=False):
        raise ValueError("found late")
    assert list(tmp_path.iterdir()) == []


def test_a_start_that_fails_puts_the_earlier_run_back(finished, rows):
    before = finished.settings()
    with pytest.raises(MemoryError), finished.starting(SETTINGS, rows, overwrite=True):
        assert (finished.settings(), finished.results()) == (SETTINGS, None)
        raise MemoryError
    assert finished.settings() == before
    assert finished.results()[0]["data"] == "spect"


def test_a_start_that_is_interrupted_can_be_continued(tmp_path, rows):
    folder = RunFolder(tmp_path / "run")
    with pytest.raises(KeyboardInterrupt), folder.starting(SETTINGS, rows, overwrite=False):
        raise KeyboardInterrupt
    with folder.continuing() as settings:
        assert (settings, folder.generation()) == (SETTINGS, None)


def test_a_start_killed_between_its_two_files_blocks_nothing(tmp_path, rows):
    rows.save(tmp_path / "rows.npz")
    with pytest.raises(FileExistsError):
        RunFolder(tmp_path).check_free(overwrite=False)
    (tmp_path / ".lock").touch()
    with RunFolder(tmp_path).starting(SETTINGS, rows, overwrite=False):
        assert RunFolder(tmp_path).settings() == SETTINGS


def test_changed_libraries_are_named():
    assert SETTINGS.changed_versions() == ""
    older = replace(SETTINGS, versions=SETTINGS.versions | {"numpy": "1.0", "python": "3.0"})
    assert older.changed_versions() == f"numpy 1.0 (now {np.__version__})"
