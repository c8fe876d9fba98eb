"""Submit runs and studies to a real SLURM of two nodes, and compare them with serial ones.

    sudo "$(which python)" -m problems.cluster.real_slurm [CHECK ...]

The nodes are private namespaces of this machine, with their own daemons and no sshd. Skipped
without root, or without Debian's slurmctld, slurmd, slurm-client, munge and iproute2; the
check named dask also needs dask-jobqueue. Exits with 1 if a check fails.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import psutil

from ._two_nodes import ADDRESSES, Checks, call, computing, main, processes, results

SCRIPT = shlex.quote(str(Path(__file__).resolve().with_name("slurm_job.sh")))
EVOLVE = "spect --generations 400 --population 8 --set target=None"
BOTH = ["nodea", "nodeb"]
STUDY = """
data = ["spect", "ionosphere"]
methods = ["mogasamp", "smote+svm"]
report.metrics = []
"""
CONFIGURATION = """
ClusterName=two-nodes
SlurmctldHost=nodea
StateSaveLocation=/run/slurm
SlurmdSpoolDir=/run/slurm/%n
SlurmdPidFile=/run/slurm/%n.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
# The nodes need not be as large as they claim, and jobs start and restart without a pause.
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
AuthInfo=cred_expire=10
NodeName=nodea,nodeb CPUs=2 RealMemory=4000
PartitionName=both Nodes=nodea,nodeb Default=YES
"""
DESCRIBE_WORKERS = """
import json, os, socket, psutil
from deap_imbalance.parallel import ScoopPool

def describe(_):
    return socket.gethostname(), "SLURM_STEP_ID" in os.environ, os.environ["LD_LIBRARY_PATH"]

os.environ["LD_LIBRARY_PATH"] = "/from/a/module"
with ScoopPool() as pool:
    workers = pool(describe, range(pool.n_workers))
    shown = " ".join(" ".join(p.info["cmdline"] or []) for p in psutil.process_iter(["cmdline"]))
with open("described.json", "w") as file:
    json.dump([workers, any(key.decode() in shown for key in pool._keys)], file)
