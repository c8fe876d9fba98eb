"""A finished result stays usable until its replacement is whole."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from deap_imbalance import register, study
from deap_imbalance.runs import RunFolder

RUN = Path("run")
SMALL = "--population 6 --no-plots --quiet"


def content(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    whole = (path for path in files if "partial" not in path.name and path.name != ".lock")
    return tuple((str(path.relative_to(folder)), path.read_bytes()) for path in whole)


@pytest.fixture
def killed(monkeypatch, command):
    """Run a command, and return a copy of its folder as a kill before each step would leave it."""

    def run(line, folder):
        copies, is_copying = {}, []

        def watched(step):
            def copy_first(*arguments, **options):
                if not is_copying:
                    is_copying.append(True)
                    if (state := content(folder)) not in copies:
                        copies[state] = shutil.copytree(folder, f"killed-{len(copies)}")
                    is_copying.clear()
                return step(*arguments, **options)

            return copy_first

        with monkeypatch.context() as patch:
            for name in "replace", "rename", "unlink", "rmdir", "mkdir":
                patch.setattr(os, name, watched(getattr(os, name)))
            command(line)
        return list(copies.values())

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("--method scorecard --evaluations 60", "resume run --evaluations 400 --no-plots"),
        ("--set learner=knn --cv 2 --generations 1", "resume run --generations 3 --no-plots"),
        ("--method scorecard --evaluations 60", f"evolve data.csv --out run --overwrite {SMALL}"),
    ],
)
@pytest.mark.thorough
def test_a_kill_at_any_step_leaves_the_old_run_or_the_new(first, second, table, command, killed):
    def result(folder):
        return command(f"predict {folder} data.csv").out, RunFolder(folder).results()[0]

    command(f"evolve data.csv --out run {SMALL} {first}")
    (RUN / "notes.txt").write_text("mine")
    old, copies, new = result(RUN), killed(second, RUN), result(RUN)
    assert old[0] != new[0]
    found = list(map(result, copies))
    changed_at = found.index(new)
    assert found == [old] * changed_at + [new] * (len(found) - changed_at) and changed_at > 3
    for copy in {*copies[::5], *copies[changed_at - 1 : changed_at + 1]}:
        goes_on = RunFolder(copy).replacement or result(copy) == new
        # The totals are given again, since the kill may have come before they were noted.
        is_resumed = second.startswith("resume")
        command(second.replace("run", copy) if is_resumed else f"resume {copy} --no-plots")
        assert result(copy) == (new if goes_on or is_resumed else old)
        assert Path(copy, "notes.txt").read_text() == "mine"
        assert {path.name for path in Path(copy).glob(".*")} == {".lock"}


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_the_old_study_or_the_new(command, killed):
    text = 'methods = ["{}"]\ndata = ["spect"]\n[report]\nmetrics = []\n'
    Path("old.toml").write_text(text.format("knn"))
    Path("new.toml").write_text(text.format("smote+knn"))

    def result(folder):
        table = study.load(folder).table
        return set(table["method"]), set(table["status"])

    command("study old.toml --out kept")
    copies = killed("study new.toml --out kept", Path("kept"))
    old, new = ({"knn"}, {"done"}), ({"smote+knn"}, {"done"})
    found = list(map(result, copies))
    assert found[:2] == [old, old] and found[-1] == new
    assert all(each in (old, new) for each in found)


def test_a_cell_that_fails_in_a_stopped_rerun_does_not_replace_a_finished_one():
    calls = []

    def failing(y_true, y_pred):
        calls.append(1)
        raise MemoryError if len(calls) < 3 else KeyboardInterrupt

    before = study.run(["knn"], ["spect"], out="kept", metrics=[]).table
    with pytest.raises(KeyboardInterrupt):
        study.run(["knn"], ["spect"], out="kept", metrics=[failing])
    assert study.load("kept").table.equals(before)


@pytest.mark.parametrize("fault", ["ValueError", "OSError"])
@pytest.mark.parametrize("calls", [1, 30])
def test_an_error_while_extending_a_run_leaves_its_result(fault, calls, evolve, command, contents):
    @register.variant("fragile")
    def fragile(toolbox):
        toolbox.register("select_parents", Fuse(toolbox.select_parents).select)
        return toolbox

    evolve("--variant fragile")
    before, predicted = contents(RUN), command("predict run data.csv").out
    os.environ["FUSE"] = f"{calls} {fault}"
    try:
        command("resume run --generations 40 --no-plots", status=1)
    finally:
        del os.environ["FUSE"]
    assert {name: (RUN / name).read_bytes() for name in before} == before
    assert command("predict run data.csv").out == predicted
    assert (RunFolder(RUN).replacement is None) == (calls == 1)
    unbroken = evolve("--variant fragile --generations 40 --out unbroken")
    assert json.loads(command("resume run --generations 40 --no-plots --json").out) == unbroken


class Fuse:
    """Fails as the environment says, which no fingerprint sees."""

    def __init__(self, select):
        self.inner, self.calls = select, 0

    def select(self, individuals, k):
        self.calls += 1
        calls, name = os.getenv("FUSE", "0 none").split()
        if self.calls == int(calls):
            raise ValueError("broken") if name == "ValueError" else OSError(28, "No space left")
        return self.inner(individuals, k)


@pytest.mark.slow
def test_a_signal_while_extending_a_card_leaves_the_card(evolve, command, contents, start):
    evolve("--method scorecard")
    before = contents(RUN)
    process = start("resume run --evaluations 8000000")
    while not process.stderr.readline().startswith("evaluation"):
        assert process.poll() is None
    process.send_signal(signal.SIGTERM)
    assert "the earlier result stays in use" in process.communicate()[1]
    assert {name: (RUN / name).read_bytes() for name in before} == before
    assert "run-in-progress is unfinished" in command("predict run data.csv").err
    assert "delete run/run-in-progress" in command("resume run --evaluations 2", status=1).err
    waiting = content(RUN)
    command("evolve data.csv --out run --overwrite --set learner=nonsense", status=1)
    assert content(RUN) == waiting


@pytest.mark.parametrize("moved", [2, 99])
def test_a_run_that_an_earlier_release_moved_aside_comes_back(moved, evolve, command, refused):
    finished = evolve()
    (aside := RUN / ".replaced-run").mkdir()
    for name in ["metrics.json", "scores.npz", "run.json", "checkpoint.npz", "rows.npz"][:moved]:
        (RUN / name).rename(aside / name)
    shutil.copytree(RUN, "twin")
    assert json.loads(command("resume run --json --no-plots").out) == finished
    assert "holds an earlier run" in refused("evolve data.csv --out twin")


@pytest.mark.parametrize("model", ["run", "run/model.npz", "elsewhere.npz"])
def test_predict_replaces_no_input_wherever_it_is(model, evolve, command, refused, table):
    evolve()
    shutil.copy(RUN / "model.npz", "elsewhere.npz")
    table[:5].to_csv("new.csv", index=False)
    os.link("data.csv", "linked.csv")
    shutil.copy("data.csv", "moved.csv")
    table.rename(columns={"age": "fev1_predicted"}).to_csv("other.csv", encoding="utf-16-le")
    inputs = [
        "other.csv",
        "elsewhere.npz",
        "run/scores.csv",
        "data.csv",
        "linked.csv",
        "moved.csv",
        "new.csv",
        "run/../data.csv",
    ]
    inputs += ["run/model.npz", "run/rows.npz"]
    for out in inputs:
        before = Path(out).read_bytes()
        assert "an input" in refused(f"predict {model} new.csv --out {out}")
        assert Path(out).read_bytes() == before
    keep = " ".join(f"--keep {name}" for name in table)
    for _ in range(2):  # Earlier predictions are replaced, even with every column in them.
        command(f"predict {model} new.csv --out predictions.csv.gz {keep}")


def test_a_run_does_not_replace_its_own_data(evolve, refused):
    evolve()
    assert "its own data" in refused("evolve run/scores.csv --target true --out run --overwrite")
