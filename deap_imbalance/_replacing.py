"""Writing a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[Path]:
    """Give a temporary path that takes the place of `path` once it is wholly on disk.

    Links stay, and so do permissions, unless the file is to be `private` to its owner. A pipe or
    a device cannot be replaced, and is given as it is.
    """
    given = Path(path)
    with naming(given):
        if _is_stream(given):
            yield given
            return
        final = Path(os.path.realpath(given))
        if final.exists() and not os.access(final, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        ending = "".join(given.suffixes[-2:])[-20:]  # Writers choose a format by it.
        temporary = final.with_name(f".{given.stem[:40]}.{secrets.token_hex(4)}.partial{ending}")
        temporary.touch(0o600 if private else 0o666, exist_ok=False)
        try:
            if final.exists() and not private:
                _copy_permissions(final, temporary)
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(final)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Make an error name the file being written. That of a full disk names none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def _is_stream(path: Path) -> bool:
    """Tell a pipe, a device or an open descriptor, which may lead to a file that a shell holds."""
    if not path.exists():
        return False
    while not (folder := path.parent.resolve()).match("/proc/*/fd") and folder != Path("/dev/fd"):
        if not path.is_symlink():
            return not path.is_file()
        path = folder / path.readlink()
    return True


def _copy_permissions(source: Path, destination: Path) -> None:
    status = source.stat()
    for owner, group in (-1, status.st_gid), (status.st_uid, -1):
        with suppress(OSError, AttributeError):  # Few may give a file away, and none on Windows.
            os.chown(destination, owner, group)
    with suppress(OSError):  # Some file systems have no modes.
        shutil.copymode(source, destination)
