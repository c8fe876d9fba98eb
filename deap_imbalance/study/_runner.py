"""Running a study: plan its cells, do those that are not stored yet, and report."""

import builtins
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse
from sklearn import config_context
from tqdm import tqdm

from .._checks import check_count, check_positive
from ..parallel import batch_map, open_map
from ..runs import fingerprint
from . import _store
from ._baselines import baseline
from ._cell import Cell, CellRunner
from ._datasets import gather
from ._results import DEFAULT_METRICS, Results, checked_metrics
from ._splits import Problem, derived_seed, pose
from ._statistics import check_alpha


def run(
    methods: Mapping[str, Any] | Sequence[str],
    data: Mapping[str, Any] | Sequence[str | os.PathLike[str]],
    *,
    splits: Any = None,
    keep_copies: bool = False,
    out: str | os.PathLike[str] | None = None,
    metrics: Sequence[Any] = DEFAULT_METRICS,
    alpha: float = 0.05,
    beta: float = 1.0,
    n_jobs: int | None = None,
    map: Callable[..., Iterable[Any]] | None = None,
    random_state: int = 0,
    progress: bool | None = None,
) -> Results:
    """Fit and score every method on the same splits of every data set.

    Parameters
    ----------
    methods : dict or list
        Names, each with a scikit-learn classifier or a name that `baseline` knows; or a list
        of such names. A classifier gets the training rows as they are, so any preprocessing
        belongs in its pipeline.
    data : dict or list
        Names, each with a bundled name, the path of a file or KEEL fold folder, an ``(X, y)``
        pair or a `Dataset`; or a list of bundled names and paths.
    splits : scikit-learn splitter or "given", optional
        By default, a data set's own folds if it has any, else five stratified folds twice.
    keep_copies : bool, default False
        Let the default splits put copies of a row on both sides; see
        `deap_imbalance.data.originals`. Other splits are used as given, with a warning if they do.
    out : path, optional
        A folder that keeps each cell as it finishes, and at the end the report. Running again
        does only the cells that are missing, changed or failed.
    metrics : list, default ("balanced_accuracy", "roc_auc", "average_precision")
        Those that the report covers: names, functions or `deap_imbalance.metrics.Objective`. With
        none, no report is written. The table has these and all the built-in ones.
    alpha : float, default 0.05
        The report's significance level.
    beta : float, default 1.0
        The weight of recall in ``f_beta``.
    n_jobs : int, optional
        Worker processes on this machine; -1 is one for each core.
    map : callable, optional
        In place of `n_jobs`, an open `LocalPool` or `ScoopPool`, or any other map.
    random_state : int, default 0
        With a data set's name and a split's number it decides a cell's seed, which fills
        every unset ``random_state``. It also seeds a splitter that has no seed.
    progress : bool, optional
        Whether to show a bar with the time remaining. By default, only on a terminal.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> results = run({"bayes": GaussianNB(), "svm": "smote+svm"}, ["ionosphere"], progress=False)
    >>> len(results.table), results.means("roc_auc").idxmax(axis="columns").to_dict()
    (20, {'ionosphere': 'svm'})
    """
    check_count("random_state", random_state, 0)
    check_positive("beta", beta)
    check_alpha(alpha)
    if n_jobs is not None and map is not None:
        raise ValueError("give n_jobs or map, not both")
    seed, asked, estimators = int(random_state), checked_metrics(metrics), _estimators(methods)
    keep_copies = keep_copies or (out is not None and _store.keeps_copies(Path(out)))
    problems = {
        name: pose(name, dataset, splits, seed, keep_copies=keep_copies)
        for name, dataset in gather(data).items()
    }
    _check_names("methods", estimators)
    _check_names("data", problems)
    runner = CellRunner(estimators, problems, float(beta), [*filter(None, asked.values())])
    own = {metric.name: fingerprint(metric) for metric in runner.own_metrics}
    cells = _cells(runner, seed)
    plan = {
        "seed": seed,
        "keep_copies": keep_copies,
        "metrics": list(asked),
        "alpha": float(alpha),
        "beta": runner.beta,
        "methods": {name: _settings(estimator) for name, estimator in estimators.items()},
        "data": {name: _description(problem) for name, problem in problems.items()},
        "cells": [cell._asdict() for cell in cells],
    }

    with ExitStack() as stack:
        nowhere: Any = nullcontext(({}, lambda outcome: None))
        outcomes, store = stack.enter_context(
            nowhere if out is None else _store.writing(Path(out), plan)
        )
        done = {
            key
            for key, outcome in outcomes.items()
            if "error" not in outcome
            and asked.keys() <= outcome.keys()
            and own.items() <= outcome.get("own", {}).items()
        }
        # Split by split, so that early cells are typical of the rest and foretell the time well.
        waiting = sorted((cell for cell in cells if cell.key not in done), key=attrgetter("split"))
        if not waiting:
            n_jobs, map = None, None  # Workers would take longer to start than to help.
        if map is None:
            map = stack.enter_context(open_map(n_jobs))
        with _bar(len(cells), len(cells) - len(waiting), progress) as bar:
            failed = 0
            for cell, outcome in _finished(runner, waiting, map):
                outcomes[cell.key] = {**cell._asdict(), **outcome, "own": own}
                store(outcomes[cell.key])
                if "error" in outcome:
                    failed += 1
                    bar.set_postfix_str(f"{failed} failed", refresh=False)
                bar.update()
        results = Results(plan, outcomes)
        if out is not None:
            results.write_report(out)
    return results


