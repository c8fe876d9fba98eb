"""What is particular to ScoopPool: SCOOP itself, ports and other hosts."""

import pickle
import shlex
import sys
import time

import psutil
import pytest
import zmq

from deap_imbalance.parallel import LocalPool, ScoopPool

pytestmark = pytest.mark.slow


def family_of(pool):
    """Open the pool, and return the processes that this started."""
    before = set(psutil.Process().children(recursive=True))
    pool.__enter__()
    return set(psutil.Process().children(recursive=True)) - before


def listeners(processes):
    links = [link for process in processes for link in process.net_connections()]
    return [link.laddr for link in links if link.status == psutil.CONN_LISTEN]


@pytest.fixture(scope="module")
def scoop_family():
    pool = ScoopPool(2)
    yield pool, family_of(pool)
    pool.__exit__()


@pytest.fixture
def fake_ssh(tmp_path, private_network):
    """An ssh that logs its arguments and runs the command here, after a chatty login."""
    if not private_network:
        pytest.skip("A pool with other hosts listens on every interface.")
    path = tmp_path / "ssh"
    path.write_text(
        '#!/bin/sh\necho "$@" >> ssh.log\n'
        "while [ $# -gt 2 ]; do shift; done\n"
        '[ "$1" = down ] && exit 255\n'
        "printf 'Welcome!\\nmodules loaded'\n"
        'exec env -i ON_HOST="$1" SSH_CONNECTION="127.0.0.1 1 127.0.0.1 22" /bin/sh -c "$2"\n'
    )
    path.chmod(0o755)
    return shlex.quote(str(path))


def test_tasks_run_as_futures_on_scoop_workers(scoop_family):
    def where(_):
        import scoop
        from scoop import _control, futures

        nested = list(futures.map(abs, [-1, -2]))
        return scoop.IS_RUNNING, type(_control.current).__name__, nested

    pool, _ = scoop_family
    assert pool(where, range(4)) == [(True, "Future", [1, 2])] * 4


def test_one_machine_listens_on_one_loopback_port(scoop_family):
    _, family = scoop_family
    assert [address.ip for address in listeners(family)] == ["127.0.0.1"]


def test_a_local_pool_listens_nowhere():
    pool = LocalPool(2)
    found = listeners(family_of(pool))
    pool.__exit__()
    assert found == []


def test_the_broker_ignores_a_peer_without_the_runs_key(scoop_family):
    pool, family = scoop_family
    (address,) = listeners(family)
    with zmq.Context() as context, context.socket(zmq.DEALER) as stranger:
        stranger.linger = 0
        stranger.connect(f"tcp://127.0.0.1:{address.port}")
        stranger.send_multipart([b"I", pickle.dumps({})])  # Stock SCOOP answers this greeting.
        assert not stranger.poll(500)
    assert pool(abs, [-1, -2]) == [1, 2]


@pytest.mark.filterwarnings("ignore:Going on with")
def test_a_lost_host_is_started_again_but_a_lost_broker_stops_the_run(survivors):
    pool = ScoopPool(1)
    family = family_of(pool)
    programs = {process.cmdline()[-1].rpartition(":")[2]: process for process in family}
    assert not any(key.decode() in " ".join(p.cmdline()) for key in pool._keys for p in family)
    programs["keep"].kill()
    assert not survivors([programs["work"]])
    with pytest.warns(RuntimeWarning, match="the workers' parent on localhost was killed"):
        assert pool(abs, [-1]) == [1]
    programs["broker"].kill()
    with pytest.raises(ChildProcessError, match="No worker is left: SCOOP's broker"):
        pool(time.sleep, [60])
    assert not survivors(family)


def test_other_hosts_are_reached_by_ssh_with_a_warning(run_script, fake_ssh, tmp_path):
    (tmp_path / "hosts").write_text("localhost 1\nfar 2\n")
    done = run_script(f"""
        import os
        from deap_imbalance.parallel import ScoopPool

        def where(_):
            return os.environ.get("ON_HOST", "here"), os.environ["OMP_NUM_THREADS"]

        sent = {{"LD_LIBRARY_PATH": "/opt/my lib", "NUMBA_CACHE_DIR": "cache"}}
        os.environ.update(sent, API_TOKEN="private")
        with ScoopPool(hostfile="hosts", ssh={fake_ssh!r} + " -p 2222") as pool:
            print(pool(where, range(3)))
            far = pool(lambda _: dict(os.environ), range(3))[2]
        assert sent.items() <= far.items() and "API_TOKEN" not in far
    """)
    assert done.stdout == "[('here', '1'), ('far', '1'), ('far', '1')]\n", done.stderr
    assert done.returncode == 0, done.stderr
    assert "the network must be trusted" in done.stderr
    (call,) = (tmp_path / "ssh.log").read_text().splitlines()
    assert call.startswith("-p 2222")
    assert sys.executable in call
    assert "HostKey" not in call
    assert "KnownHosts" not in call


def test_a_host_that_cannot_be_reached_is_named(run_script, fake_ssh, tmp_path):
    (tmp_path / "hosts").write_text("localhost 1\ndown 1\n")
    done = run_script(f"""
        from deap_imbalance.parallel import ScoopPool

        with ScoopPool(hostfile="hosts", ssh={fake_ssh!r}):
            pass
    """)
    assert done.returncode == 1
    assert "could not start: ssh to down exited with status 255" in done.stderr


def test_a_slurm_job_outlives_one_of_its_nodes(run_script, fake_ssh):
    done = run_script(f"""
        import os, signal
        from deap_imbalance.parallel import ScoopPool

        def square(item):
            if os.environ["ON_HOST"] == "n2" and not os.path.exists("failed"):
                open("failed", "w").close()
                os.kill(os.getppid(), signal.SIGKILL)
                signal.pause()
            return item * item

        os.environ.update(SLURM_JOB_NODELIST="n[1-2]", SLURM_TASKS_PER_NODE="1(x2)")
        with ScoopPool(ssh={fake_ssh!r}) as pool:
            print(pool(square, range(5)))
    """)
    assert done.stdout == "[0, 1, 4, 9, 16]\n", done.stderr
    assert "Going on with 1 of 2 workers: ssh to n2" in done.stderr
