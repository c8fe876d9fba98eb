"""scikit-learn's configuration, which belongs to one thread, carried to workers."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any


class Configuration:
    """What ``sklearn.get_config`` gives in the thread that makes this object."""

    def __init__(self) -> None:
        sklearn = sys.modules.get("sklearn")
        self._settings = sklearn.get_config() if sklearn else {}
        self._is_default = not sklearn or self._settings == _defaults()

    def applied(self) -> AbstractContextManager[None]:
        """Return a context in which the settings hold, in any process."""
        if self._is_default and "sklearn" not in sys.modules:  # Its import takes a second.
            return nullcontext()
        from sklearn import config_context

        return config_context(**self._settings)


@cache
def _defaults() -> dict[str, Any]:
    with ThreadPoolExecutor(1) as new_thread:
        return new_thread.submit(sys.modules["sklearn"].get_config).result()