def _estimators(methods: Mapping[str, Any] | Sequence[str]) -> dict[str, Any]:
    if not isinstance(methods, Mapping):
        names: Any = methods if isinstance(methods, list | tuple) else [methods]
        if not all(isinstance(name, str) for name in names):
            raise TypeError("a list of methods holds names; give estimators as {'name': estimator}")
        methods = {name: name for name in names}
    found = {name: baseline(how) if isinstance(how, str) else how for name, how in methods.items()}
    for name, estimator in found.items():
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            raise TypeError(f"method {name!r} must be a classifier instance, not {estimator!r}")
    return found


def _check_names(argument: str, named: Mapping[Any, Any]) -> None:
    if not named:
        raise ValueError(f"{argument} is empty")
    for name in named:
        if not isinstance(name, str):
            raise TypeError(f"the names in {argument} must be text, not {name!r}")


def _cells(runner: CellRunner, study_seed: int) -> list[Cell]:
    settings, seen, cells = {}, Counter[str](), []
    for name, estimator in runner.methods.items():
        # A fingerprint cannot see everything, so two methods of one study never share cells.
        digest = fingerprint(estimator)
        settings[name] = digest, seen[digest]
        seen[digest] += 1
    for data, problem in runner.problems.items():
        positive = problem.positive, problem.positive_is_named
        table = fingerprint([_content(problem.X), problem.y, problem.groups, positive, runner.beta])
        splits = [fingerprint(pair) for pair in problem.splits]
        for method in runner.methods:
            for number, rows in enumerate(splits):
                seed = derived_seed(study_seed, data, number)
                key = fingerprint([table, rows, seed, settings[method]])
                cells.append(Cell(data, method, number, seed, key))
    return cells


def _content(X: Any) -> Any:
    """Return what identifies a table: its values, and which columns are categories."""
    if sparse.issparse(X):
        return X.shape, X.data, X.indices, X.indptr
    return X, [kind == "category" for kind in X.dtypes] if isinstance(X, pd.DataFrame) else []


def _settings(estimator: Any) -> str:
    """Describe an estimator on one line, uncut and without addresses."""
    with config_context(print_changed_only=True):
        try:
            text = estimator.__repr__(N_CHAR_MAX=sys.maxsize)
        except TypeError:
            text = repr(estimator)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(text.split()))


def _description(problem: Problem) -> dict[str, Any]:
    return {
        "rows": len(problem.y),
        "columns": problem.X.shape[1] if problem.X.ndim > 1 else 1,
        "classes": {str(label): int((problem.y == label).sum()) for label in problem.classes},
        "positive": str(problem.positive),
        "splits": len(problem.splits),
    }


def _bar(total: int, done: int, progress: bool | None) -> tqdm:
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    return tqdm(
        total=total,
        initial=done,
        unit="cell",
        disable=not (on_terminal if progress is None else progress),
        smoothing=0,
        miniters=1,
        mininterval=0.1 if on_terminal else 5,  # A log file keeps every update.
    )


def _finished(
    runner: CellRunner, cells: list[Cell], map: Any
) -> Iterator[tuple[Cell, dict[str, Any]]]:
    """Yield each cell with its outcome, as early as the map lets go of it."""
    needed = CellRunner(
        {cell.method: runner.methods[cell.method] for cell in cells},
        {cell.data: runner.problems[cell.data] for cell in cells},
        runner.beta,
        runner.own_metrics,
    )
    if hasattr(map, "completed"):
        return ((cells[index], outcome) for index, outcome in map.completed(needed, cells))
    lazy = builtins.map if map is batch_map else map
    return zip(cells, lazy(needed, cells), strict=True)
