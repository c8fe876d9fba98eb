"""A plug-in gets every command, on every backend."""

import importlib
import json
import re
import runpy
import shutil
import subprocess
import sys
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import creator
from sklearn.metrics import roc_auc_score

import deap_imbalance
from deap_imbalance import ToolboxClassifier, data, load_model, register, run_method, study
from deap_imbalance.parallel import DaskPool, LocalPool, ScoopPool
from deap_imbalance.runs import read_history

X, y = data.load("spect")
EVOLVE = "evolve spect --plugin formulas.py --method formulas --population 8 --quiet"
NAMES = """
    from functools import cache
    from sklearn.naive_bayes import GaussianNB
    from deap_imbalance import register, variants
    import helpers

    @cache
    def islands():
        return helpers.ISLANDS

    @register.variant("few-islands")
    def few_islands(toolbox, migration_rate=0.5):
        return variants.islands(toolbox, islands(), migration_rate=migration_rate)

    @register.objective("youden")
    def youden(y_true, y_pred):
        return helpers.rate(y_pred[y_true == 1]) - helpers.rate(y_pred[y_true == 0])

    @register.learner("bayes")
    class Bayes(GaussianNB):
        pass
"""
HELPERS = "ISLANDS = 2\ndef rate(flags):\n    return flags.mean()"


@pytest.fixture(autouse=True)
def without_figures(monkeypatch):
    monkeypatch.setattr("deap_imbalance.workflow._figures._figures", lambda *_: ())
    monkeypatch.setattr("deap_imbalance.plotting.animate", lambda *_: None)
    monkeypatch.setattr("deap_imbalance.study._report._files", lambda *_: {})


def page(folder):
    return unescape(Path(folder, "report.html").read_text("utf-8").partition("<script>")[0])


def test_the_example_evolves_resumes_predicts_and_gets_its_page(command, formulas):
    said = command(f"{EVOLVE} --out whole --generations 4 --set max_height=3")
    command(f"{EVOLVE} --out parts --generations 1 --set max_height=3 --no-plots")
    command("resume parts --plugin formulas --generations 4 --no-plots")
    for name in "metrics.json", "history.csv", "scores.csv", "run.json":
        assert Path("parts", name).read_bytes() == Path("whole", name).read_bytes()

    model, html = load_model("whole"), page("whole")
    assert model.sections()["The model"] in said and model.sections()["The model"] in html
    assert "--plugin=formulas.py --method=formulas" in html and "--set=max_height=3" in html
    about = json.loads(re.search(r'id="charts">(.*)</script>', html)[1])["fronts"]["about"]
    front = {str(model.members_[place]) for place in model.front_.index}
    assert {text.split("\n")[0] for text in about} == front

    X.to_csv("new.csv", index=False)
    command("predict whole new.csv --plugin formulas.py --out predicted.csv")
    assert pd.read_csv("predicted.csv")["predicted"].tolist() == model.predict(X).tolist()


def test_a_folder_holds_names_and_loads_nothing(command, formulas):
    command(f"{EVOLVE} --out run --generations 1 --no-plots")
    assert "formulas.py" not in Path("run/run.json").read_text()
    before = Path("run/run.json").read_bytes()
    for line in "resume run --generations 5", "plot run":
        assert re.search("unknown method 'formulas'.*--plugin", command(line, status=1))
    assert "formulas" not in sys.modules and Path("run/run.json").read_bytes() == before


def test_a_changed_operator_stops_a_resumption_and_new_words_do_not(command, formulas):
    command(f"{EVOLVE} --out run --generations 1 --no-plots")
    source = Path("formulas.py").read_text()
    Path("formulas.py").write_text(source.replace(", scaled", " in deviations"))
    command("plot run --plugin formulas.py")
    Path("formulas.py").write_text(source.replace("(*Z.T)", "(*-Z.T)"))
    for line in "resume run", "plot run":
        assert "evaluate (in scores)" in command(f"{line} --plugin formulas.py", status=1)


def test_a_toolbox_without_held_out_is_scored_through_combine(formulas):
    register.load("formulas.py")
    model = ToolboxClassifier("formulas", population_size=20, generations=2, random_state=0)
    last = model.fit(X[::2], y[::2], held_out=(X[1::2], y[1::2])).history_[-1]
    best = last.front[:, 0].argmax()
    area = roc_auc_score(y[1::2] == "normal", model.predict_proba(X[1::2])[:, 1])
    assert last.held_out[best, 0] == pytest.approx(area)
    assert (last.held_out[:, 1] == last.front[:, 1]).all()


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("--cv 2 --seed 3", {"cv": 2, "random_state": 3}),
        ("--test-share 0.4 --set max_height=2", {"test_share": 0.4, "max_height": 2}),
    ],
)
def test_one_call_writes_the_commands_folder_and_page(command, formulas, line, options):
    command(f"{EVOLVE} --out theirs --generations 2 {line}")
    run_method("formulas", "spect", "ours", population_size=8, generations=2, **options)
    for name in "run.json", "metrics.json", "scores.csv", "front.csv", "report.html":
        assert Path("ours", name).read_bytes() == Path("theirs", name).read_bytes()


