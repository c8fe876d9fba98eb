"""What is made to be shared names nobody, and a stored card is the card."""

import io
import json
import re
import sqlite3
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_imbalance import ScorecardClassifier, load_model
from deap_imbalance.data import TableEncoder, prepare, read_keeping

RUN = Path("run")
rng = np.random.default_rng(0)


def everything_in(path):
    if path.suffix != ".npz":
        return path.read_bytes()
    with np.load(path) as arrays:
        return b"".join(array.tobytes() for array in arrays.values())


@pytest.mark.parametrize(
    "method", ["scorecard", pytest.param("ensemble", marks=pytest.mark.slow), "sampler"]
)
def test_no_file_names_a_patient_and_only_the_private_rows_a_rare_doctor(method, command):
    patient = rng.integers(90, size=300)
    is_ill = patient % 4 == 0
    doctor = np.where(is_ill, [f"Dr {row // 6}x" for row in range(300)], "locum")
    table = {"x": rng.normal(size=300), "email": [f"u{row}@example.org" for row in range(300)]}
    table |= {"who": [f"P{each:03}" for each in patient], "doctor": doctor, "ill": is_ill}
    pd.DataFrame(table).to_csv("data.csv", index=False)
    rare = [name for name, rows in pd.Series(doctor).value_counts().items() if rows < 5]
    small = "--population 4 --generations 1" + ("" if method == "scorecard" else " --no-plots")
    said = command(f"evolve data.csv --method {method} --out run {small}")
    assert re.search("'who' is left out.* subject's id; name it with --groups", said.err)
    assert json.loads((RUN / "metrics.json").read_text())["left_out"] == ["email", "who"]
    for path in RUN.glob("[!.]*"):
        content = everything_in(path)
        if path.suffix not in (".png", ".gif"):
            assert not re.search(rb"""['"]P0\d\d|@example""", content), path
            names_a_doctor = any(name.encode() in content for name in rare)
            assert names_a_doctor == (path.name == "rows.npz"), path
    assert (RUN / "rows.npz").stat().st_mode & 0o077 == 0
    with np.load(RUN / "rows.npz") as rows:
        assert np.isnan(rows["cells"][:, 1:3]).all()


@pytest.mark.parametrize(
    ("name", "values", "is_left_out"),
    [
        ("who", [f"P{n % 150:03}" for n in range(900)], True),
        ("who", [f"{chr(65 + n % 23)}{'x' * (n % 13)}" for n in range(900)], True),
        ("patient", [f"P{n % 20}" for n in range(900)], True),
        ("Customer ID", [n % 20 for n in range(900)], True),
        ("patient", [n % 20 for n in range(900)], True),
        ("Patient Full Name", [f"Mr {'x' * (n % 20)}" for n in range(900)], True),
        ("customers", [n % 20 for n in range(900)], False),
        ("patient", ["in", "out"] * 450, False),
        ("shop", [f"s{n % 150}" for n in range(900)], False),
        ("shop", [f"S{n % 60:02}" for n in range(900)], False),
        ("job", ["teacher"] * 300 + [f"job {n}" for n in range(600)], False),
    ],
)
def test_a_subjects_id_is_told_from_a_category(name, values, is_left_out):
    X = pd.DataFrame({name: values, "x": rng.normal(size=900)})
    with warnings.catch_warnings(record=True, action="always") as caught:
        encoder = TableEncoder().fit(X)
    assert (encoder.categories_[0] == []) == is_left_out
    assert any("subject's id" in str(each.message) for each in caught) == is_left_out
    assert encoder.transform(X).shape[1] == len(encoder.get_feature_names_out())


def test_a_category_needs_five_rows_unless_the_table_is_tiny():
    def categories(counts):
        cells = [value for value, count in counts.items() for _ in range(count)]
        return TableEncoder().fit(pd.DataFrame({"c": cells})).categories_[0]

    assert categories({"a": 100, "b": 5, "c": 4}) == ["a", "b"]
    assert categories({"a": 17, "b": 2, "c": 1}) == ["a", "b"]


def test_neither_a_sparse_column_nor_a_few_test_rows_name_anyone():
    X = pd.DataFrame({"referrer": ["Ann", "Bob", *[None] * 98], "town": ["a", "b"] * 50})
    with pytest.warns(UserWarning, match="'referrer' is left out"):
        encoder = TableEncoder().fit(X)
    assert "Ann" not in json.dumps(encoder.to_dict())
    with pytest.warns(UserWarning, match="count as missing; training had"):
        encoder.transform(X[:2].assign(town=["Oslo", "Rome"]))


