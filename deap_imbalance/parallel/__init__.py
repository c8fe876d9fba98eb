"""Maps for ``toolbox.map``: serial, on local cores and on SCOOP workers."""

from ._batched import batched
from ._batches import Map, batch_map, equal_batches
from ._local import LocalPool, open_map
from ._scoop import ScoopPool
from ._scoop_map import scoop_map
from ._tasks import WorkerError

__all__ = ["LocalPool", "ScoopPool", "WorkerError", "batch_map", "batched", "open_map", "scoop_map"]
