import inspect
import re
from pathlib import Path

import pytest

import deap_imbalance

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
    commands = re.findall(r"^    (\w+(?:\.\w+)+)", page, re.MULTILINE)
    assert commands
    assert not [
        c for c in commands if not (ROOT / "problems" / f"{c.replace('.', '/')}.py").exists()
    ]
