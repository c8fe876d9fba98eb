"""A change to anything that the user's code reads is a change of its fingerprint."""

import importlib
import sys
import textwrap
import warnings

import pytest

from deap_imbalance import data, evolve, register, study, toolboxes
from deap_imbalance.fingerprints import Reader, changed_names, fingerprint
from deap_imbalance.runs import Checkpoint


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write modules, and import the one named "mine" afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in "mine", "helper", "library":
            sys.modules.pop(name, None)

    def run(mine, **others):
        for name, source in {"mine": mine, **others}.items():
            folder = tmp_path / "site-packages" if name == "library" else tmp_path
            folder.mkdir(exist_ok=True)
            (folder / f"{name}.py").write_text(textwrap.dedent(source))
        forget()
        importlib.invalidate_caches()
        importlib.import_module("deap_imbalance.fingerprints._reading").package_digest.cache_clear()
        return importlib.import_module("mine")

    yield run
    forget()


HELPER = "RATE = VALUE\ndef rate():\n    return RATE"
CASES = {
    "constant": "RATE = VALUE\ndef f():\n    return RATE",
    "helper": "def g():\n    return VALUE\ndef f():\n    return g()",
    "comprehension": "RATE = VALUE\ndef f():\n    return [RATE for _ in range(2)]",
    "setting": "SETTINGS = {'rates': [VALUE]}\nf = lambda: SETTINGS['rates']",
    "module": "import helper\ndef f():\n    return helper.rate()",
    "imported name": "from helper import rate\ndef f():\n    return rate()",
    "module as a value": "import helper\ndef f(name):\n    return getattr(helper, name)",
    "late import": "def f():\n    from helper import RATE\n    return RATE",
    "installed": "import library\ndef f():\n    return library.rate()",
    "class": "class Own:\n    rate = VALUE\nf = Own()",
    "base": "class A:\n    rate = VALUE\nclass B(A):\n    pass\nf = B",
    "property": "class Own:\n    @property\n    def rate(self):\n        return VALUE\nf = Own()",
    "static": "class Own:\n    @staticmethod\n    def rate():\n        return VALUE\nf = Own",
    "cached": "import functools\nRATE = VALUE\n@functools.cache\ndef f():\n    return RATE",
    "compiled": "import numba\nRATE = VALUE\n@numba.njit\ndef f():\n    return RATE",
    "getter": "import operator\nKEY = operator.itemgetter(VALUE)\nf = lambda x: KEY(x)",
    "wrapper": """
        from functools import wraps
        from deap.tools import mutFlipBit
        RATE = VALUE
        @wraps(mutFlipBit)
        def f(bits):
            return mutFlipBit(bits, RATE)
    """,
    "creator": """
        from deap import base, creator
        creator.meta_create("Weighed", base.Fitness, {"weights": (VALUE,)})
        f = lambda: creator.Weighed()
    """,
    "registered": """
        from deap_imbalance import MOGASampClassifier, register
        register.VARIANTS.pop("mine", None)
        register.variant("mine")(lambda toolbox: VALUE)
        f = MOGASampClassifier(variant="mine")
    """,
}


@pytest.mark.parametrize("case", CASES)
def test_a_value_counts_wherever_it_is_kept_and_other_code_does_not(load, case):
    def digest(value, more=""):
        mine = "# A comment.\n" * len(more) + textwrap.dedent(CASES[case]) + more
        helper = HELPER.replace("VALUE", value)
        return fingerprint(load(mine.replace("VALUE", value), helper=helper, library=helper).f)

    first = digest("1")
    assert digest("2") != first
    assert digest("1", "\nOTHER = 3\ndef rival():\n    return OTHER") == first


@pytest.mark.parametrize(
    "reach",
    [
        "globals()['op_' + name]",
        "eval('op_' + name)",
        "getattr(sys.modules[__name__], 'op_' + name)",
        "vars(helper)[name] or helper.OTHER",
        "getattr(helper, name) or helper.OTHER",
    ],
)
def test_a_helper_counts_even_if_its_name_is_computed(load, reach):
    def digest(value):
        helper = f"OTHER = 0\ndef op_small():\n    return {value}\n"
        own = "" if "helper" in reach else helper
        mine = f"import sys, helper\n{own}def f(name):\n    return {reach}"
        return fingerprint(load(mine, helper=helper if "helper" in reach else "").f)

    assert digest(1) == digest(1) != digest(2)


