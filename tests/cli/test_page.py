import json
import re
import shlex
import shutil
from html import unescape
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from deap_imbalance import plotting, study
from deap_imbalance.report._curves import curves
from deap_imbalance.report._importance import importance
from deap_imbalance.runs import Rows, Scores, read_history
from deap_imbalance.workflow import _figures

MARKUP, LABEL = "</script><b>", "病気 <i>"
STORED = Path(__file__).parents[1]


@pytest.fixture
def page(command, monkeypatch):
    """Make a run's page with plot, less the other figures, and return its HTML."""
    monkeypatch.setattr(_figures, "_figures", lambda *_: ())
    monkeypatch.setattr(plotting, "animate", lambda *_: None)

    def run(folder="run"):
        command(f"plot {folder}")
        html = Path(folder, "report.html").read_text("utf-8")
        return html.partition("<script>")[0]

    return run


@pytest.fixture
def odd(table):
    """Write odd.csv, with markup in its names and a column that is left out with a warning."""
    frame = table.rename(columns={"dose": MARKUP}).replace({"state": {"ill": LABEL}})
    frame.insert(0, "name", [f"patient-{number}" for number in range(len(frame))])
    frame.to_csv("odd.csv", index=False)
    return frame


def charts(html):
    return json.loads(re.search(r'id="charts">(.*)</script>', html)[1])


def test_the_page_has_the_result_the_warnings_and_no_row(command, page, odd):
    said = command("evolve odd.csv --out run --generations 1 --no-plots --quiet")
    assert not Path("run/report.html").exists()
    html, summary = page(), json.loads(Path("run/metrics.json").read_text("utf-8"))
    assert f"found {summary['test']['confusion_matrix'][1][1]}<" in html
    assert "{:.3f} to {:.3f}".format(*summary["intervals"]["roc_auc"]) in html
    assert said.err.partition("warning: ")[2].strip() in unescape(html)
    assert "Columns left out (1)" in html
    fronts = charts(html)["fronts"]
    assert re.fullmatch(r"an SVM on a balanced sample of \d+ rows", fronts["kind"])
    assert all(
        "36 test rows, it finds" in fronts["about"][i] for i in fronts["generations"][-1]["about"]
    )
    assert f"<th><bdi>{MARKUP}</bdi></th>" in unescape(html)
    assert not [text for text in (MARKUP, LABEL, "patient-") if text in html]
    assert not [dose for dose in odd[MARKUP] if re.search(f"{dose}[],]", html) and dose < -0.5]


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "data.csv --test-share 0.25 --seed 3 --set C=10 --drop age --delimiter , --generations 1",
        "data.csv --cv 2 --time-budget 0 --positive well",
        "data.csv --test data.csv --evaluations 8 --header",
        "spect --test-share 0 --generations 0",
    ],
)
def test_the_pages_command_repeats_the_run(command, page, table, line):
    command(f"evolve {line} --population 4 --out run --no-plots")
    _, *words = shlex.split(unescape(re.search(r'id="command">(.*)</pre>', page())[1]))
    command("", *words, "--out", "again", "--no-plots")
    assert Path("again/metrics.json").read_bytes() == Path("run/metrics.json").read_bytes()


def test_an_unfinished_run_describes_every_generations_front(evolve, page):
    evolve("--method ensemble --population 4 --generations 2")
    Path("run/metrics.json").unlink()
    html = page()
    assert "not finished" in html
    fronts = charts(html)["fronts"]
    for shown, generation in zip(fronts["generations"], read_history("run"), strict=True):
        assert np.allclose(shown["validation"], generation.front, atol=1e-4)
        assert np.allclose(shown["held_out"], generation.held_out, atol=1e-4)
        assert all("learner: " in fronts["about"][place] for place in shown["about"])


@pytest.mark.parametrize("method", ["mogasamp", "ensemble", "ddae", "sampler"])
def test_an_old_folder_gets_a_page(page, method):
    shutil.copytree(STORED / "runs/format-1" / method, "run")
    html = page()
    assert "95% interval" in html
    assert "no longer" not in html


