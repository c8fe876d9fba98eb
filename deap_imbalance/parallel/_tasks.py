"""What travels between a map and its workers, and what a worker does with it."""

import hashlib
import inspect
import os
import pickle
import socket
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

from ._batches import batch_map, unwrapped
from ._configuration import Configuration
from ._pickling import dumps

KEPT_FUNCTIONS = 3
"""How many functions, each perhaps with a table inside, a process holds at once."""

HOLD, RUN = b"hold", b"run"
Request = Sequence[bytes]
"""``(HOLD, key, pickled function)`` or ``(RUN, key, pickled items)``."""

in_task = ContextVar("in_task", default=False)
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


class Parcel(NamedTuple):
    """A pickled function, named by its hash."""

    key: bytes
    pickled: bytes


class Packer:
    """Pickles a callable object once, however many generations map it."""

    def __init__(self) -> None:
        self._packed: deque[tuple[object, Parcel]] = deque(maxlen=KEPT_FUNCTIONS)

    def __call__(self, function: Callable[..., Any]) -> Parcel:
        function = unwrapped(function)
        for known, parcel in list(self._packed):
            if known is function:
                return parcel
        try:
            pickled = dumps(function)
        except (TypeError, pickle.PicklingError) as error:
            raise TypeError(f"The mapped function cannot be sent to workers: {error}") from error
        parcel = Parcel(hashlib.sha256(pickled).digest(), pickled)
        # A plain function reads globals, which scripts and notebooks change between calls.
        if not inspect.isfunction(function):
            self._packed.append((function, parcel))
        return parcel


class Items:
    """The arguments of one call to a map, for the function itself or for one of its methods."""

    def __init__(self, iterables: Sequence[Iterable[Any]], method: str | None = None) -> None:
        if not iterables:
            raise TypeError("A map needs a function and at least one iterable.")
        self._rows = list(zip(*iterables, strict=False))
        self._method, self._configuration = method, Configuration()

    def __len__(self) -> int:
        return len(self._rows)

    def pickled(self, batch: slice) -> bytes:
        """Return one batch, as one sequence for each of the map's iterables."""
        iterables = list(zip(*self._rows[batch], strict=True))
        return dumps((self._method, self._configuration, iterables))


class Runner:
    """A worker's side: keeps the last few functions, with their caches, and runs batches."""

    def __init__(self) -> None:
        self._functions: dict[bytes, Any] = {}

    def __contains__(self, key: bytes) -> bool:
        return key in self._functions

    def hold(self, key: bytes, pickled: bytes) -> None:
        """Keep a function, in place of the oldest."""
        if len(self._functions) == KEPT_FUNCTIONS:
            del self._functions[next(iter(self._functions))]
        self._functions[key] = pickled

    def function(self, key: bytes) -> Callable[..., Any]:
        """Return a function, unpickling it at its first use."""
        if isinstance(self._functions[key], bytes):
            self._functions[key] = pickle.loads(self._functions[key])
        return self._functions[key]

    def answer(self, request: Request) -> bytes:
        """Serve one request of a pool."""
        kind, key, payload = request
        if kind == HOLD:
            self.hold(key, payload)
            return b""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")  # The caller's own filters have the last word.
            return reply(lambda: run(self.function(key), payload), caught)


def run(function: Callable[..., Any], pickled_items: bytes) -> list[Any]:
    """Map one batch, and let nested fits know that they are nested."""
    method, configuration, iterables = pickle.loads(pickled_items)
    token = in_task.set(True)
    try:
        with configuration.applied():
            return batch_map(getattr(function, method) if method else function, *iterables)
    finally:
        in_task.reset(token)


class _Failure(NamedTuple):
    traceback: str
    pickled_error: bytes


def reply(work: Callable[[], list[Any]], caught: Iterable[warnings.WarningMessage] = ()) -> bytes:
    """Do the work and pickle its outcome; an error becomes plain data, which always arrives."""
    try:
        results = work()
        notices = [(str(w.message), w.category, w.filename, w.lineno) for w in caught]
        return dumps((results, notices))
    except (Exception, SystemExit) as error:
        text = f"in process {os.getpid()} on {socket.gethostname()}:\n{traceback.format_exc()}"
        pickled_error = b""
        with suppress(Exception):
            pickled_error = dumps(error)
        return pickle.dumps(_Failure(text.rstrip(), pickled_error))


def results_of(pickled_reply: bytes) -> list[Any]:
    """Return the results of a batch, or raise its error; repeat its warnings here."""
    outcome = pickle.loads(pickled_reply)
    if isinstance(outcome, _Failure):
        error = None
        with suppress(Exception):
            error = pickle.loads(outcome.pickled_error)
        if isinstance(error, Exception):
            raise error from WorkerError(outcome.traceback)
        raise WorkerError(outcome.traceback)
    results, notices = outcome
    for text, category, filename, line in notices:
        warnings.warn_explicit(text, category, filename, line, registry=_warned)
    return results
