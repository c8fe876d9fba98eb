import shutil
import sys
import textwrap
from pathlib import Path

import cloudpickle
import pytest
from deap import creator

from deap_imbalance.cli import main
from deap_imbalance.register import TABLES, _plugins

FORMULAS = Path(__file__).parents[2] / "problems/formulas/formulas.py"


@pytest.fixture
def forget(tmp_path, monkeypatch):
    """Work in an empty folder. Calling this forgets its plug-ins, as a new process would."""

    def run():
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__file__", "")).startswith(str(tmp_path)):
                if name in cloudpickle.list_registry_pickle_by_value():
                    cloudpickle.unregister_pickle_by_value(module)
                del sys.modules[name]
        for table in TABLES.values():
            for name in table.own():
                del table[name]
        for name in "Formula", "FormulaFitness":
            vars(creator).pop(name, None)
        _plugins.load_installed.cache_clear()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Files change within a second here.
    yield run
    run()


@pytest.fixture
def write(forget):
    def run(name, source):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(source))

    return run


@pytest.fixture
def formulas(forget):
    shutil.copy(FORMULAS, "formulas.py")


@pytest.fixture
def command(forget, capsys):
    """Run a command line with no plug-in loaded beforehand, and return what it wrote."""

    def run(line, status=0):
        forget()
        try:
            code = main(line.split())
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        assert code == status, err
        return out + err

    return run
