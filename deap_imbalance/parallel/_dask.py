"""Workers of a Dask cluster, which Dask starts, schedules and replaces."""

import secrets
import threading
import warnings
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Self
from urllib.parse import urlsplit

from ._dask_random import protect_random_state
from ._pool import Pool, Task
from ._tasks import KEPT_FUNCTIONS, Packer, Runner, pack_items, results_of

# A task seeds its process's global random states, so the threads of a worker take turns.
_turn = threading.Lock()
_runner = Runner(limits_threads=True)


class DaskPool(Pool):
    """A map over the workers of a Dask cluster. It needs the extra ``deap-imbalance[dask]``.

    The mapped function, with its table, goes to the scheduler once and stays there until the
    ``with`` block ends. Each worker fetches it once, whenever it joins, and keeps its caches.
    Every call is cut for the workers that there are then. A worker runs one task at a time,
    so give each one thread.

    Parameters
    ----------
    client : distributed.Client or str
        A client, which is left open, or the address of a scheduler.

    Attributes
    ----------
    n_workers : int
        The cluster's workers at this moment.

    Examples
    --------
    >>> DaskPool("tcp://scheduler:8786")(pow, [2, 3], [5, 2])
    Traceback (most recent call last):
    ValueError: This DaskPool is not open: use it inside `with DaskPool(...) as pool:`.
    """

    def __init__(self, client: Any) -> None:
        if not (isinstance(client, str) and client) and not hasattr(client, "publish_dataset"):
            raise TypeError(f"client must be a Dask client or an address, not {client!r}.")
        self._address = client if isinstance(client, str) else None
        self._client = None if self._address else client
        protect_random_state()
        self._pack, self._lock = Packer(), threading.Lock()
        self._prefix = f"deap-imbalance-{secrets.token_hex(8)}-"
        self._published = Counter[str]()  # Each function on the scheduler, and its running calls.

    def __enter__(self) -> Self:
        if self._client is None:
            try:
                from distributed import Client
            except ImportError:
                raise ImportError("Dask is missing: pip install 'deap-imbalance[dask]'") from None
            self._client = Client(self._address, set_as_default=False)
            protect_random_state()
        return self

    def __exit__(self, *exception: object) -> None:
        self._pack = Packer()
        self._withdraw(list(self._published))
        if self._address and self._client:
            self._client.close()
            self._client = None

    @property
    def n_workers(self) -> int:
        return len(self._threads())

    def _open_client(self) -> Any:
        if self._client is None:
            raise ValueError(
                "This DaskPool is not open: use it inside `with DaskPool(...) as pool:`."
            )
        if self._client.status != "running":
            raise ChildProcessError("Dask's client is closed or has lost its scheduler.")
        return self._client

    def _threads(self) -> dict[str, int]:
        return self._open_client().nthreads()

    def _width(self) -> int:
        return max(1, self.n_workers)  # Tasks wait for a cluster that has no worker yet.

    def _local_workers(self) -> int:
        import psutil

        own = {each.address for card in psutil.net_if_addrs().values() for each in card}
        return sum(urlsplit(address).hostname in own for address in self._threads())

    def _run(self, tasks: list[Task]) -> Iterator[tuple[slice, list[Any]]]:
        from distributed import KilledWorker, as_completed

        client, (key, pickled) = self._open_client(), self._pack(tasks[0].function)
        batches = [pack_items(task.rows, task.method) for task in tasks]
        with self._publishing(key, pickled) as name:
            futures = client.map(partial(_answer, name, key), batches, pure=False)
            task_of = dict(zip(futures, tasks, strict=True))
            try:
                for future in as_completed(futures, loop=client.loop):
                    yield task_of[future].span, results_of(future.result())
                    future.release()
            except KilledWorker as error:
                raise ChildProcessError(
                    f"{error.allowed_failures + 1} workers died on the same task, which may crash "
                    f"them or need too much memory. The task is {task_of[future]}."
                ) from error
            except CancelledError as error:
                raise ChildProcessError(f"Dask gave up on the task {task_of[future]}.") from error
            finally:
                for future in futures:
                    future.release()

    @contextmanager
    def _publishing(self, key: bytes, pickled: bytes) -> Iterator[str]:
        """Keep a function on the scheduler, for scattered data dies with its workers."""
        name = self._prefix + key.hex()
        with self._lock:
            if name not in self._published:
                if max(self._threads().values(), default=1) > 1:
                    message = "A Dask worker runs one task at a time: give each one thread."
                    warnings.warn(message, RuntimeWarning, stacklevel=1)
                self._open_client().publish_dataset(pickled, name=name)
            self._published[name] += 1
            old = list(self._published)[:-KEPT_FUNCTIONS]
            self._withdraw([each for each in old if not self._published[each]])
        try:
            yield name
        finally:
            with self._lock:
                if name in self._published:
                    self._published[name] -= 1

    def _withdraw(self, names: list[str]) -> None:
        for name in names:
            del self._published[name]
            with suppress(OSError):  # They have gone with their scheduler.
                self._open_client().unpublish_dataset(name)


def _answer(name: str, key: bytes, items: bytes) -> bytes:
    from distributed import get_client

    with _turn:
        pickled = b"" if key in _runner else get_client().get_dataset(name)
        return _runner.answer((key, pickled, items))
