import html
import re
import shutil
import subprocess
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from deap_imbalance import metrics, study

AWKWARD = ["yeast-2_vs_8", "[a]|b & 100% #1", r"$\oops{$ ~^<b>", "=1+1", "*café* 酵母 --x"]


def problem(seed, rows=60):
    return make_classification(rows, 4, weights=[0.7], class_sep=2, random_state=seed)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study with awkward names, in which k-NN fails on one split of one data set."""
    data = {name: problem(seed) for seed, name in enumerate(AWKWARD)}
    rows = np.arange(60)
    halves = [(rows[:30], rows[30:]), (rows[30:], rows[:30])]
    data = {name: study.Dataset(*pair, folds=halves) for name, pair in data.items()}
    data["short"] = study.Dataset(*problem(9), folds=[halves[0], (rows[:8], rows[30:])])
    methods = {"_$b_ayes$": GaussianNB(), "k|nn": KNeighborsClassifier(9), "=0": DummyClassifier()}
    folder = tmp_path_factory.mktemp("study")
    with warnings.catch_warnings(action="ignore"):  # The default font has no Chinese.
        study.run(methods, data, out=folder, metrics="balanced_accuracy")
    return folder


def markdown_rows(folder):
    lines = (folder / "report.md").read_text(encoding="utf-8").splitlines()
    return [re.split(r" ?(?<!\\)\| ?", line)[1:-1] for line in lines if line.startswith("|")]


@pytest.mark.slow
def test_the_page_holds_its_figures_and_names_as_text(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == len(list(folder.glob("figures/*.png"))) > 0
    assert all(name in html.unescape(page) for name in AWKWARD)
    assert "<b>" not in page


def test_means_deviations_and_the_best_in_bold(folder):
    table = study.load(folder).table
    cells = table[table["data"] == AWKWARD[0]].groupby("method", sort=False)["balanced_accuracy"]
    expected = [f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}" for _, values in cells]
    row = markdown_rows(folder)[2]
    assert [entry.strip("*") for entry in row] == [AWKWARD[0], *expected]
    best = (cells.mean() == cells.mean().max()).tolist()
    assert [entry.startswith("**") for entry in row[1:]] == best


def test_intervals_are_nadeau_and_bengios():
    X, y = make_classification(200, 4, weights=[0.7], class_sep=0.5, random_state=0)
    methods = {"a": GaussianNB(), "none": DummyClassifier()}
    data = {"z": (X, y), "b": (X[:100], y[:100])}
    results = study.run(methods, data, splits=StratifiedKFold(5), metrics="roc_auc")
    scores, ends = results.table["roc_auc"][:5], results.intervals()
    reach = 2.7764 * scores.std() * (1 / 5 + 40 / 160) ** 0.5
    assert list(ends.loc["z", "a"]) == pytest.approx(
        scores.mean() + np.array([-reach, reach]), 1e-3
    )
    assert ends.loc["z", "none"].isna().all()


def test_a_lone_split_is_bootstrapped():
    (X, y), train, test = problem(0), np.arange(30), np.arange(30, 60)
    results = study.run({"a": GaussianNB()}, {"d": study.Dataset(X, y, folds=[(train, test)])})
    predicted = GaussianNB().fit(X[train], y[train]).predict(X[test])
    expected = metrics.intervals(y[test], predicted)["recall"]
    assert list(results.intervals("recall").loc["d", "a"]) == expected


def test_the_report_has_the_intervals_and_says_who_is_at_chance(folder):
    text = (folder / "report.md").read_text(encoding="utf-8")
    low, high = study.load(folder).intervals().dropna().iloc[0]
    assert f"| {low:.3f} to {high:.3f} |" in text
    assert re.search("No better than chance.* =0 on yeast", text)


def test_a_failure_is_shown_and_not_averaged_away(folder):
    results, text = study.load(folder), (folder / "report.md").read_text(encoding="utf-8")
    assert markdown_rows(folder)[7][2] == "failed 1 of 2"
    assert re.search(r"nn on short, split 1: ValueError: .*n_neighbors", text)
    assert np.isnan(results.means().loc["short", "k|nn"])
    ranks = pd.read_csv(folder / "tables" / "balanced_accuracy-ranks.csv", index_col="method")
    assert np.isnan(ranks.loc["k|nn", "mean"])
    assert ranks.loc["'=0", ["wins", "ties", "losses"]].tolist() == [1, 0, 11]
    legend = results.plot_quality_against_time().get_legend()
    assert "k|nn" not in [label.get_text() for label in legend.get_texts()]
    assert len(legend.get_texts()) == 2


def test_names_stay_text(folder):
    header, _, *rows = markdown_rows(folder)[:7]
    assert header == ["data set", r"\_\$b_ayes\$", r"k\|nn", "=0"]
    assert [re.sub(r"\\(.)", r"\1", row[0]) for row in rows] == AWKWARD
    assert "\n'=1+1," in (folder / "results.csv").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(folder):
    inputs = "".join(rf"\input{{tables/{path.name}}}" for path in folder.glob("tables/*.tex"))
    assert inputs.count("input") == 3
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}%s\end{document}"
    (folder / "paper.tex").write_text(paper % inputs)
    for name in "report", "paper":
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", f"{name}.tex"]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout.decode(errors="replace")
        assert (folder / f"{name}.pdf").exists()


def test_the_diagram_joins_only_methods_that_do_not_differ():
    methods = {"a": GaussianNB(), "b": GaussianNB(), "none": DummyClassifier()}
    data = {str(seed): problem(seed) for seed in range(8)}
    results = study.run(methods, data, splits=StratifiedKFold(2))
    ax = Figure().add_subplot()
    assert results.plot_critical_difference(ax=ax) is ax
    bars = [list(line.get_xdata()) for line in ax.lines if line.get_color() == "#D55E00"]
    assert bars == [[1.5, 1.5]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("methods", "words"),
    [
        ({"a": DummyClassifier(), "b": DummyClassifier()}, "score the same"),
        ({"a": GaussianNB()}, "only one method"),
        ({"a": KNeighborsClassifier(999), "b": KNeighborsClassifier(998)}, "Every method failed"),
    ],
)
def test_degenerate_studies_are_reported_without_nan(tmp_path, methods, words):
    X, y = problem(0)
    data = {"d": study.Dataset(X, y, folds=[(np.arange(30), np.arange(30, 60))])}
    study.run(methods, data, out=tmp_path, metrics=["roc_auc"])
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert words.lower() in text.lower()
    assert not re.search(r"\b(nan|inf)\b", text)


@pytest.mark.slow
def test_a_split_without_the_rare_class_is_left_out_for_all(tmp_path):
    X, y = problem(0)
    common = np.flatnonzero(y[30:] == 0) + 30
    folds = [(np.arange(30), np.arange(30, 60)), (np.arange(30), common)]
    data = {"d": study.Dataset(X, y, folds=folds)}
    results = study.run({"a": GaussianNB()}, data, out=tmp_path, metrics=["roc_auc"])
    assert results.means().loc["d", "a"] == results.table["roc_auc"][0]
    assert "no method has a roc_auc: 1 of d." in (tmp_path / "report.md").read_text()

    results.write_report(tmp_path, metrics=[])
    assert not [*tmp_path.glob("report.*"), *tmp_path.glob("*/roc_auc*")]
