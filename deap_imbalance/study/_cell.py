"""One cell of a study: one method, fitted and scored on one split of one data set."""

import random
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba.core.event import install_timer
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from .. import metrics
from .._provenance import one_line, versions
from ..data import take
from ._splits import Problem

METRICS = tuple(name for name, metric in metrics.METRICS.items() if metric.uses != "failures")
# Beside a longer fit, what its imports take is no longer worth a second one.
_LONGEST_REFIT_SECONDS = 2.0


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
    beta: float
    own_metrics: list[metrics.Objective]

    def __call__(self, cell: Cell) -> dict[str, Any]:
        """Return the cell's scores, or its error."""
        method, problem = self.methods[cell.method], self.problems[cell.data]
        with warnings.catch_warnings(record=True) as caught:
            # The caller's filters would not reach a worker, and so must not count here either.
            warnings.simplefilter("ignore")
            for category in UserWarning, RuntimeWarning, FutureWarning:
                warnings.simplefilter("default", category)
            if not problem.may_drift:  # Then only chance can keep a category out of training.
                warnings.filterwarnings("ignore", "column .* were not seen in training")
            try:
                outcome = self._run(method, problem, cell)
            except Exception as error:
                outcome = {"error": one_line(error), "traceback": traceback.format_exc()}
        notices = sorted({one_line(warning.message) for warning in caught})
        packages = {type(part).__module__.partition(".")[0] for part in parts(method)}
        return {**outcome, "warnings": notices, "versions": _versions(frozenset(packages))}

    def _run(self, method: Any, problem: Problem, cell: Cell) -> dict[str, Any]:
        train, test = problem.splits[cell.split]
        for last_try in False, True:
            modules = len(sys.modules)
            with _isolated(cell.seed):
                model, seconds = _fitted(configured(method, problem, cell.seed), problem, train)
                # A fit that imported something is timed again, now that the process is warm.
                if last_try or len(sys.modules) == modules or seconds > _LONGEST_REFIT_SECONDS:
                    scored = self._scored(model, problem, test)
                    break
        return {**scored, "fit_seconds": seconds}

    def _scored(self, model: Any, problem: Problem, test: np.ndarray) -> dict[str, Any]:
        # Each call gets its own rows, in case a step of the model changes them in place.
        predicted, classes = model.predict(take(problem.X, test)), problem.classes
        # Of two classes a margin ranks more finely than a probability, which saturates. Of more,
        # margins need not be comparable from row to row, and a user's metric may need the latter.
        groups: list[tuple[Any, bool]] = [(METRICS, len(classes) == 2), (self.own_metrics, False)]
        scored: dict[str, Any] = {}
        for wanted, margins in groups[: 1 + bool(self.own_metrics)]:
            scores = _class_scores(model, take(problem.X, test), classes, margins=margins)
            options: dict[str, Any] = {
                "classes": classes,
                "positive": problem.positive,
                "beta": self.beta,
            }
            scored |= metrics.report(problem.y[test], predicted, scores, metrics=wanted, **options)
        return scored


def configured(method: Any, problem: Problem, seed: int) -> Any:
    """Copy an estimator, filling in each unset seed and the positive class if one was named."""
    model = clone(method, safe=False)
    seen: Counter[type] = Counter()
    for part in parts(model):
        if _is_unset(part, "random_state"):
            # Two forests in one vote must not be the same forest.
            part.set_params(random_state=seed + seen[type(part)])
            seen[type(part)] += 1
    if problem.positive_is_named:
        # Deeper inside, as in bagging, an estimator may see codes in place of the labels.
        for part in [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]:
            if _is_unset(part, "positive"):
                part.set_params(positive=problem.positive)
    return model


def _is_estimator(part: Any) -> bool:
    return hasattr(part, "get_params") and not isinstance(part, type)


def _is_unset(part: Any, parameter: str) -> bool:
    return _is_estimator(part) and part.get_params(deep=False).get(parameter, 0) is None


def parts(model: Any) -> list[Any]:
    """Return an estimator and all those inside it."""
    inner = model.get_params() if _is_estimator(model) else {}
    return [model, *filter(_is_estimator, inner.values())]


@contextmanager
def _isolated(seed: int) -> Iterator[None]:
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


def _fitted(model: Any, problem: Problem, train: np.ndarray) -> tuple[Any, float]:
    """Fit, and give the seconds taken without those that numba spent loading or compiling."""
    X, y, extra = take(problem.X, train), problem.y[train], {}
    if problem.groups is not None and has_fit_parameter(model, "groups"):
        extra["groups"] = problem.groups[train]
    compiling: list[float] = []
    with install_timer("numba:compiler_lock", compiling.append):
        start = time.perf_counter()
        model.fit(X, y, **extra)
        seconds = time.perf_counter() - start
    return model, max(0.0, seconds - sum(compiling))


def _class_scores(model: Any, X: Any, classes: list[Any], *, margins: bool) -> np.ndarray | None:
    """Return a column for each class, or None if the model gives only labels."""
    names = ["decision_function", "predict_proba"]
    for name in names if margins else reversed(names):
        if hasattr(model, name):
            scores = np.asarray(getattr(model, name)(X), dtype=float)
            if scores.ndim == 1:
                scores = np.column_stack([-scores, scores])
            known = np.asarray(getattr(model, "classes_", classes)).tolist()
            if scores.shape[1] == len(known):
                columns = np.zeros((len(scores), len(classes)))  # Flat for a class it never saw.
                columns[:, [classes.index(label) for label in known]] = scores
                return columns
    return None


@cache
def _versions(packages: frozenset[str]) -> dict[str, str]:
    """Return the versions of what every cell uses, and of the estimator's own packages."""
    return versions(sorted(packages - {"sklearn", "imblearn", "deap_imbalance"}))
