"""Which hosts to start workers on, and how many on each."""

import os
import re
import socket
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

_HOSTFILE_LINE = re.compile(r"(?P<host>\w[\w.@:-]*|::1)(?:\s+(?:slots=)?(?P<slots>[1-9]\d*))?")


class Host(NamedTuple):
    """A machine, and in a heterogeneous SLURM job the component that it is part of."""

    name: str
    component: int | None = None


def count_cores() -> int:
    """Count the cores that this process may use, within its affinity, quota and granted slots."""
    from joblib import cpu_count  # It imports NumPy, which most processes here can do without.

    return min(cpu_count(), _granted("NSLOTS") or cpu_count())


def worker_count(name: str, requested: int, slots: int | None = None) -> int:
    """Read a count as scikit-learn reads ``n_jobs``: -1 is all slots or cores, -2 all but one."""
    if isinstance(requested, bool) or not isinstance(requested, Integral):
        raise TypeError(f"{name} must be a whole number, not {requested!r}.")
    if requested == 0:
        raise ValueError(f"{name} must be a number of workers, or -1 for all there are, not 0.")
    return int(requested if requested > 0 else max(1, (slots or count_cores()) + 1 + requested))


def find_slots(hostfile: str | os.PathLike[str] | None) -> Counter[Host]:
    """Count the slots of each host: in the file, else the allocation, else this machine."""
    if hostfile is not None:
        return _read_hostfile(Path(hostfile))
    if n_components := _granted("SLURM_HET_SIZE"):
        return sum(map(_slurm_slots, range(n_components)), Counter())
    if os.environ.get("SLURM_JOB_NODELIST") or os.environ.get("SLURM_NODELIST"):
        return _slurm_slots(None)
    if nodefile := os.environ.get("PBS_NODEFILE"):
        # PBS Pro writes a line for each MPI process, by default one however many cores it has.
        lines = _read_hostfile(Path(nodefile))
        return lines | Counter(dict.fromkeys(lines, _granted("NCPUS")))
    if nodefile := os.environ.get("PE_HOSTFILE"):
        return _read_hostfile(Path(nodefile), n_columns=2)  # Then come the queue and the cores.
    return Counter({Host("localhost"): _granted("NSLOTS") or count_cores()})


def place(n_workers: int, slots: Counter[Host]) -> Counter[Host]:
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


def _granted(variable: str) -> int:
    """Read a scheduler's count, or 0 if there is none."""
    return int(value) if (value := os.environ.get(variable, "").strip()).isdecimal() else 0


def _read_hostfile(path: Path, n_columns: int | None = None) -> Counter[Host]:
    slots: Counter[Host] = Counter()
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, start=1):
        if not (entry := " ".join(line.partition("#")[0].split()[:n_columns])):
            continue
        if not (match := _HOSTFILE_LINE.fullmatch(entry)):
            raise ValueError(
                f"{path}, line {number}: expected a host and its number of workers, "
                f"as in 'node1 8', not {entry!r}."
            )
        slots[Host(match["host"])] += int(match["slots"] or 1)
    if not slots:
        raise ValueError(f"{path} names no host.")
    return slots


def _slurm_slots(component: int | None) -> Counter[Host]:
    def read(name: str) -> str:
        suffix = "" if component is None else f"_HET_GROUP_{component}"
        return os.environ.get(f"SLURM_{name}{suffix}", "")

    nodes = read("JOB_NODELIST") or read("NODELIST")
    patterns = re.findall(r"(?:[^,\[]|\[[^\]]*\])+", nodes)
    hosts = [Host(name, component) for pattern in patterns for name in _expand(pattern)]
    if counts := read("TASKS_PER_NODE"):
        cores_each = int(read("CPUS_PER_TASK") or 1)
    else:
        counts, cores_each = read("JOB_CPUS_PER_NODE"), 1
    slots = [
        int(count) * cores_each
        for count, repeats in re.findall(r"(\d+)(?:\(x(\d+)\))?", counts)  # "2(x3),1"
        for _ in range(int(repeats or 1))
    ]
    if not hosts or len(slots) != len(hosts):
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