def test_one_call_takes_a_table_in_memory(forget):
    table = X.iloc[:, :4].assign(ward=np.where(X.index % 3, "a", "b"), ill=X.index % 5 == 0)
    table = table.assign(day=pd.date_range("2020", periods=len(X))).set_axis(X.index[::-1])
    labels = (y == "normal").to_numpy(float)
    model = run_method("mogasamp", (table, labels), "run", generations=1, time="day", plots=False)
    rows = table.drop(columns="day")
    assert (load_model("run").predict(table) == model.predict(rows)).all()
    with pytest.raises(ValueError, match="plain data and registered names"):
        run_method("mogasamp", "spect", "other", variant=print)


def test_both_kinds_of_study_take_a_plug_ins_names(command, formulas, write):
    write("mine/names.py", NAMES), write("mine/helpers.py", HELPERS)
    write(
        "methods.toml",
        """
        data = ["spect"]
        methods = ["smote+bayes", { baseline = "formulas", generations = 1, max_height = 2 }]
        splits = { repeats = 1, test_share = 0.3 }
        report = { metrics = ["youden", "balanced_accuracy"] }
        """,
    )
    write(
        "variants.toml",
        """
        data = ["spect"]
        variants = ["none", { variant = "few-islands", migration_rate = 1.0 }]
        toolbox = { method = "formulas", max_height = 2 }
        seeds = 1
        max_evaluations = 70
        """,
    )
    for kind in "methods", "variants":
        assert "--plugin" in command(f"study {kind}.toml --out {kind}", status=1)
        command(f"study {kind}.toml --out {kind} --plugin formulas.py --plugin mine/names.py")
    table = study.load("methods").table
    assert table["youden"].tolist() == pytest.approx((2 * table["balanced_accuracy"] - 1).tolist())
    assert study.load("variants").table["held_out_hypervolume"].notna().all()
    assert json.loads(Path("variants/study.json").read_text())["evolution"]["mu"] == 60


@pytest.fixture(params=["local", "scoop", "dask"])
def pool(request):
    """A pool that starts before the plug-ins exist."""
    if request.param != "dask":
        with {"local": LocalPool, "scoop": ScoopPool}[request.param](1) as opened:
            yield opened
        return
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=1, **options) as cluster,
        DaskPool(cluster.scheduler_address) as opened,
    ):
        yield opened


@pytest.mark.slow
@pytest.mark.thorough
def test_workers_need_no_copy_of_the_files(pool, formulas, write):
    write("names.py", NAMES), write("helpers.py", HELPERS)
    register.load("formulas.py"), register.load("names")
    for name in "formulas", "names", "helpers":
        Path(f"{name}.py").unlink()
    small = {"population_size": 8, "generations": 2, "random_state": 0}
    model = ToolboxClassifier("formulas", **small)
    assert model.fit(X, y, map=pool).history_ == model.fit(X, y).history_
    names = {"learner": "bayes", "variant": "few-islands", "objectives": ["youden", "pfc"]}
    methods = {"a": study.baseline("mogasamp", **names, **small), "b": model}
    splits = {"spect": study.Dataset(X, y, folds=[(np.arange(0, 267, 2), np.arange(1, 267, 2))])}
    far, near = (study.run(methods, splits, map=each).table for each in (pool, None))
    assert far["error"].tolist() == ["", ""] and far["roc_auc"].equals(near["roc_auc"])


@pytest.mark.slow
@pytest.mark.thorough
def test_the_classes_of_creator_reach_workers(pool, formulas):
    register.load("formulas.py")
    Path("formulas.py").unlink()
    methods = {"a": ToolboxClassifier("formulas", population_size=8, generations=2)}
    splits = {"spect": study.Dataset(X, y, folds=[(np.arange(0, 267, 2), np.arange(1, 267, 2))])}
    far, near = (study.run(methods, splits, map=each).table for each in (pool, None))
    assert far["error"].tolist() == [""] and far["roc_auc"].equals(near["roc_auc"])

    def look(formula):
        from deap import creator

        return isinstance(formula, creator.Formula), creator.Formula.later, creator.Formula([])

    kind = creator.Formula
    kind.later = 3
    [(is_formula, later, made)] = pool(look, [kind([])])
    assert (is_formula, later) == (True, 3) and type(made) is kind is creator.Formula

    vector = creator.MetaCreator("Vector", creator.class_replacers[np.ndarray], {})
    assert type(pool(lambda each: each, [vector([1, 2])])[0]) is vector


