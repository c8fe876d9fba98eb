import socket

import pytest

from deap_imbalance.parallel import LocalPool, ScoopPool
from deap_imbalance.parallel._hosts import is_this_machine


@pytest.fixture
def hostfile(tmp_path):
    path = tmp_path / "hosts"
    path.write_text("a 2\nb 3\n")
    return path


@pytest.mark.parametrize(
    ("n_workers", "hosts"),
    [
        (-1, {"a": 2, "b": 3}),
        (-2, {"a": 2, "b": 2}),
        (1, {"a": 1}),
        (3, {"a": 2, "b": 1}),
        (8, {"a": 4, "b": 4}),
    ],
)
def test_workers_fill_the_hosts_in_order(hostfile, n_workers, hosts):
    assert ScoopPool(n_workers, hostfile).hosts == hosts


def test_a_host_file_as_people_save_it(hostfile):
    text = "\ufeff# nodes\r\n\r\n  a\t2  # login\r\nme@b.lab slots=3\r\nc\r\nc"
    hostfile.write_bytes(text.encode())
    assert ScoopPool(hostfile=hostfile).hosts == {"a": 2, "me@b.lab": 3, "c": 2}


@pytest.mark.parametrize("line", ["a two", "a 0", "a -1", "-v 2", "a;b 2"])
def test_a_bad_line_is_named(hostfile, line):
    hostfile.write_text(f"ok 1\n{line}\n")
    with pytest.raises(ValueError, match="hosts, line 2"):
        ScoopPool(2, hostfile)


def test_an_empty_or_missing_host_file_is_refused(hostfile):
    hostfile.write_text("# none yet\n")
    with pytest.raises(ValueError, match="names no host"):
        ScoopPool(2, hostfile)
    with pytest.raises(FileNotFoundError):
        ScoopPool(2, hostfile.with_name("missing"))


@pytest.mark.parametrize(
    ("variables", "hosts"),
    [
        (
            {"SLURM_JOB_NODELIST": "n[09-10,15],gpu", "SLURM_TASKS_PER_NODE": "2(x3),1"},
            {"n09": 2, "n10": 2, "n15": 2, "gpu": 1},
        ),
        (
            {"SLURM_NODELIST": "r[1-2]n[1,3]", "SLURM_JOB_CPUS_PER_NODE": "4(x4)"},
            {"r1n1": 4, "r1n3": 4, "r2n1": 4, "r2n3": 4},
        ),
        (
            {"SLURM_JOB_NODELIST": "n1", "SLURM_TASKS_PER_NODE": "1", "SLURM_CPUS_PER_TASK": "16"},
            {"n1": 16},
        ),
        (
            {  # A heterogeneous job: the plain names describe its first component alone.
                "SLURM_HET_SIZE": "2",
                "SLURM_JOB_NODELIST": "n1",
                "SLURM_TASKS_PER_NODE": "1",
                "SLURM_CPUS_PER_TASK": "3",
                "SLURM_JOB_NODELIST_HET_GROUP_0": "n1",
                "SLURM_TASKS_PER_NODE_HET_GROUP_0": "1",
                "SLURM_CPUS_PER_TASK_HET_GROUP_0": "3",
                "SLURM_JOB_NODELIST_HET_GROUP_1": "n[1-2]",
                "SLURM_TASKS_PER_NODE_HET_GROUP_1": "1,2",
            },
            {"n1": 4, "n2": 2},
        ),
    ],
)
def test_a_slurm_allocation(monkeypatch, variables, hosts):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert ScoopPool().hosts == hosts


def test_a_host_file_comes_before_an_allocation(monkeypatch, hostfile):
    monkeypatch.setenv("SLURM_JOB_NODELIST", "n[1-2]")
    monkeypatch.setenv("SLURM_TASKS_PER_NODE", "2")
    with pytest.raises(ValueError, match="give a host file"):
        ScoopPool()
    assert ScoopPool(hostfile=hostfile).hosts == {"a": 2, "b": 3}


@pytest.mark.parametrize(
    ("lines", "n_cpus", "hosts"),
    [
        ("a b a b b", "", {"a": 2, "b": 3}),  # Torque
        ("a", "16", {"a": 16}),  # select=1:ncpus=16
        ("a b", "16", {"a": 16, "b": 16}),  # select=2:ncpus=16
        ("a a b b", "2", {"a": 2, "b": 2}),  # select=2:ncpus=2:mpiprocs=2
        ("a a b b", "1", {"a": 2, "b": 2}),  # The same with ompthreads=1
    ],
)
def test_a_pbs_allocation(monkeypatch, hostfile, lines, n_cpus, hosts):
    hostfile.write_text(lines.replace(" ", "\n"))
    monkeypatch.setenv("PBS_NODEFILE", str(hostfile))
    monkeypatch.setenv("NCPUS", n_cpus)
    assert ScoopPool().hosts == hosts


def test_a_grid_engine_allocation(monkeypatch, hostfile):
    monkeypatch.setenv("NSLOTS", "1")
    assert ScoopPool().hosts == {"localhost": 1}
    assert LocalPool().n_workers == 1
    hostfile.write_text("a.lab 4 all.q@a.lab UNDEFINED\nb 2 all.q@b 0,0:0,1\nb 1 long.q@b <NULL>\n")
    monkeypatch.setenv("NSLOTS", "7")
    monkeypatch.setenv("PE_HOSTFILE", str(hostfile))
    assert ScoopPool().hosts == {"a.lab": 4, "b": 3}


@pytest.mark.parametrize(
    ("options", "program"), [({}, "srun"), ({"tunnel": True}, "ssh"), ({"ssh": "rsh -l me"}, "rsh")]
)
def test_a_slurm_job_uses_srun_unless_told_otherwise(monkeypatch, hostfile, options, program):
    def launcher(**options):
        pool = ScoopPool(**options)
        pool._port = 1
        return pool._way_to(pool._places[0]).command[0]

    for name, value in {"JOB_ID": "7", "JOB_NODELIST": "far", "TASKS_PER_NODE": "1"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    monkeypatch.setenv("PATH", str(hostfile.parent))
    assert launcher() == "ssh"
    hostfile.with_name("srun").touch(0o755)
    assert launcher(**options) == program
    assert launcher(hostfile=hostfile) == "ssh"


@pytest.mark.parametrize("own_name", ["node1", "node1.lab"])
def test_this_machine_is_known_by_its_names(monkeypatch, own_name):
    monkeypatch.setattr(socket, "gethostname", lambda: own_name)
    assert all(map(is_this_machine, ["localhost", "127.0.0.1", "node1", "Node1.lab"]))
    assert not any(map(is_this_machine, ["node10", "node2.lab"]))
