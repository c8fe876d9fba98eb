"""What every study does: plan its cells, do those that are not stored yet, and report."""

import builtins
import os
import re
import shlex
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from contextvars import ContextVar
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse
from sklearn import config_context
from tqdm import tqdm

from .._checks import check_count
from ..fingerprints import Describer, Fingerprint, changed_names, fingerprint
from ..parallel import batch_map, open_map
from ..register import load_installed
from . import _store
from ._cell import Cell, CellRunner
from ._datasets import gather
from ._results import Results
from ._splits import Problem, derived_seed, pose
from ._statistics import check_fraction
from ._variant_results import VariantResults
from ._versions import endings, unversioned

# Set while a study file is run. `run` and `run_variants` have no use for it.
COMMAND: ContextVar[str] = ContextVar("command", default="")


def execute(
    runner: CellRunner,
    cells: dict[Cell, dict[str, str]],
    plan: dict[str, Any],
    metrics: Mapping[str, str],
    *,
    out: str | os.PathLike[str] | None,
    n_jobs: int | None,
    map: Callable[..., Iterable[Any]] | None,
    progress: bool | None,
) -> Any:
    """Return the results of the cells, and write the report.

    Each cell comes with what its method ``reads``, by which a change is explained.
    A stored cell counts if it has the `metrics`, and if the user's own had the same fingerprints.
    """
    check_fraction("alpha", plan["alpha"])
    if n_jobs is not None and map is not None:
        raise ValueError("give n_jobs or map, not both")
    plan = plan | {
        "alpha": float(plan["alpha"]),
        "methods": {name: _settings(method) for name, method in runner.methods.items()},
        "data": {name: _description(problem) for name, problem in runner.problems.items()},
    }
    if COMMAND.get() and out is not None:
        plan["command"] = f"{COMMAND.get()} --out {shlex.quote(str(out))}"
    own = {name: digest for name, digest in metrics.items() if digest}
    stored: Any = nullcontext({}) if out is None else _store.holding(Path(out))
    with stored as outcomes:
        done = {key: each for key, each in outcomes.items() if _is_done(each, metrics, own)}
        ending = endings(cells, done)
        cells = {c._replace(key=c.key + ending[c.method]): reads for c, reads in cells.items()}
        plan["cells"] = [cell._asdict() for cell in cells]
        # Split by split, so that early cells are typical of the rest and foretell the time well.
        waiting = sorted((cell for cell in cells if cell.key not in done), key=attrgetter("split"))
        _say_what_changed({cell: cells[cell] for cell in waiting}, outcomes)
        if not waiting:
            n_jobs, map = None, None  # Workers would take longer to start than to help.
        nowhere: Any = nullcontext(lambda outcome: None)
        with (
            nowhere if out is None else _store.running(Path(out), plan) as store,
            open_map(n_jobs) if map is None else nullcontext(map) as mapper,
            _bar(len(cells), len(cells) - len(waiting), progress) as bar,
        ):
            failed = 0
            for cell, outcome in _finished(runner, waiting, mapper):
                outcomes[cell.key] = {**cell._asdict(), **outcome, "own": own, "reads": cells[cell]}
                store(outcomes[cell.key])
                if "error" in outcome:
                    failed += 1
                    bar.set_postfix_str(f"{failed} failed", refresh=False)
                bar.update()
        results = _results(plan, outcomes)
        if out is not None:
            results.write_report(out)
    return results


def _is_done(outcome: dict[str, Any], metrics: Mapping[str, str], own: dict[str, str]) -> bool:
    has_metrics = "error" not in outcome and metrics.keys() <= outcome.keys()
    return has_metrics and own.items() <= outcome.get("own", {}).items()


