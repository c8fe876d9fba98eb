"""What a stored result says of its origin: library versions, or the error that stopped it."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

_LIBRARIES = (
    *("deap-imbalance", "deap", "scikit-learn", "imbalanced-learn"),
    *("numpy", "scipy", "pandas", "numba", "lightgbm"),
)


def versions(others: Iterable[str] = ()) -> dict[str, str]:
    """Return the versions of Python, of our libraries, and of those `others` that have one."""
    found = {"python": platform.python_version()}
    for name in (*_LIBRARIES, *others):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def one_line(error: BaseException | str) -> str:
    """Return an error's type and message."""
    return " ".join(f"{type(error).__name__}: {error}".split())
