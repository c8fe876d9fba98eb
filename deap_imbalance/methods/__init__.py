"""The built-in methods. Each is a plug-in in one folder, which registers its own name."""

from importlib import import_module
from pkgutil import iter_modules

from ..register import METHODS

for _folder in iter_modules(__path__):
    import_module(f"{__name__}.{_folder.name}")

__all__: list[str] = []
