"""A fingerprint of a value, and of all the user's code that it leads to."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, Self

from .._own_code import is_library, is_own, module_of, package_of
from ..register import TABLES
from ._describing import Describer, digest
from ._variables import Variable, of_class, of_function

_COMPILED_BY = f" ({sys.implementation.cache_tag})"
# For a variable that a run in this process has changed: its digests after the run and before it.
_changed_by_runs: dict[tuple[int, str], tuple[Variable, str, str]] = {}


class Fingerprint(NamedTuple):
    """The digest of a value, and by name those of the helpers and variables that it reads."""

    digest: str
    reads: dict[str, str]

    @property
    def whole(self) -> str:
        """One digest for both."""
        return Describer().digest(self) if self.reads else self.digest


class Reader:
    """Takes fingerprints before a run. Keep it open, by ``with``, until the run is over.

    What the run itself then does to a variable, such as a log or a cache, is no change to the next
    reader: that sees it as it was before, and so as a new process would.

    Its `generators` are the user's own random generators that it has met, each with its name.
    """

    def __init__(self) -> None:
        self._first_seen: dict[tuple[int, str], tuple[Variable, str]] = {}
        self.generators: dict[Any, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for key, (variable, before) in self._first_seen.items():
            if (after := Describer().variable_digest(variable.value())) != before:
                _changed_by_runs[key] = variable, after, before

    def __call__(self, thing: Any) -> Fingerprint:
        """Return a thing's fingerprint."""
        describer, reads = Describer(), defaultdict(list)
        own_digest = describer.digest(thing)
        for code in describer.met:  # The list grows, as one piece of code leads to the next.
            for name, its_digest in self._read(code, describer):
                reads[name].append(its_digest)
        self.generators = describer.generators | self.generators
        return Fingerprint(own_digest, {n: digest("".join(d).encode()) for n, d in reads.items()})

    def _read(self, code: Any, describer: Describer) -> Iterator[tuple[str, str]]:
        """Yield a name and a digest for each thing that some code depends on."""
        module = code.__name__ if isinstance(code, ModuleType) else module_of(code)
        variables = []
        if isinstance(code, str):
            entries = [table.own().get(code) for table in TABLES.values()]
            yield code, describer.digest([getattr(each, "code", each) for each in entries])
        elif isinstance(code, FunctionType) and is_own(module):
            # Its file, from which the source is read, may have been edited since the import.
            yield code.__name__ + _COMPILED_BY, describer.digest(code.__code__)
            variables = of_function(code)
        elif isinstance(code, type) and (is_own(module) or _is_made_by_deap(code)):
            variables = of_class(code)
        elif module and not is_library(module) and not is_own(module):
            yield f"the package {package_of(module)}", package_digest(package_of(module))
        for variable in variables:
            known = set(describer.generators)
            now = describer.variable_digest(variable.value())
            for generator in describer.generators.keys() - known:
                describer.generators[generator] = variable.name
            yield variable.title, self._before_runs(variable, now)

    def _before_runs(self, variable: Variable, now: str) -> str:
        key = id(variable.owner), variable.name
        _, after, before = _changed_by_runs.get(key, (variable, now, now))
        return self._first_seen.setdefault(key, (variable, before if now == after else now))[1]


def fingerprint(thing: Any) -> str:
    """Return a short digest of a thing, with all that it reads."""
    return Reader()(thing).whole


def changed_names(then: dict[str, str], now: dict[str, str]) -> list[str]:
    """Name what two fingerprints both read, and found to differ."""
    changed = [name for name in now if then.get(name, now[name]) != now[name]]
    return list(dict.fromkeys(name.removesuffix(_COMPILED_BY) for name in changed))


def _is_made_by_deap(kind: type) -> bool:
    """Tell a class of ``creator``, or one of ephemeral constants."""
    return package_of(type(kind).__module__) == "deap"


@cache
def package_digest(name: str) -> str:
    """Digest the whole source of an installed package that is no plug-in."""
    file = Path(getattr(sys.modules[name], "__file__", None) or "")
    folders = getattr(sys.modules[name], "__path__", ())
    files = [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]
    return digest(b"".join(path.read_bytes() for path in files or [file] if path.is_file()))