def test_each_point_of_a_front_of_sizes_shows_its_columns_or_its_card(evolve, page):
    evolve("--method features --evaluations 60")
    fronts = charts(page())["fronts"]
    last = fronts["generations"][-1]
    for (_, size), place in zip(last["validation"], last["about"], strict=True):
        names = fronts["about"][place].removeprefix("columns: ").split(", ")
        assert len({*names} & {"dose", "age", "smokes", "ward"}) == size
    evolve("--method scorecard --evaluations 60 --overwrite")
    assert (
        Path("run/scorecard.txt").read_text().strip() in charts(html := page())["fronts"]["cards"]
    )
    assert "<figcaption>Training<" in html
    assert plotting.front(read_history("run")).axes[0].get_xlabel() == "merit, training rows"


def test_plot_gives_a_stored_study_its_page(page, monkeypatch, odd):
    monkeypatch.setattr(study._report, "_figures", lambda *_: ())
    Path("s.toml").write_text(
        'data = ["odd.csv"]\nmethods = ["knn", "c45"]\nreport.metrics = ["roc_auc"]'
    )
    with pytest.warns(UserWarning, match="identifier"):
        best = study.run_file("s.toml", out="study", progress=False).means().iloc[0]
    Path("study/report.html").unlink()
    html = unescape(page("study"))
    assert f"roc_auc: {best.idxmax()} ranks first, with a mean of {best.max():.3f}" in html
    assert "data set 'odd': column 'name' is left out" in html
    assert "deap-imbalance study s.toml --out study<" in html


def test_importance_finds_the_one_column_that_a_model_uses_among_many():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 60))).add_prefix("c")
    y = X["c55"] > 0.8
    model = SimpleNamespace(predict_proba=lambda X: np.outer(X["c55"], [-1, 1]))
    falls = importance(model, Rows.of((X[:100], y[:100]), (X[100:], y[100:]), None))["falls"]
    assert falls[0] == ("c55", pytest.approx(0.5, abs=0.1))
    assert [fall for _, fall in falls[1:]] == pytest.approx([0] * 49)


def test_the_curves_of_many_rows_are_small_and_exact():
    rng = np.random.default_rng(0)
    y = rng.random(200_000) < (risks := rng.random(200_000) ** 9)
    drawn = curves(Scores(1 * (risks > 0.1), np.column_stack([1 - risks, risks]), 1 * y), 1)
    assert len(json.dumps(drawn)) < 30_000
    assert drawn["hits"][drawn["start"]] == (y & (risks > 0.1)).sum()
    assert drawn["alarms"][100] == (~y & (risks >= drawn["thresholds"][100])).sum()
    assert drawn["calibration"]["y"] == pytest.approx(drawn["calibration"]["x"], abs=0.01)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_in_a_browser_it_works_offline_by_keyboard_and_at_phone_width(evolve, page, odd):
    matrix = evolve("--method ensemble --generations 1", data="odd.csv")["test"]["confusion_matrix"]
    page()
    path = Path("run/report.html").resolve()
    assert path.stat().st_size < 2e6
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
        errors, requests = [], []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(path.as_uri())
        tab.wait_for_selector("#calibration canvas", state="attached")

        def cells():
            return [int(tab.inner_text(f"#{id}")) for id in ("passes", "alarms", "misses", "hits")]

        assert cells() == np.ravel(matrix).tolist()
        tab.press("#threshold", "Home")
        assert cells() == [0, 27, 0, 9]
        assert tab.inner_text("#precision") == "25.0%"
        tab.press("#generation", "ArrowLeft")
        assert tab.inner_text("#generation-shown") == "0, after 6 evaluations"
        first = tab.inner_text("#chosen")
        tab.press("#individual", "ArrowDown")
        assert first != tab.inner_text("#chosen")
        assert MARKUP in tab.inner_text("#importance")
        assert tab.locator("b, i").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert (errors, requests) == ([], [path.as_uri()])
