"""Maps for ``toolbox.map``: serial, on local cores, on SCOOP workers and on Dask."""

from ._batched import batched
from ._batches import Map, batch_map, equal_batches
from ._dask import DaskPool
from ._local import LocalPool, open_map
from ._pool import workers_memory
from ._scoop import ScoopPool
from ._scoop_map import scoop_map
from ._tasks import WorkerError

__all__ = [
    "DaskPool",
    "LocalPool",
    "ScoopPool",
    "WorkerError",
    "batch_map",
    "batched",
    "open_map",
    "scoop_map",
]
