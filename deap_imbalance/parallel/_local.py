"""Workers on this machine's cores."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from ._batches import Map, batch_map
from ._hosts import worker_count
from ._processes import WORKER_MARK, Child, Parent, python_command
from ._tasks import Request, Runner, in_task
from ._workers import Answer, Loss, ProcessPool


class LocalPool(ProcessPool):
    """A map over worker processes on this machine. It opens no port.

    The mapped function goes to each worker once and stays there, with its caches, so it must
    not change while the pool is open. Items go in batches, through :func:`batch_map`. If a
    worker dies, its task goes to another and it is replaced, with a warning.

    Parameters
    ----------
    n_jobs : int, default=-1
        The number of workers; -1 is one for each core, -2 one fewer.
    timeout : float, optional
        The seconds that a task may take. A task is one item, or a worker's share of the items
        if the function has a ``batch`` method, as evaluators do. A late worker is ended and
        replaced, and a task that is late three times raises ``TimeoutError`` with its name.

    Attributes
    ----------
    n_workers : int

    Examples
    --------
    >>> with LocalPool(2) as pool:
    ...     pool(pow, [2, 3], [5, 2])
    [32, 9]
    """

    def __init__(self, n_jobs: int = -1, *, timeout: float | None = None) -> None:
        super().__init__(worker_count("n_jobs", n_jobs), timeout)
        self._children: dict[int, Child] = {}

    def _launch(self, worker: int) -> None:
        report = self._events.put
        self._children[worker] = Child(
            python_command("_local:work"),
            on_message=lambda reply: report(Answer(worker, reply)),
            on_exit=lambda how: report(Loss([worker], f"a worker {how}")),
        )
        self._cleanup.callback(self._children[worker].end)

    def _local_workers(self) -> int:
        return self.n_workers

    def _kill(self, worker: int) -> None:
        self._children[worker].kill()

    def _send(self, worker: int, request: Request) -> None:
        self._children[worker].send(request)


def work(pool: Parent) -> None:
    """Be a worker: answer requests until the pool hangs up."""
    runner = Runner()
    pool.send(b"")
    while True:
        pool.send(runner.answer(pool.receive()))


@contextmanager
def open_map(n_jobs: int | None) -> Iterator[Map]:
    """Open the map that a scikit-learn ``n_jobs`` stands for.

    Parameters
    ----------
    n_jobs : int or None

    Yields
    ------
    callable
        :func:`batch_map` for None or one job, and on a worker, whose neighbours already use
        the other cores. Otherwise an open :class:`LocalPool`.

    Examples
    --------
    >>> with open_map(None) as serial:
    ...     serial(abs, [-1, 2])
    [1, 2]
    """
    n_workers = 1 if n_jobs is None else worker_count("n_jobs", n_jobs)
    on_stock_scoop_worker = not getattr(sys.modules.get("scoop"), "IS_ORIGIN", True)
    is_nested = in_task.get() or WORKER_MARK in os.environ or on_stock_scoop_worker
    with nullcontext(batch_map) if n_workers == 1 or is_nested else LocalPool(n_workers) as map:
        yield map