@pytest.fixture
def install(write, tmp_path):
    """Put a plug-in in a site-packages folder, with its entry point."""

    def run(source):
        write("site-packages/lab/__init__.py", source)
        write("site-packages/lab-1.dist-info/METADATA", "Name: lab\nVersion: 1")
        write("site-packages/lab-1.dist-info/entry_points.txt", "[deap_imbalance]\nlab = lab")
        sys.path.append(str(tmp_path / "site-packages"))

    return run


def test_an_installed_plug_in_needs_no_flag_and_a_reinstall_is_noticed(command, install, write):
    source = """
        from deap_imbalance import register, variants
        ISLANDS = 2
        @register.variant("mine")
        def mine(toolbox):
            return variants.islands(toolbox, ISLANDS)
    """
    rival = "    register.variant('rival')(lambda toolbox: toolbox)"
    toml = 'data = ["spect"]\nvariants = ["none", "mine"]\nseeds = 1\nmax_evaluations = 30\nmu = 8'
    install(source), write("study.toml", toml)
    command("evolve spect --variant mine --generations 1 --out run")
    assert "--variant=mine" in page("run") and "--plugin" not in page("run")
    command("study study.toml --out study")
    install(source + rival)
    assert "runs again" not in command("study study.toml --out study")
    install(source.replace("= 2", "= 3"))
    said = command("study study.toml --out study")
    assert re.findall("warning: (.*)", said) == [
        "'mine' runs again in 1 cell(s), because ISLANDS changed"
    ]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "lab cannot be loaded"),
        ("from deap_imbalance import register\nregister.method('ddae')(print)", "is taken by"),
    ],
)
def test_a_broken_installed_plug_in_is_named(command, install, source, cause):
    install(source)
    assert cause in command("evolve spect", status=1)
    assert "--plugin" in command("evolve --help")


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [("absent.py", "neither a file nor"), ("absent", "neither"), ("own/random.py", "rename it")],
)
def test_a_plug_in_that_cannot_be_imported_is_refused(command, write, plugin, cause):
    write("own/random.py", "")
    assert cause in command(f"evolve spect --plugin {plugin}", status=1)


def test_an_estimator_class_and_a_model_of_scikit_learns_own_work_too(command, write):
    write(
        "classes.py",
        """
        from dataclasses import dataclass
        from sklearn.svm import LinearSVC
        from deap_imbalance import estimators, register, toolboxes

        def linear(X, y):
            toolbox = toolboxes.balanced_samples(X, y)
            def combine(population):
                best = max(population, key=lambda each: each.fitness)
                return LinearSVC(random_state=0).fit(X.iloc[best], y[best])
            toolbox.register("combine", combine)
            return toolbox

        @register.method("linear")
        @dataclass(eq=False, repr=False)
        class Linear(estimators.EvolvingClassifier):
            population_size: int = 4
            generations: int = 1
            crossover_rate: float = 1.0
            mutation_rate: float = 0.5
            n_jobs: int | None = None
            random_state: int | None = None
            make_toolbox = staticmethod(linear)
            def to_text(self):
                return "a <line>"
        """,
    )
    assert "a <line>" in command("evolve yeast-me3 --plugin classes --method linear --out run")
    assert "a &lt;line&gt;" in Path("run/report.html").read_text("utf-8")
    command("resume run --plugin classes --generations 2 --no-plots")
    assert len(read_history("run")) == 3
    assert load_model("run").score(*data.load("yeast-me3")) > 0.7


def test_a_module_may_be_run_again_but_not_take_a_name_twice(write):
    line = "register.variant('mine')(lambda toolbox: {})\n"
    write("again.py", "from deap_imbalance import register\n" + line.format(1))
    register.load("again.py")
    write("again.py", "from deap_imbalance import register\n" + line.format(22))
    runpy.run_path(sys.modules["again"].__file__)  # As SCOOP runs a script that it has imported.
    assert register.VARIANTS["mine"](None) == 22
    write("again.py", "from deap_imbalance import register\n" + 2 * line.format(3))
    with pytest.raises(ValueError, match="is taken"):
        importlib.reload(sys.modules["again"])


@pytest.mark.slow
def test_deleting_a_methods_folder_breaks_only_its_own_names(tmp_path):
    package = Path(deap_imbalance.__file__).parent
    shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("ddae"))
    script = """if True:
        from deap_imbalance import cli, estimators, study, toolboxes
        assert sorted(estimators.METHODS) == "ensemble features mogasamp sampler scorecard".split()
        assert toolboxes.scorecards and study.baseline("iml") and study.baseline("mogasamp")
        cli.main(["evolve", "--method", "ddae"])
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b"unknown method 'ddae'" in done.stderr
