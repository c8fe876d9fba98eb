"""A map for scripts that SCOOP's own launcher started."""

import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any

from ._batches import equal_batches, spread
from ._tasks import SLOWEST_BYTES_A_SECOND, Packer, pack_items, results_of, rows_of, run_as_guest

_PATIENCE_SECONDS = 20.0
_pack = Packer()
_shared_keys: set[bytes] = set()


def scoop_map(function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
    """Map over the workers of a script that was started with ``python -m scoop``.

    Unlike ``scoop.futures.map`` it sends the function once, gives each worker one batch, keeps
    a worker's traceback, and does not wait for ever on a dead worker.

    Parameters
    ----------
    function : callable
        It must not change between calls. SCOOP keeps a copy until the script ends.
    *iterables
        As for the built-in ``map``.

    Returns
    -------
    list

    Raises
    ------
    RuntimeError
        If SCOOP is not running.

    Examples
    --------
    >>> scoop_map(abs, [-1, 2])
    Traceback (most recent call last):
    RuntimeError: SCOOP is not running: start the script with `python -m scoop`, or use ScoopPool.
    """
    scoop = sys.modules.get("scoop")
    if scoop is None or not scoop.IS_RUNNING:
        raise RuntimeError(
            "SCOOP is not running: start the script with `python -m scoop`, or use ScoopPool."
        )
    from scoop import _control

    if _control.execQueue is None or threading.current_thread() is not threading.main_thread():
        raise RuntimeError(
            "Call scoop_map from the main thread, under `if __name__ == '__main__':`."
        )
    return spread(_map_on_scoop, scoop.SIZE, function, iterables)


def _map_on_scoop(
    function: Callable[..., Any], *iterables: Iterable[Any], method: str | None = None
) -> list[Any]:
    from scoop import SIZE, _control, futures

    rows, (key, pickled) = rows_of(iterables), _pack(function)
    spans = equal_batches(len(rows), SIZE)
    if method:  # A function that divides its own work lists the items for workers in turn.
        spans = [slice(first, None, len(spans)) for first in range(len(spans))]
    batches = [pack_items(rows[span], method) for span in spans]
    if not batches:
        return []
    link = _control.execQueue.socket
    if key not in _shared_keys:
        link.sendVariable(key, pickled)  # setConst would send it again every 0.1 s.
        _shared_keys.add(key)
    run_whole, sent = partial(run_as_guest, key, pickled), []

    def send(task: Callable[[bytes], bytes | None], batch: bytes) -> Any:
        # By hand: SCOOP's own queue often gives the caller a second batch while a worker idles.
        sent.append(futures._createFuture(task, batch))
        link.sendFuture(sent[-1])
        return sent[-1]

    def collect(future: Any, batch: bytes) -> bytes:
        if not _arrives(future, patience):
            return run_whole(batch)
        if future.result() is None:  # A worker that is just starting can miss a broadcast.
            _shared_keys.discard(key)
            return collect(send(run_whole, batch), batch)
        return future.result()

    try:
        others = [send(partial(_run_if_shared, key, len(pickled)), batch) for batch in batches[1:]]
        start = time.monotonic()
        results: list[Any] = [None] * len(rows)
        results[spans[0]] = results_of(run_whole(batches[0]))
        patience = _PATIENCE_SECONDS + time.monotonic() - start
        for future, batch, span in zip(others, batches[1:], spans[1:], strict=True):
            results[span] = results_of(collect(future, batch))
    finally:
        for future in sent:
            future._delete()
    return results


def _arrives(future: Any, patience: float) -> bool:
    """Wait for a future, and say whether it came. Raise if no other can come either."""
    from scoop._control import execQueue as queue

    deadline = time.monotonic() + patience
    queue.updateQueue()
    while not future.isDone and time.monotonic() < deadline:
        queue.socket._poll(100)
        queue.updateQueue()
        if future in queue.movable:  # The broker owed this process a task from an earlier map.
            queue.remove(future)
            return False
    if future.isDone:
        return True
    queue.socket.sendStatusRequest(SimpleNamespace(id=None))  # A live broker answers anything.
    if not queue.socket._poll(1000 * _PATIENCE_SECONDS):
        raise ChildProcessError("SCOOP's broker stopped answering, as it does when a worker dies.")
    message = "A SCOOP worker is late or dead, so its batch is computed by the calling process."
    warnings.warn(message, RuntimeWarning, stacklevel=1)
    return False


def _run_if_shared(key: bytes, size: int, pickled_items: bytes) -> bytes | None:
    """Run a batch, or return None if this worker missed the function's broadcast."""
    from scoop import shared

    pickled = shared.getConst(key, timeout=2 + size / SLOWEST_BYTES_A_SECOND)
    return pickled and run_as_guest(key, pickled, pickled_items)
