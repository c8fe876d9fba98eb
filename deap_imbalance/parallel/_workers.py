"""The life of a pool's own workers: started, given tasks, timed, ended and replaced."""

import math
import threading
import time
import warnings
from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from numbers import Real
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Self

from ._pool import Pool, Task
from ._tasks import KEPT_FUNCTIONS, SLOWEST_BYTES_A_SECOND, Packer, Request, pack_items, results_of

_POLL_SECONDS = 0.1
_START_SECONDS = 60.0
# A task that has been on this many dying workers is probably what kills them. A worker that has
# been replaced as often, and has finished no task in between, is probably on a broken host.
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
    timed_out: bool = False


class TaskTimeoutError(TimeoutError, ChildProcessError):
    """A task has outlasted its time limit again and again."""


@dataclass
class _Call:
    key: bytes
    pickled_function: bytes
    waiting: deque["_Job"] = field(default_factory=deque)
    finished: deque[tuple[slice, bytes | OSError]] = field(default_factory=deque)


@dataclass
class _Job:
    call: _Call
    task: Task
    pickled_items: bytes
    losses: int = 0


@dataclass
class _Worker:
    deadline: float
    replacements: int = 0
    is_ready: bool = False
    keys: deque[bytes] = field(default_factory=lambda: deque(maxlen=KEPT_FUNCTIONS))
    job: _Job | None = None
    # The job's unsent requests, each with the seconds that it may take beyond the time limit.
    steps: deque[tuple[Request, float]] = field(default_factory=deque)
    bytes_in_transit: int = 0


