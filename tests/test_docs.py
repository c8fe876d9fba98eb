import doctest
import inspect
import re
import sys
from pathlib import Path

import pytest

import deap_imbalance
from deap_imbalance import cli, estimators, study

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "problems/README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{path}#{anchor}"


@each_page
def test_every_python_example_is_a_doctest(page):
    assert not re.findall(r"```python\n(?!>>> ).*", page.read_text("utf-8"))


def test_the_api_page_has_every_public_module():
    names = [n for n in deap_imbalance.__all__ if inspect.ismodule(getattr(deap_imbalance, n))]
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert re.findall(r"::: deap_imbalance\.(\w+)", page) == sorted(names)


def test_every_benchmarks_command_is_a_script():
    page = (ROOT / "docs/benchmarks.md").read_text("utf-8")
    commands = re.findall(r"^    (\w+)\.(\w+)", page, re.MULTILINE)
    assert commands
    assert not [c for c in commands if not (ROOT / "problems" / c[0] / f"{c[1]}.py").exists()]


def test_one_entry_gives_the_extending_pages_toolbox_a_command(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs/extending.md").read_text("utf-8")
    sources = [example.source for example in doctest.DocTestParser().get_examples(page)]
    definitions = [s for s in sources if s.startswith(("from", "import", "def", "class", "@"))]
    (tmp_path / "subsets.py").write_text("".join(definitions))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "subsets", raising=False)
    name, *entry = re.search(r'`"(\w+)": Method\("(.*)", "(.*)"\)`', page).groups()
    monkeypatch.setitem(estimators.METHODS, name, estimators.Method(*entry))
    run = str(tmp_path / "run")
    assert cli.main(["evolve", "spect", "--method", name, "--out", run, "--no-plots"]) == 0
    assert cli.main(["resume", run, "--generations", "2", "--no-plots"]) == 0
    X, y = deap_imbalance.data.load("spect")
    assert deap_imbalance.load_model(run).score(X, y) > 0.5
    assert type(study.baseline(name)).__name__ == "SubsetClassifier"
