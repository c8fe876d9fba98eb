"""Batches over a map that others run, such as an executor's."""

import builtins
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ._batches import Map, batch_map, equal_batches, unwrapped
from ._dask_random import protect_random_state
from ._hosts import worker_count
from ._pool import Pool
from ._scoop_map import scoop_map
from ._tasks import Packer, pack_items, results_of, rows_of, run_as_guest


def batched(map: Callable[..., Iterable[Any]], *, n_batches: int = -1) -> Map:
    """Make any ``map`` send a few batches in place of many single items.

    The function travels with each batch, since such a map cannot address its workers, but
    each worker unpickles it once and keeps its caches.

    Parameters
    ----------
    map : callable
        It returns results in order, as an executor's ``map`` does, or futures, as Dask's does.
        This module's own maps come back unchanged; the built-in ``map`` becomes
        :func:`batch_map`, and ``scoop.futures.map`` becomes :func:`scoop_map`.
    n_batches : int, default=-1
        Best set to the number of workers; -1 is one for each of this machine's cores.

    Returns
    -------
    callable
        A map.

    Examples
    --------
    >>> from concurrent.futures import ThreadPoolExecutor
    >>> with ThreadPoolExecutor(2) as executor:
    ...     batched(executor.map, n_batches=2)(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    n_batches = worker_count("n_batches", n_batches)
    if not callable(map := unwrapped(map)):
        raise TypeError(f"map must be a callable such as `executor.map`, not {map!r}.")
    if isinstance(map, Pool | _Batched):
        return map
    if map in (builtins.map, batch_map):
        return batch_map
    if map in (getattr(sys.modules.get("scoop.futures"), "map", None), scoop_map):
        return scoop_map
    protect_random_state()
    return _Batched(map, n_batches)


class _Batched:
    def __init__(self, map: Callable[..., Iterable[Any]], n_batches: int) -> None:
        self._map, self._n_batches, self._pack = map, n_batches, Packer()

    def __call__(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        rows, results = rows_of(iterables), []
        batches = [pack_items(rows[span]) for span in equal_batches(len(rows), self._n_batches)]
        for answer in self._map(partial(run_as_guest, *self._pack(function)), batches):
            results += results_of(answer if isinstance(answer, bytes) else answer.result())
        return results
