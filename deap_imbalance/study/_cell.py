"""One cell of a study: one method or variant on one split of one data set."""

import random
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba.core.event import install_timer
from threadpoolctl import ThreadpoolController

from .._own_code import place_in_own_code
from .._provenance import one_line, versions
from ..fingerprints import refuse_shared_generators
from ._splits import Problem


class Cell(NamedTuple):
    """A cell's place in the study, and the fingerprint of all that decides its outcome."""

    data: str
    method: str
    split: int
    seed: int
    key: str


@dataclass(frozen=True, eq=False)
class CellRunner:
    """Turns a cell into plain data. It holds the tables, so a pool sends them to a worker once."""

    methods: dict[str, Any]
    problems: dict[str, Problem]
    work: Callable[[Any, Problem, Cell], dict[str, Any]]

    def __post_init__(self) -> None:
        for name, method in self.methods.items():
            refuse_shared_generators(repr(name), method)
        refuse_shared_generators("a metric", self.work)

    def __call__(self, cell: Cell) -> dict[str, Any]:
        """Return the cell's scores, or its error."""
        method, problem = self.methods[cell.method], self.problems[cell.data]
        with warnings.catch_warnings(record=True) as caught:
            # The caller's filters would not reach a worker, and so must not count here either.
            warnings.simplefilter("ignore")
            for category in UserWarning, RuntimeWarning, FutureWarning:
                warnings.simplefilter("default", category)
            # Whether `creator` has a class already depends on what ran before in this process.
            warnings.filterwarnings("ignore", "A class named .* has already been created")
            if not problem.may_drift:  # Then only chance can keep a category out of training.
                warnings.filterwarnings("ignore", "column .* were not seen in training")
            try:
                outcome = self.work(method, problem, cell)
            except Exception as error:
                outcome = {"error": one_line(error), "traceback": traceback.format_exc()}
                if place := place_in_own_code(error):
                    outcome["error"] += f"; {place}"
        notices = sorted({one_line(warning.message) for warning in caught})
        packages = {type(part).__module__.partition(".")[0] for part in parts(method)}
        return {**outcome, "warnings": notices, "versions": _versions(frozenset(packages))}


def is_estimator(part: Any) -> bool:
    """Tell an object with scikit-learn's parameters from any other."""
    return hasattr(part, "get_params") and not isinstance(part, type)


def parts(model: Any) -> list[Any]:
    """Return an estimator and all those inside it."""
    inner = model.get_params() if is_estimator(model) else {}
    return [model, *filter(is_estimator, inner.values())]


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Give a cell the same global random states and single thread wherever it runs."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        with _thread_pools(len(sys.modules)).limit(limits=1):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Find the native thread pools, which is slow, again only after an import."""
    return ThreadpoolController()


def timed(function: Callable[[], Any]) -> tuple[Any, float]:
    """Call, and give the seconds taken without those that numba spent loading or compiling."""
    compiling: list[float] = []
    with install_timer("numba:compiler_lock", compiling.append):
        start = time.perf_counter()
        result = function()
        seconds = time.perf_counter() - start
    return result, max(0.0, seconds - sum(compiling))


@cache
def _versions(packages: frozenset[str]) -> dict[str, str]:
    """Return the versions of what every cell uses, and of the estimator's own packages."""
    return versions(sorted(packages - {"sklearn", "imblearn", "deap_imbalance"}))
