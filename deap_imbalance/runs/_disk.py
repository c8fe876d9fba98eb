"""The format's version, and the lock that keeps a second process out of a folder."""

import errno
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

FORMAT_VERSION = 3
_WITHOUT_FLOCK = errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP
_LEASE_SECONDS = 30.0


@contextmanager
def locked(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Hold a folder, creating it if need be, against every other process and thread.

    The lock is the operating system's, so that it ends with its process, even after ``kill -9``.
    A file system without ``flock`` gets a lease, which the holder keeps renewing. It then takes
    half a minute to tell whether a holder on another machine is alive.

    Raises
    ------
    OSError
        If another holds the folder.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder, locked(folder), locked(folder):
    ...     print("the holder may lock again")
    the holder may lock again
    """
    Path(folder).mkdir(parents=True, exist_ok=True)
    try:
        lock = _acquired(Path(folder).resolve())
    except Timeout:
        raise OSError(f"{folder} is in use by another run") from None
    try:
        yield
    finally:
        lock.release()


def _acquired(folder: Path) -> BaseFileLock:
    # FileLock's own fallback is a marker that no other machine would ever dare to remove.
    lock: BaseFileLock = FileLock(folder / ".lock", is_singleton=True, fallback_to_soft=False)
    try:
        lock.acquire(timeout=0)
    except OSError as error:
        if error.errno not in _WITHOUT_FLOCK:
            raise
        lock = SoftFileLease(
            folder / ".lease", lease_duration=_LEASE_SECONDS, on_compromise=_warn, is_singleton=True
        )
        lock.acquire(timeout=1.5 * _LEASE_SECONDS)
    return lock


def _warn(loss: Any) -> None:
    message = f"The lease {loss.lock_file} was lost, so another run may be using its folder."
    warnings.warn(message, RuntimeWarning, stacklevel=1)
