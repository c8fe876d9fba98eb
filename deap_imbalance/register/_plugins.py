"""Importing the code that registers names: a file, a module, or an installed entry point."""

import os
import sys
from functools import cache
from importlib import import_module, invalidate_caches
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from .._own_code import is_installed, package_of


def load(plugin: str | os.PathLike[str]) -> None:
    """Import a plug-in, as ``--plugin`` does.

    It may import the files beside it. They all go to workers by value, so that workers need no
    copy of them.

    Parameters
    ----------
    plugin : path or str
        A Python file, or the name of a module that is installed or in the working folder.

    Examples
    --------
    >>> load("no-such-file.py")
    Traceback (most recent call last):
    FileNotFoundError: the plug-in no-such-file.py is neither a file nor a module
    """
    path = Path(plugin).expanduser()
    is_path = path.suffix == ".py" or len(path.parts) > 1
    folder, name = (path.resolve().parent, path.stem) if is_path else (Path.cwd(), str(plugin))
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    invalidate_caches()
    found = find_spec(package_of(name)) if package_of(name) else None
    if found is None or (is_path and not path.exists()):
        raise FileNotFoundError(f"the plug-in {plugin} is neither a file nor a module")
    if path.is_file() and is_path and Path(found.origin or "").resolve() != path.resolve():
        raise ValueError(
            f"the plug-in {plugin} has the name of the module {found.origin}; rename it"
        )
    before = set(sys.modules)
    import_module(name)
    for module in {name, *sys.modules.keys() - before}:
        file = getattr(sys.modules[module], "__file__", None)
        if file and Path(file).is_relative_to(folder):
            send_to_workers(module)


@cache
def load_installed() -> None:
    """Import every entry point of the group ``deap_imbalance``."""
    for entry in entry_points(group="deap_imbalance"):
        try:
            import_module(entry.module)
        except Exception as error:
            raise ValueError(
                f"the installed plug-in {entry.name} cannot be loaded, so mend or uninstall it: "
                f"{type(error).__name__}: {error}"
            ) from error


def send_to_workers(module: str) -> None:
    """Have a module's code pickled whole and not by its name, unless it is installed."""
    if module in sys.modules and not is_installed(module):
        import cloudpickle

        cloudpickle.register_pickle_by_value(sys.modules[module])
