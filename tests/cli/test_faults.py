"""Signals, kills, full disks and rivals, each with real processes."""

import json
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from deap_imbalance.runs import read_history

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

RUN = Path("run")
SMALL = "evolve data.csv --out run --population 6 --set target=None --no-plots --quiet"
ENDLESS = f"{SMALL} --generations 1000000"


def replacing_evaluate(body):
    """Return Python that gives the default method another evaluation function."""
    return f"""
import os, signal
from deap_imbalance import MOGASampClassifier
original = MOGASampClassifier._toolbox
def faulty(individual):
    {body}
def toolbox(*arguments):
    made = original(*arguments)
    made.register("evaluate", faulty)
    return made
MOGASampClassifier._toolbox = toolbox
"""


def wait_for(condition, process=None):
    deadline = time.monotonic() + 180
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def going(start, table):
    """Start a run that never ends, and wait for its first checkpoint."""

    def run(options=""):
        process = start(f"{ENDLESS} {options}")
        wait_for((RUN / "checkpoint.npz").exists, process)
        return process, psutil.Process(process.pid).children(recursive=True)

    return run


@pytest.fixture
def check_resumes(evolve, command):
    """Require that the run, taken two generations on, equals one that was never broken."""

    def check(options=""):
        total = len(read_history(RUN)) + 1 if (RUN / "checkpoint.npz").exists() else 2
        resumed = command(f"resume run --generations {total} --json --no-plots {options}")
        assert json.loads(resumed.out) == evolve(f"--generations {total} --set target=None --out b")
        for name in "history.csv", "front.csv", "scores.csv":
            assert (RUN / name).read_bytes() == Path("b", name).read_bytes()
        assert not list(RUN.glob(".*.partial.*"))

    return check


# tests/parallel/test_faults.py sends each signal to each pool.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "stop"),
    [("", signal.SIGINT), ("--jobs 2", signal.SIGINT), ("--scoop 2", signal.SIGTERM)],
)
@pytest.mark.thorough
def test_a_signal_saves_the_run_and_leaves_no_orphan(going, check_resumes, backend, stop):
    process, workers = going(backend)
    assert len(workers) >= 2 if backend else not workers
    for _ in range(2):  # As a terminal does, and as a launcher then does again.
        os.killpg(process.pid, stop)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (128 + stop, "")
    (line,) = err.splitlines()
    assert stop.name in line
    assert "deap-imbalance resume run" in line
    wait_for(lambda: not any(map(is_alive, workers)))
    check_resumes()


@pytest.mark.slow
def test_a_signal_keeps_the_very_last_whole_generation(start, table):
    in_generation_5 = """
import itertools, signal
from deap_imbalance.algorithms import _loop
original, numbers = _loop._evaluate, itertools.count()
def evaluate(*arguments):
    if next(numbers) == 5:
        signal.raise_signal(signal.SIGTERM)
    return original(*arguments)
_loop._evaluate = evaluate
"""
    assert start(ENDLESS, after=in_generation_5).wait(180) == 143
    assert read_history(RUN)[-1].number == 4


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["--jobs 2", "--scoop 2"])
@pytest.mark.thorough
def test_a_killed_run_resumes_on_another_backend(going, check_resumes, refused, backend):
    process, _ = going()
    process.kill()
    process.wait()
    assert "not finished" in refused("predict run data.csv")
    (RUN / ".scores.1.partial.csv").write_text("cut short")
    check_resumes(backend)


@pytest.mark.slow
def test_a_run_killed_before_its_first_checkpoint_resumes(start, check_resumes):
    process = start(ENDLESS, after=replacing_evaluate("os.kill(os.getpid(), signal.SIGKILL)"))
    assert process.wait(180) == -signal.SIGKILL
    assert not (RUN / "checkpoint.npz").exists()
    check_resumes()


@pytest.mark.slow
@pytest.mark.thorough
def test_a_run_that_loses_its_broker_stops_and_resumes(going, check_resumes):
    process, workers = going("--scoop 1")
    (broker,) = [each for each in workers if each.cmdline()[-1].endswith(":broker")]
    broker.kill()
    _, err = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "Traceback" not in err
    assert "deap-imbalance resume run" in err.splitlines()[-1]
    check_resumes()


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["--jobs 2", "--scoop 2"])
def test_a_workers_error_keeps_its_traceback(start, table, backend):
    process = start(f"{SMALL} {backend}", after=replacing_evaluate("raise ValueError('bad luck')"))
    _, err = process.communicate(timeout=180)
    assert process.returncode == 1
    assert "in faulty" in err
    assert "ValueError: bad luck" in err
    assert not RUN.exists()


@pytest.mark.slow
def test_a_held_folder_can_be_plotted_but_not_written(going, command, refused, check_resumes):
    process, _ = going()
    process.send_signal(signal.SIGSTOP)  # It keeps its lock, and its history stays short.
    assert "in use by another run" in refused("resume run")
    assert "in use by another run" in refused(f"{SMALL} --overwrite")
    drawn = command("plot run").out
    assert "fronts.png" in drawn
    assert "roc-curve.png" not in drawn
    process.send_signal(signal.SIGCONT)
    process.terminate()
    assert process.wait(60) == 143
    check_resumes()


@pytest.mark.slow
@pytest.mark.parametrize("line", ["resume run --generations 200 --quiet", f"{SMALL} --overwrite"])
def test_a_full_disk_damages_nothing(evolve, start, check_resumes, line):
    evolve("--set target=None")
    before = (RUN / "checkpoint.npz").read_bytes()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    process = start(line, after=limit)
    (error,) = process.communicate(timeout=180)[1].splitlines()
    assert process.returncode == 1
    assert "File too large" in error
    assert (RUN / "checkpoint.npz").read_bytes() == before
    check_resumes()
