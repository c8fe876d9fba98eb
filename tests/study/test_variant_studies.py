import json
import random
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from deap.base import Toolbox
from scipy.stats import wilcoxon

from deap_imbalance import Individual, data, evolve, study, variants
from deap_imbalance.cli import main
from deap_imbalance.toolboxes import balanced_samples

X, Y = np.random.default_rng(0).random((40, 2)), np.arange(40) % 4 == 0
DATA, BUILT = {"one": (X, Y)}, []


def mate(first, second):
    return first, second


def toy(X, y, groups=None, *, seen=0.5, unseen=0.5, n_objectives=2):
    """A toolbox whose one gene adds a little noise to a known score."""
    BUILT.append((X, groups))
    toolbox = Toolbox()
    toolbox.population = lambda n: [
        Individual([random.random() / 100], n_objectives=n_objectives) for _ in range(n)
    ]
    toolbox.mate, toolbox.mutate = mate, lambda individual: (individual,)
    toolbox.select = lambda pool, k: sorted(pool)[-k:]
    toolbox.evaluate = lambda genes: (seen + genes[0], *[1.0] * (n_objectives - 1))
    if unseen is not None:
        toolbox.held_out = lambda X, y: lambda genes: (unseen + genes[0], 1.0)
    return toolbox


def run(named, data=DATA, **options):
    return study.run_variants(named, data, **{"seeds": 2, "max_evaluations": 5, "mu": 2} | options)


@pytest.fixture
def undrawn(monkeypatch):
    for module in "_report", "_variant_report":
        monkeypatch.setattr(f"deap_imbalance.study.{module}._figures", lambda *_: [])


def test_a_cell_is_a_plain_run_on_its_split_and_its_history_is_stored(tmp_path, undrawn):
    rows = []

    def watched(X, y):
        toolbox = balanced_samples(X, y)
        score = toolbox.held_out
        toolbox.held_out = lambda *test: rows.append([(X, y), test]) or score(*test)
        return toolbox

    run({"a": watched}, ["yeast-me1"], seeds=1, max_evaluations=20, mu=8, out=tmp_path)
    [(train, test)], results = rows, study.load(tmp_path)
    row, [stored] = results.table.iloc[0], results.histories("yeast-me1")["a"]
    options = {"max_evaluations": 20, "held_out": test, "random_state": int(row["seed"])}
    history = evolve(balanced_samples(*train), 8, **options).history
    assert stored == history and row["evaluations"] == 20
    assert row["hypervolume"] == history.hypervolume([0, 0])[-1]
    assert row["held_out_hypervolume"] == history.hypervolume([0, 0], held_out=True)[-1]
    originals = pd.Series(data.originals(*data.load("yeast-me1")))
    assert originals.duplicated().any()
    assert set(originals[train[0].index]).isdisjoint(originals[test[0].index])


def test_variants_share_splits_and_seeds_and_groups_stay_whole():
    groups = np.arange(40) // 4
    BUILT.clear()
    table = run({"a": toy, "b": toy}, {"d": study.Dataset(X, Y, groups=groups)}).table
    (a0, given), (b0, _), (a1, _), (b1, _) = BUILT[-4:]
    assert np.array_equal(a0, b0) and np.array_equal(a1, b1) and not np.array_equal(a0, a1)
    assert set(np.bincount(given)) == {0, 4}
    assert table["hypervolume"][:2].tolist() == table["hypervolume"][2:].tolist()


def test_the_verdict_and_the_tests_over_seeds():
    named = {"control": toy, "real": partial(toy, seen=0.7, unseen=0.6)}
    results = run(named | {"overfit": partial(toy, seen=0.9, unseen=0.4)}, seeds=8)
    [words] = results.verdict()
    assert re.search(r"overfit beat control \(0.90. against 0.50.\). That gain is absent", words)
    assert re.search(r"real beat control \([^)]*\). That gain holds", words)
    pair = results.compare("held_out_hypervolume", data="one").pairs.iloc[0]
    by_name = results.table.groupby("method")["held_out_hypervolume"]
    assert (pair["first"], pair["second"], pair["wins"]) == ("real", "control", 8)
    assert pair["p"] == wilcoxon(by_name.get_group("real"), by_name.get_group("control")).pvalue
    [few] = run({"a": toy, "b": toy}).verdict()
    assert "No variant has a clear gain" in few and "only 2 seed(s)" in few and "only" not in words