def _say_what_changed(waiting: dict[Cell, dict[str, str]], outcomes: _store.Outcomes) -> None:
    """Warn of the cells that were done once, and are now to run again with another fingerprint."""
    latest = {(each["data"], each["method"], each["split"]): each for each in outcomes.values()}
    causes = Counter[tuple[str, str]]()
    for cell, reads in waiting.items():
        stored = latest.get((cell.data, cell.method, cell.split), {"key": cell.key})
        if stored["key"] == cell.key or "error" in stored:
            continue
        if unversioned(stored["key"]) == unversioned(cell.key):
            causes[cell.method, "its unfinished column is of another version of the code"] += 1
        elif names := changed_names(stored.get("reads", {}), reads):
            causes[cell.method, f"{', '.join(names)} changed"] += 1
        elif reads and "reads" not in stored:
            causes[cell.method, "an earlier release kept no record of all the code in it"] += 1
        else:
            causes[cell.method, "its settings, code or data changed"] += 1
    for (method, cause), count in causes.items():
        warnings.warn(f"{method!r} runs again in {count} cell(s), because {cause}", stacklevel=4)


def load(folder: str | os.PathLike[str]) -> Results:
    """Open an earlier run's ``out``, finished or not. It needs neither data nor estimators.

    Examples
    --------
    >>> from deap_imbalance import study
    >>> folder = getfixture("tmp_path")
    >>> _ = study.run(["knn"], ["spect"], out=folder, metrics=[], progress=False)
    >>> load(folder)
    <Results of 1 method(s) on 1 data set(s): 10 cell(s) done>
    """
    return _results(*_store.read(Path(folder)))


def _results(plan: dict[str, Any], outcomes: _store.Outcomes) -> Results:
    return (VariantResults if "evolution" in plan else Results)(plan, outcomes)


def problems_of(data: Any, splits: Any, seed: int, *, keep_copies: bool) -> dict[str, Problem]:
    """Read, check and split every data set."""
    check_count("random_state", seed, 0)
    load_installed()  # So that a fingerprint covers the code behind a name.
    check_names("data", datasets := gather(data))
    return {
        name: pose(name, dataset, splits, int(seed), keep_copies=keep_copies)
        for name, dataset in datasets.items()
    }


def check_names(argument: str, named: Mapping[Any, Any]) -> None:
    """Require at least one name, and that all are text."""
    if not named:
        raise ValueError(f"{argument} is empty")
    for name in named:
        if not isinstance(name, str):
            raise TypeError(f"the names in {argument} must be text, not {name!r}")


def cells_of(
    data: str, problem: Problem, methods: dict[str, tuple[Fingerprint, Any]], study_seed: int
) -> dict[Cell, dict[str, str]]:
    """Return a data set's cells with their ``reads``, given each method's print and settings."""
    positive = problem.positive, problem.positive_is_named
    content = Describer().describe([_content(problem.X), problem.y, problem.groups, positive])
    splits = [fingerprint(pair) for pair in problem.splits]
    cells, seen = {}, Counter[str]()
    for method, (its_print, settings) in methods.items():
        table = Describer().digest([*content, settings])
        digest = its_print.whole
        for number, rows in enumerate(splits):
            seed = derived_seed(int(study_seed), data, number)
            key = fingerprint([table, rows, seed, (digest, seen[digest])])
            cells[Cell(data, method, number, seed, key)] = its_print.reads
        seen[digest] += 1  # A fingerprint cannot see everything, so methods never share cells.
    return cells


def _content(X: Any) -> Any:
    """Return what identifies a table: its values, and which columns are categories."""
    if sparse.issparse(X):
        return X.shape, X.data, X.indices, X.indptr
    return X, [kind == "category" for kind in X.dtypes] if isinstance(X, pd.DataFrame) else []


def _settings(estimator: Any) -> str:
    """Describe an estimator or a function on one line, uncut and without addresses."""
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
        "warnings": problem.warnings,
        "test_ratio": sum(len(test) / len(train) for train, test in problem.splits)
        / len(problem.splits),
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
        runner.work,
    )
    if hasattr(map, "completed"):
        return ((cells[index], outcome) for index, outcome in map.completed(needed, cells))
    lazy = builtins.map if map is batch_map else map
    return zip(cells, lazy(needed, cells), strict=True)
