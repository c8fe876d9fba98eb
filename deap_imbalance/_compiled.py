"""The one way in which this package compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache


class _OptionalCache(FunctionCache):
    """Numba's cache, except that a full or forbidden folder costs only time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            # The index is written first, and may now point at the code of an earlier source.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first call, and keep the machine code on disk where that is possible.

    There is no fast-math: it would let the order of a sum depend on the processor.
    """
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Neither the install nor the user's cache folder is writable.
        dispatcher._cache = _OptionalCache(function)
    return dispatcher