def test_code_that_was_edited_after_its_import_is_not_taken_for_the_new(load, tmp_path):
    old = load("def f():\n    return 1")
    (tmp_path / "mine.py").write_text("def f():\n    return 22")
    assert fingerprint(old.f) != fingerprint(load("def f():\n    return 22").f)


def test_an_attribute_is_not_taken_for_the_global_of_its_name(load):
    source = "population = {}\ndef f(toolbox):\n    return toolbox.population"
    assert fingerprint(load(source.format(1)).f) == fingerprint(load(source.format(2)).f)


def test_a_type_or_an_attribute_is_not_taken_for_a_registered_name(load, monkeypatch):
    mine = load("import numpy\nRATES, g = {}, numpy.vectorize(abs)\nf = lambda: g(RATES)")
    alone = fingerprint(mine.f)
    for name in "dict", "cache":
        monkeypatch.setitem(register.VARIANTS, name, print)
    assert fingerprint(mine.f) == alone


def test_a_changed_class_of_creator_is_named(load):
    source = "from deap import creator\nf = creator.MetaCreator('Genome', {}, dict())"
    then, now = (Reader()(load(source.format(base)).f).reads for base in ("list", "set"))
    assert changed_names(then, now) == ["creator.Genome"]


MUTATION = """
    import logging, random
    from deap_imbalance import toolboxes
    SWAPS, LOG, CALLS, logger = {}, [], 0, logging.getLogger(__name__)

    def mutate(sample, rows):
        global CALLS
        CALLS += 1
        logger.debug("mutating")
        for place in random.sample(range(len(sample) // 2), SWAPS):
            sample[-1 - place] = int(random.choice(rows))
        return (sample,)

    def variant(X, y):
        LOG.append(len(X))
        toolbox = toolboxes.balanced_samples(X, y)
        toolbox.register("mutate", mutate, rows=toolbox.class_rows[1])
        return toolbox
"""


def test_a_study_runs_again_just_the_cells_whose_constant_changed(load, tmp_path, monkeypatch):
    monkeypatch.setattr("deap_imbalance.study._report._files", lambda *_: {})

    def run(mine, out="study", **rivals):
        variants = {"paper": toolboxes.balanced_samples, **rivals, "mine": mine.variant}
        with warnings.catch_warnings(record=True, action="always") as said:
            options = {"seeds": 1, "max_evaluations": 30, "mu": 6, "mutpb": 1}
            results = study.run_variants(variants, ["spect"], out=tmp_path / out, **options)
        lines = (tmp_path / out / "cells.jsonl").read_text().count("\n")
        return results.histories("spect")["mine"], lines, [str(each.message) for each in said]

    first, _, _ = run(mine := load(MUTATION.format(1)))
    assert mine.CALLS and run(mine, rival=toolboxes.balanced_samples) == (first, 3, [])
    second, lines, said = run(load(MUTATION.format(9)))
    assert (lines, said) == (4, ["'mine' runs again in 1 cell(s), because SWAPS changed"])
    assert first != second == run(load(MUTATION.format(9)), "fresh")[0]


@pytest.mark.filterwarnings("ignore:an operator made")
def test_a_checkpoint_refuses_another_constant_and_not_a_longer_log(load, tmp_path):
    def run(mine, ngen):
        toolbox = mine.variant(*data.load("spect"))
        return evolve(toolbox, 4, ngen, mutpb=1, random_state=0, checkpoint=Checkpoint(tmp_path))

    run(mine := load(MUTATION.format(1)), 1)
    assert run(mine, 2).generation == 2
    assert run(load(MUTATION.format(1)), 3).generation == 3
    with pytest.raises(ValueError, match=r"different mutate \(in SWAPS\)"):
        run(load(MUTATION.format(2)), 4)