"""


def start_slurm(on_nodeb: str) -> None:
    call("mkdir -p /run/munge /run/slurm/nodea /run/slurm/nodeb && mungekey -k /run/munge/key")
    files = (f"--{name}-file=/run/munge/{name}" for name in ("key", "log", "seed"))
    call(f"munged {' '.join(files)}")
    os.environ["SLURM_CONF"] = "/run/slurm/slurm.conf"
    Path(os.environ["SLURM_CONF"]).write_text(CONFIGURATION)
    for daemon in "slurmctld", "slurmd -N nodea", f"{on_nodeb} slurmd -N nodeb":
        subprocess.run(f"{daemon} -L /run/slurm/log", shell=True, check=True)
    if not soon(lambda: call("sinfo -h -t idle -o %D") == "2", 30):
        sys.exit("SLURM did not start:\n" + Path("/run/slurm/log").read_text())


def soon(condition: Callable[[], object], seconds: float = 300) -> bool:
    deadline = time.monotonic() + seconds
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return bool(holds)


class Job:
    """A batch job, and what was seen of it from outside."""

    def __init__(self, arguments: str) -> None:
        self.id = call(f"sbatch --parsable -o /dev/null -e slurm-%j.out {arguments}")
        self.run, self.workers = f"results/job-{self.id}", {}

    def __getitem__(self, field: str) -> str:
        return call(f"squeue -h -t all -j {self.id} -O {field}").split()[0]

    @property
    def log(self) -> str:
        path = Path(f"slurm-{self.id}.out")
        return path.read_text() if path.exists() else ""

    def has_ended(self) -> bool:
        self.workers |= computing()
        return not call("squeue -h")

    def evolves(self) -> None:
        soon(lambda: "generation 0/" in self.log or self.has_ended())

    def succeeds(self) -> bool:
        soon(self.has_ended)
        print(f"--- job {self.id}: {self['State']}\n{self.log}", end="", file=sys.stderr)
        return self["State"] == "COMPLETED"


def evolve(tasks_per_node: int = 1, more: str = "") -> Job:
    return Job(f"--ntasks-per-node={tasks_per_node} {SCRIPT} {EVOLVE} {more}")


@cache
def serial_run() -> dict[str, bytes]:
    call(f"deap-imbalance evolve {EVOLVE} --out serial --no-plots --quiet")
    return results("serial")


@cache
def serial_study() -> pd.DataFrame:
    Path("study.toml").write_text(STUDY)
    call("deap-imbalance study study.toml --out serial-study --quiet")
    return scores("serial-study")


def scores(folder: str) -> pd.DataFrame:
    table = pd.read_csv(Path(folder, "results.csv"))
    return table.drop(columns=table.filter(like="seconds").columns)


def run() -> Checks:
    job = evolve(tasks_per_node=2)
    yield "the serial result, byte for byte", job.succeeds() and results(job.run) == serial_run()
    yield "two workers compute on each node", sorted(job.workers.values()) == sorted(BOTH * 2)


def requeue() -> Checks:
    job = evolve()
    job.evolves()
    call(f"scancel --batch --signal=USR1 {job.id}")  # As the time limit draws near.
    yield "the serial result", job.succeeds() and results(job.run) == serial_run()
    yield "it went on from a checkpoint", (job["RestartCnt"], job.log.count("tion 0/")) == ("1", 1)


def plugin() -> Checks:
    example = Path(__file__).parents[1] / "formulas/formulas.py"
    absent_on_workers = "\nimport os\nassert 'SLURM_STEP_ID' not in os.environ\n"
    Path("formulas.py").write_text(example.read_text() + absent_on_workers)
    arguments = "spect --plugin formulas.py --method formulas --generations 150"
    call(f"deap-imbalance evolve {arguments} --out serial-plugin --no-plots --quiet")
    job = Job(f"--ntasks-per-node=1 {SCRIPT} {arguments}")
    job.evolves()
    call(f"scancel --batch --signal=USR1 {job.id}")
    yield "the serial result", job.succeeds() and results(job.run) == results("serial-plugin")
    yield "it was requeued", job["RestartCnt"] == "1"


def kill() -> Checks:
    job = evolve()
    job.evolves()
    (victim,) = [pid for pid, node in computing().items() if node == "nodeb"]
    psutil.Process(victim).kill()
    yield "the serial result", job.succeeds() and results(job.run) == serial_run()
    yield "the worker is replaced", sorted(job.workers.values()) == [*BOTH, "nodeb"]


def cancel() -> Checks:
    job = evolve(more="--generations 100000")
    job.evolves()
    steps = call(f"squeue -h --steps -j {job.id} -n slurm_job.sh -o '%j %N'").splitlines()
    yield "SLURM has a step on each node", {f"deap-imbalance {node}" for node in BOTH} <= {*steps}
    call(f"scancel {job.id}")
    soon(job.has_ended)
    yield "no process remains", soon(lambda: not processes("deap_imbalance.parallel"), 2)
    yield "a checkpoint remains", Path(job.run, "checkpoint.npz").exists()


def heterogeneous() -> Checks:
    Path("describe.py").write_text(f"#!{sys.executable}{DESCRIBE_WORKERS}")
    job = Job("-w nodea -n1 : -w nodeb -n1 -c2 describe.py")
    workers, key_shows = [], True
    if job.succeeds():
        workers, key_shows = json.loads(Path("described.json").read_text())
    expected = [[node, True, "/from/a/module"] for node in (*BOTH, "nodeb")]
    yield "a worker on each core, in a step, with the environment", workers == expected
    yield "no process shows the key", not key_shows
    yield "srun has no complaint", "srun:" not in job.log


def study() -> Checks:
    serial = serial_study()
    job = Job("-N2 -n2 --wrap 'deap-imbalance study study.toml --out on-scoop --scoop -1'")
    yield "the serial table", job.succeeds() and scores("on-scoop").equals(serial)
    yield "both nodes compute", sorted(job.workers.values()) == BOTH


def dask() -> Checks:
    if not find_spec("dask_jobqueue"):
        print("Skipped the check of Dask, for lack of dask-jobqueue.", file=sys.stderr)
        return
    from dask_jobqueue import SLURMCluster

    serial = serial_study()
    options = {
        "scheduler_options": {"host": ADDRESSES["nodea"], "dashboard": False},
        "job_extra_directives": ["--exclusive"],
    }
    with SLURMCluster(n_workers=2, cores=1, memory="2GB", **options) as cluster:
        cluster.wait_for_workers(2, timeout=120)
        on_dask = f"--dask {cluster.scheduler_address} --quiet"
        call(f"deap-imbalance study study.toml --out on-dask {on_dask}")
        yield "a study gives the serial table", scores("on-dask").equals(serial)
        yield "both nodes compute", sorted(computing("multiprocessing").values()) == BOTH
        call(f"deap-imbalance evolve {EVOLVE} --out run-on-dask --no-plots {on_dask}")
        yield "a run gives the serial result", results("run-on-dask") == serial_run()


CHECKS = {
    each.__name__: each for each in (run, requeue, plugin, kill, cancel, heterogeneous, study, dask)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="CHECK", help=f"of {', '.join(CHECKS)}")
    names = parser.parse_args().names or list(CHECKS)
    if unknown := set(names) - set(CHECKS):
        parser.error(f"there is no check named {unknown.pop()}")

    def checks(on_nodeb: str) -> Checks:
        start_slurm(on_nodeb)
        return ((f"{name}: {what}", holds) for name in names for what, holds in CHECKS[name]())

    sys.exit(main(["slurmctld", "slurmd", "sbatch", "munged"], checks))
