"""What travels between a map and its workers, and what a worker does with it."""

import hashlib
import inspect
import io
import marshal
import os
import pickle
import socket
import threading
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from contextvars import ContextVar
from functools import lru_cache
from operator import attrgetter
from types import CodeType
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from .._own_code import is_installed
from ..register import TABLES
from ._batches import batch_map, unwrapped
from ._configuration import Configuration
from ._creator import created_classes, install_classes, is_created, reduce_class
from ._dask_random import protect_random_state

KEPT_FUNCTIONS = 3
"""How many functions, each perhaps with a table inside, a process holds at once."""

SLOWEST_BYTES_A_SECOND = 1e7

Request = tuple[bytes, bytes, bytes]
"""A function's key, the function to hold, and the items to map. The last two may be empty."""

in_task = ContextVar("in_task", default=False)
_this_thread = threading.local()
_warned: dict[Any, Any] = {}


class WorkerError(Exception):
    """The traceback of an error on a worker.

    A map raises the worker's own exception with this one as its ``__cause__``, or this one
    alone if the exception cannot be rebuilt in the calling process.

    Examples
    --------
    >>> from deap_imbalance.parallel import LocalPool
    >>> try:
    ...     with LocalPool(1) as pool:
    ...         pool(int, ["one"])
    ... except ValueError as error:
    ...     isinstance(error.__cause__, WorkerError)
    True
    """

    __module__ = "deap_imbalance.parallel"


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):  # cloudpickle drops the file name that tracebacks need.
            # Later versions of marshal depend on reference counts, which would change a hash.
            return marshal.loads, (marshal.dumps(obj, 2),)
        if is_created(obj):
            return reduce_class(obj)
        if type(obj).__module__ in ("deap.creator", "deap.gp"):
            return NotImplemented  # Only DEAP can rebuild the classes that it makes.
        if hasattr(type(obj), "cache_info") and not is_installed(obj.__module__):
            return _cached, (obj.__wrapped__, obj.cache_parameters())  # It would go by its name.
        return super().reducer_override(obj)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return lru_cache(**parameters)(function)


def _with_surroundings(function: Callable[..., Any]) -> bytes:
    """Pickle a function, with the registered names and created classes that it may look up."""
    names = {kind: _each_apart(table.own()) for kind, table in TABLES.items()}
    return _dumps((function, names, _each_apart(created_classes())))


def _each_apart(entries: dict[str, Any]) -> dict[str, bytes]:
    """Pickle those entries that can be: most are never needed on a worker."""
    pickles = {}
    for name, entry in entries.items():
        with suppress(Exception):
            pickles[name] = _dumps(entry)
    return pickles


def _dumps(value: object) -> bytes:
    """Pickle by value, so that the functions of scripts and notebooks can travel."""
    _Pickler(stream := io.BytesIO()).dump(value)
    return stream.getvalue()


class Packer:
    """Gives a function's hash and its pickle, made once however many generations map it."""

    def __init__(self) -> None:
        self._packed: deque[tuple[object, bytes, bytes]] = deque(maxlen=KEPT_FUNCTIONS)

    def __call__(self, function: Callable[..., Any]) -> tuple[bytes, bytes]:
        function = unwrapped(function)
        for known, key, pickled in list(self._packed):
            if known is function:
                return key, pickled
        try:
            pickled = _with_surroundings(function)
        except (TypeError, pickle.PicklingError) as error:
            raise TypeError(f"The mapped function cannot be sent to workers: {error}") from error
        key = hashlib.sha256(pickled).digest()
        # A plain function reads globals, which scripts and notebooks change between calls.
        if not inspect.isfunction(function):
            self._packed.append((function, key, pickled))
        return key, pickled


def rows_of(iterables: Sequence[Iterable[Any]]) -> list[tuple[Any, ...]]:
    """Return the arguments of each call that a map makes."""
    if not iterables:
        raise TypeError("A map needs a function and at least one iterable.")
    return list(zip(*iterables, strict=False))


def pack_items(rows: Sequence[tuple[Any, ...]], method: str | None = None) -> bytes:
    """Pickle a batch of arguments, for the mapped function itself or one of its methods."""
    return _dumps((method, Configuration(), list(zip(*rows, strict=True))))


class Runner:
    """A worker's side: keeps the last few functions, with their caches, and runs batches."""

    def __init__(self, *, limits_threads: bool = False) -> None:
        self._functions: dict[bytes, Any] = {}
        self._limits_threads = limits_threads

    def __contains__(self, key: bytes) -> bool:
        return key in self._functions

    def answer(self, request: Request) -> bytes:
        """Serve a request in a process of its own, whose warnings go back with the results."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")  # The caller's own filters have the last word.
            return self.run(request, caught)

    def run(self, request: Request, caught: Iterable[warnings.WarningMessage] = ()) -> bytes:
        """Serve a request. An error becomes plain data, which always arrives."""
        key, pickled, items = request
        if key not in self:
            if len(self._functions) == KEPT_FUNCTIONS:
                del self._functions[next(iter(self._functions))]
            self._functions[key] = pickled
        if not items:
            return b""
        protect_random_state()
        token = in_task.set(True)  # So that nested fits know that they are nested.
        try:
            results = self._map(key, *pickle.loads(items))
            return _dumps(
                (results, [(str(w.message), w.category, w.filename, w.lineno) for w in caught])
            )
        except (Exception, SystemExit) as error:
            text = f"in process {os.getpid()} on {socket.gethostname()}:\n{traceback.format_exc()}"
            with suppress(Exception):
                return pickle.dumps((text.rstrip(), _dumps(error)))
            return pickle.dumps((text.rstrip(), b""))
        finally:
            in_task.reset(token)

    def _map(self, key: bytes, method: str, config: Configuration, iterables: list[Any]) -> Any:
        if isinstance(self._functions[key], bytes):
            function, names, classes = pickle.loads(self._functions[key])
            install_classes(classes)
            self._functions[key] = function, names
        function, names = self._functions[key]
        for kind, entries in names.items():
            TABLES[kind].lent = entries
        with config.applied(), threadpool_limits(1) if self._limits_threads else nullcontext():
            function = attrgetter(method)(function) if method else function
            return batch_map(function, *iterables) if iterables else []


def run_as_guest(key: bytes, pickled: bytes, items: bytes) -> bytes:
    """Run a batch on a worker that others started, which may be one thread among several."""
    # A function's caches need not be safe to share, and BLAS has one limit for a process.
    runner = Runner(limits_threads=threading.current_thread() is threading.main_thread())
    return vars(_this_thread).setdefault("runner", runner).run((key, pickled, items))


def results_of(reply: bytes) -> list[Any]:
    """Return the results of a batch and repeat its warnings here, or raise its error."""
    match pickle.loads(reply):
        case str(text), pickled_error:
            error = None
            with suppress(Exception):
                error = pickle.loads(pickled_error)
            if isinstance(error, Exception):
                raise error from WorkerError(text)
            raise WorkerError(text)
        case results, notices:
            for text, category, filename, line in notices:
                warnings.warn_explicit(text, category, filename, line, registry=_warned)
    return results
