"""Refusing a job that cannot fit, before it starts."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

MEGABYTE = 2**20


def require_memory(
    needed: float, job: str, remedy: str | Callable[[], str], on_workers: float = 0
) -> None:
    """Raise MemoryError unless `needed` more bytes are free, beside those that workers need."""
    total = needed + on_workers
    # Looking takes as long as a small fit, and Python itself needs more than this.
    if total > 64 * MEGABYTE and needed > (room := own_room(on_workers)):
        raise MemoryError(
            f"{job} needs about {total / MEGABYTE:,.0f} MB "
            f"and {(room + on_workers) / MEGABYTE:,.0f} MB are free; "
            f"{remedy() if callable(remedy) else remedy}"
        )


def own_room(on_workers: float = 0) -> float:
    """Return the bytes that this process may add. ``ulimit -v`` holds for each process alone."""
    room, process = free_memory() - on_workers, psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) >= 0:
        return min(room, max(0, limit - process.memory_info().vms))
    return room


def free_memory() -> int:
    """Return the bytes that the machine and the cgroup leave to this process and its workers."""
    room = psutil.virtual_memory().available
    if limits := _cgroup_limits():
        used = (process := psutil.Process()).memory_info().rss
        for child in process.children(recursive=True):
            with suppress(psutil.Error):  # It has just ended.
                used += (memory := child.memory_info()).rss - memory.shared
        room = min(room, min(limits) - used)
    return max(0, room)


def _cgroup_limits() -> list[int]:
    """Return the limits that a scheduler or container set on this process's group or above."""
    limits = []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2].lstrip("/"))
            for level in (group, *group.parents):
                for file in (f"{level}/memory.max", f"memory/{level}/memory.limit_in_bytes"):
                    with suppress(OSError, ValueError):  # Absent, or "max".
                        limits.append(int(Path("/sys/fs/cgroup", file).read_text()))
    return limits
