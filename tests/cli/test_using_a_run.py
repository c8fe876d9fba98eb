import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_imbalance import MOGASampClassifier, load_model
from deap_imbalance.runs import locked
from deap_imbalance.runs._folder import RunFolder

RUN = Path("run")


def edit_settings(**changes):
    settings = json.loads((RUN / "run.json").read_text())
    for name, value in changes.items():
        settings[name] = settings[name] | value if isinstance(value, dict) else value
    (RUN / "run.json").write_text(json.dumps(settings))


def test_predict_takes_no_lock_writes_nothing_and_evolves_nothing(
    evolve, command, contents, monkeypatch
):
    evolve()
    expected = command("predict run data.csv").out
    moved = RUN.rename("moved")
    (moved / ".lock").unlink(missing_ok=True)
    before = contents(moved), moved.stat().st_mtime_ns
    monkeypatch.setattr("deap_imbalance.algorithms._loop._evaluate", None)
    assert command("predict moved data.csv --out out.csv").out == ""
    assert Path("out.csv").read_text() == expected
    assert (contents(moved), moved.stat().st_mtime_ns) == before


def test_predict_matches_columns_by_name_or_else_by_position(evolve, command, table):
    evolve()
    expected = command("predict run data.csv").out
    assert expected.startswith("predicted,score_ill,score_well\n")
    table.drop(columns="state").iloc[:, ::-1].assign(note="x").to_csv("new.csv", index=False)
    assert command("predict run new.csv").out == expected
    table.drop(columns="state").to_csv("bare.tsv", index=False, header=False, sep="\t")
    assert command("predict run bare.tsv --no-header").out == expected


def test_predict_remembers_how_missing_values_were_spelt(evolve, command, table):
    table.to_csv("coded.csv", index=False, na_rep="-999")
    evolve("--missing -999", data="coded.csv")
    assert command("predict run coded.csv").out == command("predict run data.csv").out


@pytest.mark.slow
@pytest.mark.parametrize("method", ["mogasamp", "sampler"])
def test_a_loaded_model_takes_what_the_command_takes(evolve, command, table, method):
    days = pd.date_range("2024-01-10", periods=len(table))
    table.assign(day=days).to_csv("coded.csv", index=False, na_rep="-999")
    evolve(f"--missing -999 --target state --method {method} --generations 0", data="coded.csv")
    assert RunFolder(RUN).rows().table(slice(None))["day"].sort_values().tolist() == list(days)
    table.assign(day=days.strftime("%d/%m/%Y")).to_csv("new.csv", index=False)
    command("predict run new.csv --out out.csv")
    model, frame = load_model(RUN), pd.read_csv("coded.csv").iloc[:, ::-1].assign(id=7)
    assert model.predict_proba(frame) == pytest.approx(pd.read_csv("out.csv").iloc[:, 1:].values)
    with pytest.raises(ValueError, match="lacks the training data's 'age'"):
        model.predict(frame.drop(columns="age"))


def test_predict_keeps_columns_as_they_are_written(evolve, command, refused, table):
    evolve()
    table[:3].assign(id=["007", "1.50", "8"], note=["=1+1", "?", "NA"]).to_csv("new.csv")
    lines = command("predict run new.csv --keep id --keep note").out.splitlines()
    kept = [line.rsplit(",", 3)[0] for line in lines]
    assert kept == ["id,note", "007,'=1+1", "1.50,?", "8,NA"]
    assert "no column is named 'key'" in refused("predict run new.csv --keep key")


def test_predict_refuses_bad_input(evolve, refused, table):
    evolve()
    table.drop(columns="age").to_csv("short.csv", index=False)
    assert "'age'" in refused("predict run short.csv")
    assert "an input" in refused("predict run data.csv --out data.csv")
    assert "an input" in refused("predict run data.csv --out run/scores.csv")
    assert "nowhere" in refused("predict run data.csv --out nowhere/out.csv")


