import subprocess
import sys
from importlib.metadata import entry_points, version

import pytest

from deap_imbalance import cli, data


@pytest.mark.slow
@pytest.mark.parametrize("name", ["", "evolve", "resume", "predict", "plot", "study"])
def test_help_imports_no_scientific_library(name):
    line = [sys.executable, "-X", "importtime", "-m", "deap_imbalance", *name.split(), "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.split("|")[-1].strip().split(".")[0] for row in done.stderr.splitlines()}
    assert done.stdout.startswith(f"usage: deap-imbalance {name}")
    assert "argparse" in imported
    assert not imported & {"numpy", "scipy", "pandas", "sklearn", "numba", "matplotlib", "deap"}


def test_the_script_is_installed():
    (script,) = entry_points(group="console_scripts", name="deap-imbalance")
    assert script.load() is cli.main


def test_version(command):
    assert command("--version").out == f"deap-imbalance {version('deap-imbalance')}\n"


def test_help_names_every_bundled_table(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    text = command("evolve --help").out
    assert [name for name in data.NAMES if name not in text] == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "COMMAND"),
        ("evolv", "evolve"),
        ("evolve --method nsga", "mogasamp"),
        ("evolve --population 0", "--population"),
        ("evolve --generations -1", "--generations"),
        ("evolve --generations 2.5", "--generations"),
        ("evolve --mutation-rate 1.5", "from 0 to 1"),
        ("evolve --crossover-rate nan", "from 0 to 1"),
        ("evolve --test-share 1", "below 1"),
        ("evolve --seed -1", "--seed"),
        ("evolve --test a.csv --fold 2", "not allowed"),
        ("evolve --jobs 2 --scoop 2", "not allowed"),
        ("evolve --gen 2", "--gen"),
        ("predict run", "FILE"),
    ],
)
def test_a_wrong_command_line_is_one_line(refused, line, cause):
    assert cause in refused(line, status=2)


def test_a_warning_is_one_line_and_said_once(command, table):
    table.insert(0, "name", [f"patient {row}" for row in table.index])
    table.to_csv("data.csv", index=False)
    (line,) = command("evolve data.csv --quiet --no-plots").err.splitlines()
    assert line.startswith("deap-imbalance: warning: column 'name' is left out")


def test_a_job_too_large_is_one_line_that_names_the_option(refused, table, monkeypatch):
    monkeypatch.setattr("deap_imbalance._memory.free_memory", lambda: 2**30)
    assert "; --population " in refused("evolve data.csv --population 100000000")


@pytest.mark.slow
def test_a_run_without_plots_imports_no_library_that_it_does_not_use(start, table):
    after = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    out, _ = start("evolve data.csv --no-plots --quiet --generations 1", after=after).communicate()
    assert "deap" in out.split()
    assert not {"imblearn", "matplotlib", "sklearn.model_selection", "zmq"} & set(out.split())
