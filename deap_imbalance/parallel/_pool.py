"""What every pool is to its caller: a map that cuts its items into tasks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ._batches import equal_batches, shrinking_batches, spread
from ._tasks import rows_of

_LIBRARY_BYTES = 150 * 2**20  # What a worker's imports take, beyond the files that all share.


class Task(NamedTuple):
    """Some of a map's items, which go to one worker together."""

    function: Callable[..., Any]
    span: slice
    rows: list[tuple[Any, ...]]
    method: str | None

    def __str__(self) -> str:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        if len(self.rows) > 1:
            return f"{name} on items {self.span.start} to {self.span.stop - 1}"
        arguments = ", ".join(map(repr, self.rows[0]))
        return f"{name} on item {self.span.start}, {arguments:.160}"


class Pool(ABC):
    """A map over workers that keep the mapped function. A subclass gets its tasks done."""

    _timeout: float | None = None
    _is_warm = False

    @abstractmethod
    def _width(self) -> int:
        """Count the tasks that can run at once."""

    @abstractmethod
    def _run(self, tasks: list[Task]) -> Iterator[tuple[slice, list[Any]]]:
        """Yield each task's span and results as it ends. The tasks have one function."""

    @abstractmethod
    def _local_workers(self) -> int:
        """Count the workers that share this machine's memory."""

    def __call__(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        """Return ``list(map(function, *iterables))``, computed on the workers."""
        return spread(self._map, self._width(), function, iterables)

    def _map(
        self, function: Callable[..., Any], *iterables: Iterable[Any], method: str | None = None
    ) -> list[Any]:
        rows = rows_of(iterables)
        if method is None and hasattr(function, "batch"):  # It shares work among its items.
            spans = equal_batches(len(rows), self._width())
        else:  # A time limit is for one item wherever items can go alone.
            spans = shrinking_batches(len(rows), len(rows) if self._timeout else self._width())
        results: list[Any] = [None] * len(rows)
        for span, values in self._results(function, rows, spans, method):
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
        for span, (value,) in self._results(function, rows, equal_batches(len(rows), len(rows))):
            yield span.start, value

    def _results(
        self, function: Any, rows: list[Any], spans: list[slice], method: str | None = None
    ) -> Iterable[tuple[slice, list[Any]]]:
        tasks = [Task(function, span, rows[span], method) for span in spans]
        self._is_warm = True
        return self._run(tasks) if tasks else ()


def workers_memory(map: object, bytes_each: float, most: int) -> tuple[int, float]:
    """Count an open pool's workers on this machine, up to `most`, and the bytes each will add."""
    if not isinstance(map, Pool):
        return 0, 0
    return min(most, map._local_workers()), bytes_each + (0 if map._is_warm else _LIBRARY_BYTES)
