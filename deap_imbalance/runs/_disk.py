"""The format's version, and the lock that keeps a second process out of a folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

FORMAT_VERSION = 2


@contextmanager
def locked(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Hold a folder, creating it if need be, against every other process and thread.

    The lock is the operating system's, so that it ends with its process, even after ``kill -9``.

    Parameters
    ----------
    folder : path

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
    lock = FileLock(Path(folder).resolve() / ".lock", timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise OSError(f"{folder} is in use by another run") from None
    try:
        yield
    finally:
        lock.release()
