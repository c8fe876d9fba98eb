"""Which hosts to start workers on, and how many on each."""

import os
import re
import socket
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from numbers import Integral
from pathlib import Path

_HOSTFILE_LINE = re.compile(r"(?P<host>\w[\w.@:-]*|::1)(?:\s+(?:slots=)?(?P<slots>[1-9]\d*))?")


def count_cores() -> int:
    """Count the cores that this process may use, within its affinity and container quota."""
    from joblib import cpu_count  # It imports NumPy, which most processes here can do without.

    return cpu_count()


def worker_count(name: str, requested: int, slots: int | None = None) -> int:
    """Read a count as scikit-learn reads ``n_jobs``: -1 is all slots or cores, -2 all but one."""
    if isinstance(requested, bool) or not isinstance(requested, Integral):
        raise TypeError(f"{name} must be a whole number, not {requested!r}.")
    if requested == 0:
        raise ValueError(f"{name} must be a number of workers, or -1 for all there are, not 0.")
    return int(requested if requested > 0 else max(1, (slots or count_cores()) + 1 + requested))


def find_slots(hostfile: str | os.PathLike[str] | None) -> Counter[str]:
    """Count the slots of each host: in the file, else the allocation, else this machine."""
    if hostfile is not None:
        return _read_hostfile(Path(hostfile))
    if nodes := os.environ.get("SLURM_JOB_NODELIST") or os.environ.get("SLURM_NODELIST"):
        return _slurm_slots(nodes)
    if nodefile := os.environ.get("PBS_NODEFILE"):
        return _read_hostfile(Path(nodefile))
    return Counter(localhost=count_cores())


def place(n_workers: int, slots: Counter[str]) -> Counter[str]:
    """Fill the hosts' slots in order, and deal any further workers round the hosts."""
    placed = Counter(islice(slots.elements(), n_workers))
    placed.update(islice(cycle(slots), n_workers - placed.total()))
    return placed


def is_this_machine(host: str) -> bool:
    """Tell, without asking a name server, whether a name stands for this machine."""
    host, own = host.lower(), socket.gethostname().lower()
    slurm_name = os.environ.get("SLURMD_NODENAME", "").lower()
    names = {"localhost", "127.0.0.1", "::1", own, own.partition(".")[0], slurm_name}
    return host in names or host.partition(".")[0] == own


def _read_hostfile(path: Path) -> Counter[str]:
    slots: Counter[str] = Counter()
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, start=1):
        if not (entry := line.partition("#")[0].strip()):
            continue
        if not (match := _HOSTFILE_LINE.fullmatch(entry)):
            raise ValueError(
                f"{path}, line {number}: expected a host and its number of workers, "
                f"as in 'node1 8', not {entry!r}."
            )
        slots[match["host"]] += int(match["slots"] or 1)
    if not slots:
        raise ValueError(f"{path} names no host.")
    return slots


def _slurm_slots(nodes: str) -> Counter[str]:
    patterns = re.findall(r"(?:[^,\[]|\[[^\]]*\])+", nodes)
    hosts = [host for pattern in patterns for host in _expand(pattern)]
    if counts := os.environ.get("SLURM_TASKS_PER_NODE"):
        cores_each = int(os.environ.get("SLURM_CPUS_PER_TASK", 1))
    else:
        counts, cores_each = os.environ.get("SLURM_JOB_CPUS_PER_NODE", ""), 1
    slots = [
        int(count) * cores_each
        for count, repeats in re.findall(r"(\d+)(?:\(x(\d+)\))?", counts)  # "2(x3),1"
        for _ in range(int(repeats or 1))
    ]
    if len(slots) != len(hosts):
        raise ValueError(
            f"SLURM's nodes {nodes!r} do not match its tasks per node {counts!r}: give a host file."
        )
    return Counter(dict(zip(hosts, slots, strict=True)))


def _expand(pattern: str) -> Iterator[str]:
    """Spell out a SLURM name such as ``rack[1-2]n[08-10,15]``."""
    if not (match := re.fullmatch(r"(.*?)\[([\d,-]+)\](.*)", pattern)):
        yield pattern
        return
    prefix, ranges, rest = match.groups()
    for first, _, last in (part.partition("-") for part in ranges.split(",")):
        for number in range(int(first), int(last or first) + 1):
            yield from _expand(f"{prefix}{number:0{len(first)}d}{rest}")
