"""The four tables of names."""

import pickle
import re
import sys
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from .._checks import check_choice
from .._own_code import PLUGIN_PACKAGES, is_installed, is_own, package_of
from ._plugins import load_installed, send_to_workers


class Table(dict[str, Any]):
    """The names of one kind. Importing its `home` registers the built-in ones."""

    def __init__(self, kind: str, home: str) -> None:
        self.kind, self._home = kind, f"deap_imbalance.{home}"
        self.origins: dict[str, str] = {}  # The module that registered each name.
        self._callers: dict[str, tuple[str | None, CodeType]] = {}
        self.lent: dict[str, bytes] = {}  # On a worker: the calling process's entries, pickled.

    def add(self, name: str, entry: Any, caller: FrameType) -> None:
        """Give a name to an entry, for the code that runs in the frame `caller`."""
        import_module(self._home)
        origin = caller.f_globals.get("__name__", "__main__")
        file, code = caller.f_globals.get("__file__"), caller.f_code
        first_file, first_code = self._callers.get(name, ("", code))
        # As a notebook's cell is, a module that is reloaded, and a script under SCOOP.
        is_run_again = file == first_file and code.co_name == "<module>" and code is not first_code
        if name in self and not is_run_again:
            if self.origins.get(name) == origin:
                raise ValueError(f"the {self.kind} name {name!r} is taken twice in {origin}")
            raise ValueError(
                f"the {self.kind} name {name!r} is taken by {self.origins.get(name)}, "
                f"so {origin} needs another"
            )
        self[name], self.origins[name], self._callers[name] = entry, origin, (file, code)
        PLUGIN_PACKAGES.add(package_of(origin))
        send_to_workers(origin)

    def lookup(self, name: str) -> Any:
        """Return a name's entry, or None. Installed plug-ins are loaded only if it is unknown."""
        if name in self.lent and name not in self:
            return pickle.loads(self.lent[name])
        if name not in self:
            import_module(self._home)
        if name not in self:
            load_installed()
        return self.get(name)

    def find(self, name: str, kind: str | None = None) -> Any:
        """Return a name's entry, or say how to give it one."""
        if (entry := self.lookup(name)) is None:
            self.refuse(name, self, kind)
        return entry

    def refuse(self, name: str, known: Any, kind: str | None = None) -> None:
        """Raise the error for a name that is none of the `known` ones."""
        try:
            check_choice(kind or self.kind, name, known)
        except ValueError as error:
            raise ValueError(
                f"{error} (for one of your own, give --plugin FILE_OR_MODULE, or in Python import "
                "the code that registers it)"
            ) from None

    def own(self) -> dict[str, Any]:
        """Return the entries that are not built in."""
        return {name: entry for name, entry in self.items() if is_own(self.origins.get(name))}


METHODS = Table("method", "methods")
VARIANTS = Table("variant", "variants")
OBJECTIVES = Table("objective", "metrics")
LEARNERS = Table("learner", "baselines")
TABLES = {table.kind: table for table in (METHODS, VARIANTS, OBJECTIVES, LEARNERS)}


def method_named(name: str) -> str:
    """Return the key in `METHODS` that either of a method's names stands for."""
    METHODS.lookup(name)
    keys = {method.study_name: key for key, method in METHODS.items()}
    METHODS.find(key := keys.get(name, name))
    return key


def plugins_for(text: str) -> list[str]:
    """Return the files and modules that register the names in a text, less the entry points."""
    words = set(re.findall(r"[\w.-]+", text))
    modules = {
        table.origins.get(n, "") for table in TABLES.values() for n in words & table.own().keys()
    }
    installed = {package_of(entry.module) for entry in entry_points(group="deap_imbalance")}
    plugins = []
    for module in sorted(each for each in modules if package_of(each) not in installed):
        file = Path(getattr(sys.modules.get(module), "__file__", "FILE.py"))
        is_file = module in (file.stem, "__main__") and not is_installed(module)
        plugins.append(file.name if is_file else module)
    return plugins
