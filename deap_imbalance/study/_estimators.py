"""A study of estimators."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .._checks import check_positive
from ..baselines import baseline
from ..fingerprints import Reader
from ..spaces import clonable
from . import _store
from ._cell import Cell, CellRunner
from ._fitting import Fitting
from ._results import DEFAULT_METRICS, Results, checked_metrics
from ._runner import cells_of, check_names, execute, problems_of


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
        In place of `n_jobs`, an open `LocalPool`, `ScoopPool` or `DaskPool`, or any other map.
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
    check_positive("beta", beta)
    asked, estimators = checked_metrics(metrics), _estimators(methods)
    check_names("methods", estimators)
    keep_copies = keep_copies or _store.keeps_copies(out)
    problems = problems_of(data, splits, random_state, keep_copies=keep_copies)
    fitting = Fitting(float(beta), [*filter(None, asked.values())])
    plan = {
        "seed": int(random_state),
        "keep_copies": keep_copies,
        "metrics": list(asked),
        "minimised": [metric.name for metric in fitting.own_metrics if not metric.maximize],
        "alpha": alpha,
        "beta": fitting.beta,
    }
    with Reader() as read:
        identities = {name: (read(each), fitting.beta) for name, each in estimators.items()}
        cells: dict[Cell, dict[str, str]] = {}
        for name, problem in problems.items():
            cells |= cells_of(name, problem, identities, random_state)
        own = {name: read(metric).whole if metric else "" for name, metric in asked.items()}
        runner = CellRunner(estimators, problems, fitting)
        return execute(runner, cells, plan, own, out=out, n_jobs=n_jobs, map=map, progress=progress)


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
    return clonable(found)
