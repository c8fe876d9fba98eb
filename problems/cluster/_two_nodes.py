"""Two nodes on one machine, and ways to watch a command that runs on them.

The nodes are two network namespaces joined by a virtual cable. They live in private mount and
process namespaces, so the machine is not touched, and nothing remains however a check ends.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

ADDRESSES = {"nodea": "10.77.0.1", "nodeb": "10.77.0.2"}
Checks = Iterable[tuple[str, bool]]
_NAMESPACES = ("--net", "--uts", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
_INSIDE = "DEAP_IMBALANCE_TWO_NODES"


def main(programs: list[str], checks: Callable[[str], Checks]) -> int:
    """Print a table of checks, made on nodea; they get the prefix of a command on nodeb."""
    if not (os.environ.get(_INSIDE) and os.getpid() == 1):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
        needed = ["unshare", "nsenter", "ip", *programs]
        if missing := [name for name in needed if not shutil.which(name, path=path)]:
            print(f"Skipped: this machine lacks {', '.join(missing)}.")
            return 0
        if subprocess.run(["unshare", *_NAMESPACES, "true"], capture_output=True).returncode:
            print("Skipped: private namespaces need root.")
            return 0
        # Nothing may lead to a real scheduler.
        own = ("SLURM", "SBATCH", "SCANCEL", "SQUEUE", "PBS_", "PE_", "DASK_")
        variables = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        variables |= {"PATH": path, _INSIDE: "1", "PYTHONPATH": str(Path(__file__).parents[2])}
        again = [sys.executable, "-m", sys.modules["__main__"].__spec__.name, *sys.argv[1:]]
        with tempfile.TemporaryDirectory() as folder:
            return subprocess.call(["unshare", *_NAMESPACES, *again], cwd=folder, env=variables)
    status = 0
    print("| Check | Holds |\n|---|---|", flush=True)
    for check, holds in checks(_set_up()):
        print(f"| {check} | {'yes' if holds else 'NO'} |", flush=True)
        status |= not holds
    return status


def call(command: str) -> str:
    return subprocess.check_output(command, shell=True, text=True).strip()


def _set_up() -> str:
    names = "127.0.0.1 localhost\n{nodea} nodea\n{nodeb} nodeb\n".format(**ADDRESSES)
    Path("etc_hosts").write_text(names)
    call("mount --bind etc_hosts /etc/hosts && mount -t tmpfs -o mode=755 tmpfs /run")
    socket.sethostname("nodea")
    nodeb = subprocess.Popen(
        ["unshare", "--net", "--uts", "sh", "-c", "hostname nodeb; echo; exec sleep infinity"],
        stdout=subprocess.PIPE,
    )
    nodeb.stdout.readline()
    on_nodeb = f"nsenter --target {nodeb.pid} --net --uts"
    call(f"ip link add nodea type veth peer name nodeb && ip link set nodeb netns {nodeb.pid}")
    for host, prefix in (("nodea", ""), ("nodeb", on_nodeb)):
        call(f"{prefix} ip address add {ADDRESSES[host]}/24 dev {host}")
        call(f"{prefix} ip link set {host} up && {prefix} ip link set lo up")
    return on_nodeb


def processes(text: str) -> list[psutil.Process]:
    """Find the live processes of both nodes that have this text in their arguments."""
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if text in " ".join(process.info["cmdline"] or [])]


def computing(text: str = "_scoop_programs:work") -> dict[int, str]:
    """Give the node of each worker that has had work: only then does it load the compiler."""
    nodes = {}
    for process in processes(text):
        with suppress(OSError):
            if "llvmlite" in Path(f"/proc/{process.pid}/maps").read_text():
                at_home = Path(f"/proc/{process.pid}/ns/net").samefile("/proc/self/ns/net")
                nodes[process.pid] = "nodea" if at_home else "nodeb"
    return nodes


def results(folder: str) -> dict[str, bytes]:
    """Read a run's results, of which an unfinished one has none."""
    metrics = Path(folder, "metrics.json")
    files = [metrics, *Path(folder).glob("*.csv")] if metrics.exists() else []
    return {file.name: file.read_bytes() for file in files}