def test_a_column_that_is_one_value_or_a_gap_counts_in_new_rows_too():
    X = pd.DataFrame({"noted": [1, np.nan] * 20, "x": rng.normal(size=40)})
    training = prepare(X, [0, 0, 1, 1] * 10, enrich=True)
    assert training.schema.encoder.transform(X) == pytest.approx(training.X)


def test_a_stored_card_its_text_and_its_sql_know_the_missing_codes(command):
    use = rng.integers(100, size=400).astype(object)
    use[:40], use[40:60] = -9, "unknown"
    is_rare = [each in (-9, "unknown") or each > 85 for each in use]
    table = pd.DataFrame({"use": use, "noise": rng.normal(size=400), "label": is_rare})
    table.to_csv("data.csv", index=False)
    options = "--missing -9 --missing unknown --evaluations 600 --no-plots --set max_size=2"
    assert (
        "-9 or unknown is missing"
        in command(f"evolve data.csv --method scorecard --out run {options}").out
    )
    table[["use"]].to_csv("new.csv", index=False)
    expected = command("predict run data.csv").out
    assert (pd.read_csv(io.StringIO(expected))["predicted"] == table["label"]).mean() > 0.98
    for stored in "run", "run/model.npz", "run/scorecard.json":
        assert command(f"predict {stored} new.csv").out == expected
    card = ScorecardClassifier.from_dict(json.loads((RUN / "scorecard.json").read_text()))
    assert f"{card.to_text()}\n" == (RUN / "scorecard.txt").read_text()
    totals = load_model(RUN).totals(table).tolist()
    assert card.totals(table).tolist() == totals
    for kind in "TEXT", "NUMERIC", "":
        with sqlite3.connect(":memory:") as database:
            database.execute(f"CREATE TABLE t (use {kind})")
            database.executemany("INSERT INTO t VALUES (?)", zip(use))
            assert [row[0] for row in database.execute(f"SELECT {card.to_sql()} FROM t")] == totals


@pytest.mark.parametrize(
    "aim",
    [
        {"cost_ratio": np.int64(4)},
        {"threshold": np.float32(0.25)},
        {"threshold": {"recall": np.float32(0.5)}},
    ],
)
def test_a_card_is_json_whatever_its_numbers_are(aim):
    X = rng.normal(size=(100, 2))
    model = ScorecardClassifier(2, max_evaluations=60, **aim).fit(X, X[:, 0] + X[:, 1] > 1)
    stored = ScorecardClassifier.from_dict(json.loads(json.dumps(model.to_dict())))
    assert (stored.predict(X) == model.predict(X)).all()


def test_a_card_of_many_classes_does_not_grow_with_the_rows():
    X = rng.normal(size=(1200, 8))
    model = ScorecardClassifier(8, max_evaluations=200, random_state=0).fit(X, X.argmax(axis=1))
    assert len(json.dumps(model.to_dict())) < 3000 * len(model.front_)


def test_a_runs_model_has_what_a_fit_has_and_a_refused_one_still_predicts(evolve, command):
    summary = evolve("--method sampler --generations 0")
    model = load_model(RUN)
    assert "cv_results_" not in vars(model) and len(model.history_) == 1
    assert model.member_indices_ == summary["candidates"]
    assert len(model.cv_results_["params"]) == summary["evaluations"]
    assert not hasattr(load_model(RUN / "model.npz"), "cv_results_")

    assert "KNeighborsClassifier" in evolve("--set learner=knn --overwrite")["model"]["reason"]
    assert not (RUN / "model.npz").exists()
    assert command("predict run data.csv").out.count("\n") == 121


@pytest.mark.filterwarnings("ignore:.*hold no value")
@pytest.mark.parametrize("columns", [["ward"], ["dose"], ["ward", "dose"], ["ward", "state"]])
@pytest.mark.parametrize("rows", [[0], [0, 1, 2, 3]])
def test_a_file_of_some_columns_gives_a_row_for_each_of_its_own(columns, rows, table):
    used = [name for name in columns if name != "state"]
    X = table[["dose", "age", "smokes", "ward"] if len(rows) == 1 or columns[1:] else columns]
    new = table[columns].copy()
    new.iloc[[1, 3]] = np.nan
    new.iloc[rows].to_csv("new.csv", index=False)
    found, _ = read_keeping(Path("new.csv"), X, [], X.columns.get_indexer(used))
    assert found.astype(object).fillna(0).equals(new.iloc[rows][used].astype(object).fillna(0))
