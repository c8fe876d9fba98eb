"""What a job may take of a cluster's machine and of its file system."""

import errno
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from deap_imbalance import MOGASampClassifier, _memory, data
from deap_imbalance.parallel import LocalPool, ScoopPool, workers_memory
from deap_imbalance.runs import _disk, locked


def test_the_memory_check_counts_workers_and_names_a_number_that_fits(monkeypatch):
    monkeypatch.setattr(_memory, "free_memory", lambda: 500 * _memory.MEGABYTE)
    model = MOGASampClassifier(generations=0)
    with pytest.raises(MemoryError, match=r"on 8 workers needs .* 3 workers on this machine would"):
        model.fit(*data.load("spect"), map=LocalPool(8))


def test_only_local_workers_that_get_work_count_and_imports_only_once(tmp_path):
    (tmp_path / "hosts").write_text("far 50\nlocalhost 3\n")
    pool = ScoopPool(hostfile=tmp_path / "hosts")
    assert workers_memory(pool, 10, most=40) == (3, 10 + 150 * 2**20)
    pool._is_warm = True
    assert workers_memory(pool, 10, most=2) == (2, 10)
    assert workers_memory(map, 10, most=40) == (0, 0)


@pytest.fixture
def without_flock(request, monkeypatch):
    number = getattr(request, "param", errno.ENOSYS)

    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    monkeypatch.setattr(_disk, "_LEASE_SECONDS", 0.1)


@pytest.mark.slow
def test_without_flock_a_live_holder_keeps_the_folder(without_flock, tmp_path, monkeypatch):
    monkeypatch.setattr(_disk, "_LEASE_SECONDS", 0.8)
    with locked(tmp_path), locked(tmp_path), ThreadPoolExecutor(1) as other:
        attempt = other.submit(lambda: locked(tmp_path).__enter__())
        with pytest.raises(OSError, match="in use by another run"):
            attempt.result()
    assert not (tmp_path / ".lease").exists()


@pytest.mark.parametrize("without_flock", [errno.ENOSYS, errno.ENOLCK], indirect=True)
def test_without_flock_a_job_killed_on_another_node_lets_go(without_flock, tmp_path):
    with locked(tmp_path):
        lease = (tmp_path / ".lease").read_text()
    assert socket.gethostname() in lease
    (tmp_path / ".lease").write_text(lease.replace(socket.gethostname(), "another-node"))
    (tmp_path / ".lock").write_text("4321\nanother-node\n")  # As an earlier release leaves it.
    with locked(tmp_path):
        assert "another-node" not in (tmp_path / ".lease").read_text()