class ProcessPool(Pool):
    """A pool that starts its own workers. A subclass launches them and carries their messages.

    Worker ``n`` is replaced by worker ``n + n_workers``, so a late message misleads nobody.
    """

    def __init__(self, n_workers: int, timeout: float | None) -> None:
        if timeout is not None and (isinstance(timeout, bool) or not isinstance(timeout, Real)):
            raise TypeError(f"timeout must be a number of seconds, not {timeout!r}.")
        if timeout is not None and not float(timeout) > 0:
            raise ValueError(f"timeout must be above 0 seconds, not {timeout!r}.")
        self.n_workers, self._timeout = n_workers, timeout
        self._workers: dict[int, _Worker] = {}
        self._cleanup, self._pack, self._lock = ExitStack(), Packer(), threading.Lock()

    def _open(self) -> None:
        """Start what the workers need. What ends it, or them, goes on ``_cleanup``."""

    @abstractmethod
    def _launch(self, worker: int) -> None:
        """Start a worker, which answers once it is ready, and whose death goes on ``_events``."""

    @abstractmethod
    def _kill(self, worker: int) -> None:
        """End a worker without waiting."""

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
        self._workers, self._pack, self._is_warm = {}, Packer(), False
        self._cleanup.close()

    def _width(self) -> int:
        if not self._workers:
            name = type(self).__name__
            raise ValueError(f"This {name} is not open: use it inside `with {name}(...) as pool:`.")
        return len(self._workers)

    def _run(self, tasks: list[Task]) -> Iterator[tuple[slice, list[Any]]]:
        call = _Call(*self._pack(tasks[0].function))
        call.waiting.extend(_Job(call, task, pack_items(task.rows, task.method)) for task in tasks)
        for _ in tasks:
            while not call.finished:
                with self._lock:
                    self._advance(call)
            span, outcome = call.finished.popleft()
            if isinstance(outcome, OSError):
                raise outcome
            yield span, results_of(outcome)

    def _await_workers(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while len(self._workers) < self.n_workers:
            if isinstance(event := self._receive(_POLL_SECONDS), Loss):
                raise ChildProcessError(f"The workers could not start: {event.reason}.")
            if event is not None:
                self._workers[event.worker] = _Worker(math.inf, is_ready=True)
                deadline = time.monotonic() + _START_SECONDS
            elif time.monotonic() > deadline:
                raise TimeoutError(
                    f"Only {len(self._workers)} of {self.n_workers} workers started, "
                    f"and no other reported within {_START_SECONDS:.0f} seconds."
                )

    def _advance(self, call: _Call) -> None:
        """Handle one event, which may belong to another call that shares the pool."""
        self._width()  # Another thread may have closed it.
        if call.finished:
            return
        try:
            # Old news first: a dead worker must get no task, and an answer that waited is not late.
            if not (event := self._receive(0)):
                self._hand_out(call)
                event = self._end_late_worker() or self._receive(_POLL_SECONDS)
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
        idle = [(n, each) for n, each in self._workers.items() if each.is_ready and not each.job]
        idle.sort(key=lambda each: (call.key not in each[1].keys, each[0]))
        for number, worker in idle[: len(call.waiting)]:
            if call.key not in worker.keys:
                if in_transit >= _MOST_BYTES_IN_TRANSIT:
                    return
                worker.keys.append(call.key)
                worker.bytes_in_transit = len(call.pickled_function)
                in_transit += worker.bytes_in_transit
                seconds = in_transit / SLOWEST_BYTES_A_SECOND
                worker.steps.append(((call.key, call.pickled_function, b""), seconds))
                if self._timeout:  # A task of no items, so that imports count against no other.
                    worker.steps.append(((call.key, b"", pack_items([])), _START_SECONDS))
            worker.job = call.waiting.popleft()
            worker.steps.append(((call.key, b"", worker.job.pickled_items), 0))
            self._step(number)

    def _step(self, number: int) -> None:
        worker = self._workers[number]
        request, allowance = worker.steps.popleft()
        worker.deadline = time.monotonic() + allowance + (self._timeout or math.inf)
        self._send(number, request)

    def _accept(self, number: int, reply: bytes) -> None:
        worker = self._workers[number]
        worker.is_ready, worker.deadline, worker.bytes_in_transit = True, math.inf, 0
        if worker.steps:
            self._step(number)
        elif worker.job:
            worker.job.call.finished.append((worker.job.task.span, reply))
            worker.job, worker.replacements = None, 0

    def _end_late_worker(self) -> Loss | None:
        now = time.monotonic()
        for number, worker in self._workers.items():
            if now > worker.deadline:
                self._kill(number)
                if not worker.job:
                    return Loss([number], f"a worker did not start within {_START_SECONDS:g} s")
                reason = f"a worker was ended at the time limit of {self._timeout:g} s"
                return Loss([number], reason, timed_out=True)
        return None

    def _bury(self, loss: Loss) -> None:
        lost = {n: self._workers.pop(n) for n in list(loss.workers) if n in self._workers}
        n_left = len(self._workers)
        for number, worker in lost.items():
            if worker.job:
                _retry(worker.job, loss)
            if worker.replacements < _MOST_LOSSES:
                successor = _Worker(time.monotonic() + _START_SECONDS, worker.replacements + 1)
                self._workers[number + self.n_workers] = successor
                self._launch(number + self.n_workers)
        if not self._workers:
            raise ChildProcessError(f"No worker is left: {loss.reason}.")
        if lost:
            n_ready = sum(worker.is_ready for worker in self._workers.values())
            message = f"Going on with {n_ready} of {self.n_workers} workers: {loss.reason}."
            if n_new := len(self._workers) - n_left:
                message += f" Starting {n_new} more."
            warnings.warn(message, RuntimeWarning, stacklevel=1)


def _retry(job: _Job, loss: Loss) -> None:
    """Put a lost task first in its queue, or at last fail its call."""
    job.losses += 1
    if job.losses < _MOST_LOSSES:
        job.call.waiting.appendleft(job)
        return
    error, guess = ChildProcessError, "crash them or need too much memory"
    if loss.timed_out:
        error, guess = TaskTimeoutError, "hang or need more time"
    message = f"{job.losses} workers died on the same task, which may {guess}: {loss.reason}."
    job.call.waiting.clear()
    job.call.finished.append((job.task.span, error(f"{message} The task is {job.task}.")))
