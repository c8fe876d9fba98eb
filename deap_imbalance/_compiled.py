"""The one way in which this package compiles a function."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic


@cache
def _source_digest() -> str:
    """Digest every file that compiled code can come from, since numba watches only its own."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    sources = [
        text for file in files if b"numba" in (text := file.read_bytes()) or b"_compiled" in text
    ]
    return hashlib.sha256(b"".join(sources)).hexdigest()


class _OptionalCache(FunctionCache):
    """Numba's cache, except that a full or forbidden folder costs only time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _source_digest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own first loads every part of its compiler, which takes a quarter of a second.
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            # The index is written first, and may now point at the code of an earlier source.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def compiled(function: Callable[..., Any] | None = None, *, fused: bool = False) -> Any:
    """Compile on first call, and keep the machine code on disk where that is possible.

    There is no fast-math: it would let the order of a sum depend on the processor. With `fused`, a
    product and a sum may be rounded once, so that the last bits do depend on it.
    """
    if function is None:
        return partial(compiled, fused=fused)
    flags: Any = {"contract"} if fused else False
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", fastmath=flags)(function)
    with suppress(RuntimeError):  # Neither the install nor the user's cache folder is writable.
        dispatcher._cache = _OptionalCache(function)
    return dispatcher


def _count_bits(_: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


count_bits: Any = intrinsic(_count_bits)


def inlined(function: Callable[..., Any]) -> Any:
    """Make a function part of the compiled ones that call it."""
    return numba.njit(inline="always", error_model="numpy")(function)