@pytest.mark.slow
def test_only_what_is_new_or_edited_runs_again(tmp_path, undrawn, monkeypatch):
    def stored(named, **options):
        run(named, out=tmp_path, **options)
        return len((tmp_path / "cells.jsonl").read_text().splitlines())

    assert [stored({"a": toy}), stored({"a": toy}, reference=[0.1, 0])] == [2, 2]
    assert study.load(tmp_path).means().iloc[0, 0] == pytest.approx(0.405, abs=0.005)
    assert [stored({"a": toy}, seeds=3), stored({"a": toy}, max_evaluations=6)] == [3, 5]
    monkeypatch.setitem(toy.__globals__, "mate", lambda first, second: (second, first))
    assert stored({"a": toy}) == 7


def test_a_failure_and_a_toolbox_without_held_out_rows_are_reported(tmp_path, undrawn):
    named = {"blind": partial(toy, unseen=None), "broken": lambda X, y: None}
    with pytest.warns(UserWarning, match="'blind' gets no held-out .* 'objective_names'"):
        results = run(named, out=tmp_path)
    assert results.failures["error"].str.contains("must return a toolbox").tolist() == [True] * 2
    assert results.compare(data="one").ranks.index.tolist() == ["blind", "broken"]
    assert "Nothing was scored on held-out rows" in (tmp_path / "report.md").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"named": [toy]}, "must map each name"),
        ({"named": {"a": toy, "b": partial(toy, n_objectives=3)}}, "the same objectives"),
        ({"seeds": [0, 1]}, "seeds must be a whole number"),
        ({"reference": [0]}, "for each of 2 objectives"),
        ({"test_share": 30}, "test_share"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(tmp_path, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(**{"named": {"a": toy}} | options, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


FILE = {
    "data": '["spect"]',
    "variants": '["nsga2", "random_search"]',
    "toolbox": '{ method = "mogasamp", objectives = ["recall", "specificity"] }',
    "seeds": 2,
    "max_evaluations": 16,
    "mu": 8,
}


def write(folder, **changes):
    lines = [f"{key} = {value}" for key, value in (FILE | changes).items() if value is not None]
    (folder / "study.toml").write_text("\n".join(lines))
    return str(folder / "study.toml")


@pytest.mark.slow
@pytest.mark.thorough
def test_the_command_on_two_workers_gives_what_the_function_gives(tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["study", write(tmp_path), "--out", str(out), "--jobs", "2", "--quiet"]) == 0
    assert "spect: The highest mean hypervolume" in capsys.readouterr().out
    toolbox = partial(balanced_samples, objectives=["recall", "specificity"])
    nsga2 = {"nsga2": lambda X, y: variants.nsga2(toolbox(X, y))}
    direct = run(nsga2, ["spect"], max_evaluations=16, mu=8)
    assert study.load(out).histories("spect")["nsga2"] == direct.histories("spect")["nsga2"]
    shown = re.findall(r"figures/set-1-([a-z-]+)\.png", (out / "report.md").read_text())
    assert shown == ["hypervolume", "attainment", "attainment-difference", "held-out-front"]
    assert (out / "tables" / "set-1-held_out_hypervolume-pairs.tex").exists()
    assert json.loads((out / "study.json").read_text())["methods"]["nsga2"].startswith("nsga2 on ")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"variants": '["nsag2"]'}, "variants[0]: unknown variant 'nsag2'; did you mean 'nsga2'"),
        (
            {"variants": '[{ variant = "nsga2", k = 1 }]'},
            "variants[0]: unknown option 'k'",
        ),
        ({"variants": "[]"}, "variants is empty"),
        ({"toolbox": '"mogasmap"'}, "toolbox: unknown method 'mogasmap'; did you mean"),
        ({"toolbox": '"formulas"'}, "give --plugin"),
        ({"toolbox": '{ method = "mogasamp", gama = 1 }'}, "did you mean 'gamma'"),
        ({"seeds": None}, "the key 'seeds' is missing"),
        ({"methods": '["knn"]'}, "methods: unknown key"),
    ],
)
def test_a_mistake_in_a_file_is_reported_by_key(tmp_path, changes, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        study.run_file(write(tmp_path, **changes))
