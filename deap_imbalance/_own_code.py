"""Telling the user's own code from ours, and from the libraries that it merely uses."""

import sys
import traceback
from pathlib import Path
from typing import Any

# Their versions are recorded with each result, so their code is never read.
_LIBRARIES = sys.stdlib_module_names | {
    *("deap_imbalance", "deap", "sklearn", "imblearn", "lightgbm", "moocore"),
    *("numpy", "scipy", "pandas", "numba", "joblib", "matplotlib", "scoop"),
}
PLUGIN_PACKAGES: set[str] = set()
"""The packages that have registered a name."""


def package_of(module: str | None) -> str:
    """Return the first part of a module's name."""
    return str(module).partition(".")[0]


def module_of(code: Any) -> str:
    """Return the module that a function, a class or an object's class was written in."""
    # A decorator's wrapper claims the module of what it wraps.
    written_in = getattr(code, "__globals__", {}).get("__name__")
    claimed = getattr(code, "__module__", None) or ""
    return written_in if written_in and is_own(written_in) else claimed


def is_library(module: str | None) -> bool:
    """Tell whether a module belongs to this package, to one that it needs, or to Python."""
    return package_of(module) in _LIBRARIES


def is_installed(module: str | None) -> bool:
    """Tell whether a module is one that workers have too."""
    file = getattr(sys.modules.get(str(module)), "__file__", None) or ""
    return is_library(module) or bool({"site-packages", "dist-packages"} & set(Path(file).parts))


def is_own(module: str | None) -> bool:
    """Tell whether a module is a user's script, notebook or plug-in, be that installed or not."""
    is_plugin = package_of(module) in PLUGIN_PACKAGES and not is_library(module)
    return is_plugin or not is_installed(module)


def place_in_own_code(error: BaseException) -> str | None:
    """Return the last line of the user's code that an error, or the one behind it, came through."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = Path(frame.f_code.co_filename)
        is_source = file.suffix == ".py"  # Not compiled code, nor a tree that `gp.compile` runs.
        if is_own(frame.f_globals.get("__name__")) and is_source:
            return f"in {file.name}, line {line}"
    earlier = error.__context__
    return place_in_own_code(earlier) if earlier else None
