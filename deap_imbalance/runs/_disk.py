"""Writing so that a crash or a second process damages nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

FORMAT_VERSION = 2


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path that takes the place of `path` once it is wholly on disk."""
    final = Path(path)
    temporary = final.with_name(f".{final.stem}.{os.getpid()}.partial{final.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)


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
