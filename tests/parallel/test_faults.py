"""Real processes die here: no run may hang, change its result or leave an orphan."""

import os
import signal
import time
from contextlib import suppress

import psutil
import pytest

from deap_imbalance.parallel import LocalPool

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def healing(Pool):
    with Pool(2, timeout=60) as pool:
        yield pool


@pytest.fixture
def pool(healing):
    """One pool serves every test, for it must always come back to two working workers."""
    yield healing
    deadline = time.monotonic() + 30
    while len(set(healing(lambda _: os.getpid(), range(2)))) < 2:
        assert time.monotonic() < deadline


def test_workers_killed_while_idle_are_replaced(pool, survivors):
    victims = list(map(psutil.Process, pool(lambda _: os.getpid(), range(2))))
    for victim in victims:
        victim.kill()
    assert not survivors(victims)
    with pytest.warns(RuntimeWarning, match="of 2 workers.*signal 9. Starting 1 more"):
        assert pool(abs, range(-20, 0)) == list(range(20, 0, -1))


def test_a_suspended_worker_is_ended_and_its_task_redone(pool, monkeypatch, survivors):
    monkeypatch.setattr(pool, "_timeout", 0.5)
    victim = psutil.Process(pool(lambda _: os.getpid(), [0])[0])
    victim.suspend()
    with pytest.warns(RuntimeWarning, match="time limit of 0.5 s"):
        assert pool(abs, [-1, -2]) == [1, 2]
    assert not survivors([victim])


@pytest.mark.filterwarnings("ignore:Going on with")
def test_a_task_that_always_hangs_is_named(pool, monkeypatch):
    monkeypatch.setattr(pool, "_timeout", 0.3)
    with pytest.raises(TimeoutError, match="The task is sleep on item 40, 600"):
        pool(time.sleep, [0] * 40 + [600] + [0] * 40)


@pytest.mark.filterwarnings("error")
def test_neither_imports_nor_a_busy_caller_count_against_the_time_limit(pool, monkeypatch):
    class SlowToLoad:
        def __reduce__(self):
            return lambda: time.sleep(0.6) or abs, ()

    monkeypatch.setattr(pool, "_timeout", 0.5)
    finished = pool.completed(SlowToLoad(), [-1, -2, -3])
    first = next(finished)
    time.sleep(0.6)
    assert sorted([first, *finished]) == [(0, 1), (1, 2), (2, 3)]


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), "5", True])
def test_a_bad_time_limit_is_refused(Pool, timeout):
    with pytest.raises((TypeError, ValueError), match="timeout must be"):
        Pool(1, timeout=timeout)


def test_a_worker_killed_while_busy_has_its_batch_redone(pool, tmp_path):
    def square(item):
        if item == 7 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            if os.fork() == 0:  # What it leaves behind must not hide its death.
                time.sleep(600)
            (tmp_path / "group").write_text(str(os.getpgrp()))
            os.kill(os.getpid(), signal.SIGKILL)
        return item * item

    with pytest.warns(RuntimeWarning, match="1 of 2 workers"):
        assert pool(square, range(20)) == [item * item for item in range(20)]
    group = int((tmp_path / "group").read_text())
    for process in psutil.process_iter(["status"]):
        if process.info["status"] != psutil.STATUS_ZOMBIE:
            with suppress(ProcessLookupError):
                assert os.getpgid(process.pid) != group


@pytest.mark.filterwarnings("ignore:Going on with")
def test_a_task_that_kills_its_workers_is_named(pool):
    with pytest.raises(ChildProcessError, match=r"3 workers died.*The task is _exit on item 0, 9"):
        pool(os._exit, [9])


def test_a_worker_that_cannot_come_back_is_given_up(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    with LocalPool(1) as pool, pytest.warns(RuntimeWarning) as replacements:
        (tmp_path / "pkgutil.py").write_text("raise SystemExit(4)")
        with pytest.raises(ChildProcessError, match=r"No worker is left.*status 4"):
            pool(os._exit, [9])
    assert len(replacements) == 3


def test_workers_that_cannot_start_are_reported(Pool, tmp_path, monkeypatch):
    (tmp_path / "cloudpickle.py").write_text("raise SystemExit(4)")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ChildProcessError, match=r"could not start.*status 4"), Pool(2):
        pass


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
    ids=["Ctrl-C", "SIGTERM", "kill-9"],
)
def test_busy_workers_end_with_their_parent(Pool, send, number, start_script, survivors, tmp_path):
    script = start_script(f"""
        import pathlib, signal, subprocess
        from deap_imbalance.parallel import {Pool.__name__} as Pool

        def work(name):
            sleeper = subprocess.Popen(["sleep", "600"])
            pathlib.Path(name + ".busy").touch()
            sleeper.wait()

        signal.signal(signal.SIGINT, signal.default_int_handler)
        with Pool(2) as pool:
            pool(work, "ab")
    """)
    while len(list(tmp_path.glob("*.busy"))) < 2:
        assert script.poll() is None, script.stderr.read()
        time.sleep(0.02)
    family = psutil.Process(script.pid).children(recursive=True)
    send(script.pid, number)
    _, stderr = script.communicate(timeout=30)
    assert script.returncode != 0
    assert len(family) >= 4
    assert not survivors(family)
    assert stderr.count("Traceback") == (number == signal.SIGINT)
