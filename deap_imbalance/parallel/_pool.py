"""The pool: the life of its workers, and which batch each is given."""

import threading
import time
import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Self

from ._batches import equal_batches, shrinking_batches, spread
from ._tasks import KEPT_FUNCTIONS, Packer, Request, pack_items, results_of, rows_of

_POLL_SECONDS = 0.1
_START_SECONDS = 60.0
# A batch that has been on this many dying workers is probably what kills them.
_MOST_LOSSES = 3
# Hundreds of copies of a large table, all on their way at once, would fill the memory.
_MOST_BYTES_IN_TRANSIT = 2**30


class Answer(NamedTuple):
    """A worker's reply to its last request, or its first word once it has started."""

    worker: int
    reply: bytes


class Loss(NamedTuple):
    """The death of some workers."""

    workers: Iterable[int]
    reason: str


@dataclass
class _Call:
    key: bytes
    pickled_function: bytes
    waiting: deque["_Batch"] = field(default_factory=deque)
    finished: deque[tuple[slice, bytes]] = field(default_factory=deque)


@dataclass
class _Batch:
    call: _Call
    span: slice
    pickled_items: bytes
    losses: int = 0


@dataclass
class _Worker:
    keys: deque[bytes] = field(default_factory=lambda: deque(maxlen=KEPT_FUNCTIONS))
    batch: _Batch | None = None
    bytes_in_transit: int = 0


class Pool(ABC):
    """A map over worker processes. A subclass launches them and carries their messages."""

    def __init__(self, n_workers: int) -> None:
        self.n_workers = n_workers
        self._workers: dict[int, _Worker] = {}
        self._cleanup, self._pack, self._lock = ExitStack(), Packer(), threading.Lock()

    def _open(self) -> None:  # noqa: B027
        """Start what the workers need. What ends it, or them, goes on ``_cleanup``."""

    @abstractmethod
    def _launch(self, worker: int) -> None:
        """Start a worker, which answers once it is ready, and whose death goes on ``_events``."""

    @abstractmethod
    def _send(self, worker: int, request: Request) -> None:
        """Send a request without waiting."""

    def _receive(self, seconds: float) -> Answer | Loss | None:
        with suppress(Empty):
            return self._events.get(timeout=seconds)
        return None

    def __enter__(self) -> Self:
        if self._workers:
            raise ValueError(f"This {type(self).__name__} is already open.")
        self._events: SimpleQueue[Answer | Loss] = SimpleQueue()
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._open()
            for number in range(self.n_workers):
                self._launch(number)
            self._await_workers()
            on_failure.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._workers, self._pack = {}, Packer()
        self._cleanup.close()

    def __call__(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        """Return ``list(map(function, *iterables))``, computed on the workers."""
        self._require_open()
        return spread(self._map, len(self._workers), function, iterables)

    def _map(
        self, function: Callable[..., Any], *iterables: Iterable[Any], method: str | None = None
    ) -> list[Any]:
        rows = rows_of(iterables)
        results: list[Any] = [None] * len(rows)
        # A `batch` method shares work among its items, so it gets as many at once as it can.
        cut = equal_batches if method is None and hasattr(function, "batch") else shrinking_batches
        for span, values in self._run(function, rows, cut(len(rows), len(self._workers)), method):
            results[span] = values
        return results

    def completed(
        self, function: Callable[..., Any], items: Iterable[Any]
    ) -> Iterator[tuple[int, Any]]:
        """Yield ``(index, result)`` for each item as soon as it is finished.

        Parameters
        ----------
        function : callable
        items : iterable
            They are handed out one at a time and in order, which suits long tasks.

        Yields
        ------
        index : int
            The item's position in ``items``.
        result : object
        """
        rows = rows_of([items])
        for span, (value,) in self._run(function, rows, equal_batches(len(rows), len(rows))):
            yield span.start, value

    def _run(
        self, function: Any, rows: list[Any], spans: list[slice], method: str | None = None
    ) -> Iterator[tuple[slice, list[Any]]]:
        self._require_open()
        call = _Call(*self._pack(function))
        call.waiting.extend(_Batch(call, span, pack_items(rows[span], method)) for span in spans)
        for _ in spans:
            while not call.finished:
                with self._lock:
                    self._advance(call)
            span, reply = call.finished.popleft()
            yield span, results_of(reply)

    def _require_open(self) -> None:
        if not self._workers:
            name = type(self).__name__
            raise ValueError(f"This {name} is not open: use it inside `with {name}(...) as pool:`.")

    def _await_workers(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while len(self._workers) < self.n_workers:
            if isinstance(event := self._receive(_POLL_SECONDS), Loss):
                raise ChildProcessError(f"The workers could not start: {event.reason}.")
            if event is not None:
                self._workers[event.worker], deadline = _Worker(), time.monotonic() + _START_SECONDS
            elif time.monotonic() > deadline:
                raise TimeoutError(
                    f"Only {len(self._workers)} of {self.n_workers} workers started, "
                    f"and no other reported within {_START_SECONDS:.0f} seconds."
                )

    def _advance(self, call: _Call) -> None:
        """Handle one event, which may belong to another call that shares the pool."""
        self._require_open()
        try:
            self._hand_out(call)
            event = None if call.finished else self._receive(_POLL_SECONDS)
            if isinstance(event, Loss):
                self._bury(event)
            elif event is not None and event.worker in self._workers:
                self._accept(*event)
            self._hand_out(call)
        except BaseException:
            self.__exit__()  # A message may be half handled, and its sender waited for in vain.
            raise

    def _hand_out(self, call: _Call) -> None:
        if not call.waiting:
            return
        in_transit = sum(worker.bytes_in_transit for worker in self._workers.values())
        idle = [(number, worker) for number, worker in self._workers.items() if not worker.batch]
        idle.sort(key=lambda each: (call.key not in each[1].keys, each[0]))
        for number, worker in idle[: len(call.waiting)]:
            if call.key in worker.keys:
                worker.batch = call.waiting.popleft()
                self._send(number, (call.key, b"", worker.batch.pickled_items))
            elif in_transit < _MOST_BYTES_IN_TRANSIT:
                worker.batch = call.waiting.popleft()
                worker.keys.append(call.key)
                worker.bytes_in_transit = len(call.pickled_function)
                in_transit += worker.bytes_in_transit
                self._send(number, (call.key, call.pickled_function, b""))

    def _accept(self, number: int, reply: bytes) -> None:
        worker = self._workers[number]
        assert worker.batch is not None
        if worker.bytes_in_transit:
            worker.bytes_in_transit = 0
            self._send(number, (worker.batch.call.key, b"", worker.batch.pickled_items))
        else:
            worker.batch.call.finished.append((worker.batch.span, reply))
            worker.batch = None

    def _bury(self, loss: Loss) -> None:
        lost = [self._workers.pop(number) for number in loss.workers if number in self._workers]
        if not self._workers:
            raise ChildProcessError(f"No worker is left: {loss.reason}.")
        for batch in (worker.batch for worker in lost if worker.batch is not None):
            batch.losses += 1
            if batch.losses == _MOST_LOSSES:
                raise ChildProcessError(
                    f"{_MOST_LOSSES} workers died on the same task, "
                    f"which may crash them or need too much memory: {loss.reason}."
                )
            batch.call.waiting.appendleft(batch)
        if lost:
            warnings.warn(
                f"Going on with {len(self._workers)} of {self.n_workers} workers: {loss.reason}.",
                RuntimeWarning,
                stacklevel=1,
            )
