"""One version of a method for each column. A cell's key ends in that of the code that ran it."""

from collections.abc import Collection, Iterable
from functools import cache

from .._provenance import versions
from ..fingerprints import fingerprint, package_digest
from ._cell import Cell

# A new release of one of these can change what a method does.
_LEARNING = "deap", "scikit-learn", "imbalanced-learn", "lightgbm"
_MARK = "@"


def unversioned(key: str) -> str:
    """Return a stored cell's key as `cells_of` made it."""
    return key.partition(_MARK)[0]


def endings(cells: Iterable[Cell], done: Collection[str]) -> dict[str, str]:
    """Return what the keys of each method's cells end in.

    A column that another version has completed stays as it is. Any other is all today's.
    """
    stored = [key.removeprefix(unversioned(key)) for key in done]
    latest_first = list(dict.fromkeys([_today(), *reversed(stored)]))
    columns: dict[str, list[str]] = {}
    for cell in cells:
        columns.setdefault(cell.method, []).append(cell.key)

    def ending_of(keys: list[str]) -> str:
        whole = (each for each in latest_first if all(key + each in done for key in keys))
        return next(whole, _today())

    return {method: ending_of(keys) for method, keys in columns.items()}


@cache
def _today() -> str:
    installed = versions()
    libraries = [installed.get(name) for name in _LEARNING]
    return _MARK + fingerprint([package_digest("deap_imbalance"), libraries])[:8]