@pytest.mark.slow
def test_predict_into_a_closed_pipe_is_silent(evolve, start):
    evolve()
    process = start("predict run data.csv")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


def test_a_model_that_has_drifted_is_warned_of(evolve, command):
    evolve("--set learner=knn")
    assert command("predict run data.csv").err == ""
    with np.load(RUN / "scores.npz") as stored:
        arrays = dict(stored)
    arrays["shares"][0] += 0.01
    np.savez(RUN / "scores.npz", **arrays)
    edit_settings(versions={"numpy": "1.0"})
    (line,) = command("predict run data.csv").err.splitlines()
    assert "no longer gives its stored test scores" in line
    assert "numpy 1.0" in line
    assert "the run began with numpy 1.0" in command("resume run --no-plots").err


def test_a_later_change_of_defaults_alters_no_run(evolve, command, monkeypatch):
    unbroken = evolve("--generations 5 --out unbroken")
    evolve()
    monkeypatch.setitem(MOGASampClassifier.__init__.__kwdefaults__, "C", 100.0)
    assert load_model("run").C == 1
    assert json.loads(command("resume run --generations 5 --json --no-plots").out) == unbroken


def test_a_checkpoint_ahead_of_the_results_is_an_unfinished_run(evolve, refused):
    evolve()
    evolve("--generations 5 --out longer")
    shutil.copy("longer/checkpoint.npz", RUN)
    assert "not finished" in refused("predict run data.csv")


def test_resume_needs_only_the_folder_and_leaves_no_stale_figure(evolve, command):
    finished = evolve()
    Path("data.csv").unlink()
    (RUN / "front.pdf").write_text("of generation 3")
    assert json.loads(command("resume run --json --no-plots").out) == finished
    assert (RUN / "front.pdf").exists()
    assert "Generation 4 of 4" in command("resume run --generations 4 --no-plots").out
    assert not (RUN / "front.pdf").exists()


def test_the_report_says_why_a_run_is_short(command, table):
    said = command("evolve data.csv --out run --set target=0.1 --no-plots")
    assert "Generation 0 of 20 (the method's target was reached)" in said.out
    said = command("resume run --generations 30 --no-plots")
    assert "Generation 0 of 30 (the method stopped early)" in said.out


def test_resume_cannot_go_back(evolve, refused, contents):
    evolve()
    before = contents(RUN)
    assert "already at generation 3" in refused("resume run --generations 2")
    assert contents(RUN) == before


def test_resume_refuses_edited_settings_by_name(evolve, refused):
    evolve()
    edit_settings(parameters={"sample_share": 0.5})
    assert "sample_share" in refused("resume run")


@pytest.mark.parametrize("line", ["resume run", "predict run data.csv"])
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"method": "os.getcwd"}, "unknown method"),
        ({"method": "load_model"}, "unknown method"),
        ({"parameters": {"n_jobs": 500}}, "n_jobs"),
        ({"parameters": None}, "damaged"),
        ({"format": 99}, "upgrade"),
    ],
)
def test_a_folder_can_name_only_what_is_built_in(evolve, refused, line, changes, cause):
    evolve()
    (RUN / "model.npz").unlink()  # With it, predict would ask for no method.
    edit_settings(**changes)
    assert cause in refused(line)


@pytest.mark.parametrize("line", ["resume absent", "predict absent data.csv", "plot absent"])
def test_a_mistyped_folder_is_not_created(refused, table, line):
    assert "absent" in refused(line)
    assert not Path("absent").exists()


@pytest.mark.slow
def test_plot_to_another_folder_and_format(evolve, command, contents):
    evolve("--generations 0")
    before = contents(RUN)
    with locked(RUN):
        command("plot run --out paper --format pdf")
    assert Path("paper/roc-curve.pdf").read_bytes().startswith(b"%PDF")
    assert contents(RUN) == before
