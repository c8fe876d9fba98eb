"""Real processes die here: no run may hang, change its result or leave an orphan."""

import os
import signal
import time
from contextlib import suppress

import psutil
import pytest

pytestmark = pytest.mark.slow


def test_a_worker_killed_while_idle_is_done_without(Pool, survivors):
    with Pool(2) as pool:
        victim = psutil.Process(pool(lambda _: os.getpid(), [0])[0])
        victim.kill()
        assert not survivors([victim])
        with pytest.warns(RuntimeWarning, match="1 of 2 workers.*killed by signal 9"):
            assert pool(abs, range(-20, 0)) == list(range(20, 0, -1))
        assert pool(abs, [-1, -2]) == [1, 2]


def test_a_worker_killed_while_busy_has_its_batch_redone(Pool, tmp_path):
    def square(item):
        if item == 7 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            if os.fork() == 0:  # What it leaves behind must not hide its death.
                time.sleep(600)
            (tmp_path / "group").write_text(str(os.getpgrp()))
            os.kill(os.getpid(), signal.SIGKILL)
        return item * item

    with Pool(2) as pool, pytest.warns(RuntimeWarning, match="1 of 2 workers"):
        assert pool(square, range(20)) == [item * item for item in range(20)]
    group = int((tmp_path / "group").read_text())
    for process in psutil.process_iter(["status"]):
        if process.info["status"] != psutil.STATUS_ZOMBIE:
            with suppress(ProcessLookupError):
                assert os.getpgid(process.pid) != group


@pytest.mark.filterwarnings("ignore:Going on with")
@pytest.mark.parametrize(
    ("n_workers", "message"), [(2, "No worker is left"), (4, "3 workers died on the same task")]
)
def test_a_task_that_kills_its_workers_stops_the_run(Pool, n_workers, message):
    with Pool(n_workers) as pool, pytest.raises(ChildProcessError, match=message):
        pool(os._exit, [9])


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
