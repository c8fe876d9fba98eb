"""A study's outcome: its tidy table, and all that is derived from it."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._checks import check_choice
from ..metrics import METRICS as BUILT_IN
from ..metrics import Objective, as_objective
from ..register import OBJECTIVES
from . import _report, _store, _summary
from ._fitting import METRICS
from ._markup import Block
from ._statistics import Comparison, check_fraction, compare

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_METRICS = METRICS[:3]
_PLACE = ["data", "method", "split", "seed", "status"]
_NOTES = ["fit_seconds", "error", "warnings", "settings", "versions"]
_STORED = ["key", "traceback", "confusion_matrix", "own", "reads", "intervals"]


def checked_metrics(metrics: Any, known: Sequence[str] = METRICS) -> dict[str, Objective | None]:
    """Return the names, each once and with the user's own function, or refuse an unknown one."""
    found: dict[str, Objective | None] = {}
    for metric in [metrics] if isinstance(metrics, str) else metrics:
        if isinstance(metric, str) and metric in known:
            found[metric] = None
            continue
        if isinstance(metric, str) and (metric in BUILT_IN or not OBJECTIVES.lookup(metric)):
            OBJECTIVES.refuse(metric, [*known, *OBJECTIVES.own()], "metric")
        name = (own := as_objective(metric, "metric")).name
        taken = [*_PLACE, *METRICS, *_NOTES, *_STORED, *found]
        if name in taken or not re.fullmatch(r"\w[\w.+-]*", name):
            raise ValueError(f"a metric needs a new name that suits a file, unlike {name!r}")
        found[name] = own
    return found


class Results:
    """What `run`, `run_file` and `load` return.

    Wherever a `metric` is optional, it is the first of those that the study reports.

    Attributes
    ----------
    table : DataFrame
        One row a cell: ``data``, ``method``, ``split``, ``seed``, ``status`` ("done", "failed",
        or "pending" in a study that was stopped), every metric, ``fit_seconds``, ``error``,
        ``warnings``, ``settings`` and ``versions``.
    metrics : list of str
        Those that the study reports.

    Examples
    --------
    >>> from deap_imbalance import study
    >>> results = study.run(["knn", "smote+knn"], ["yeast-me3"], progress=False)
    >>> results.compare("recall")
    Best on the one data set: smote+knn. No test is possible, ...
    """

    _BUILT_IN: Sequence[str] = METRICS

    def __init__(self, plan: dict[str, Any], outcomes: _store.Outcomes) -> None:
        self._plan, self._known = plan, list(dict.fromkeys([*self._BUILT_IN, *plan["metrics"]]))
        self.metrics, rows = list(plan["metrics"]), []
        for cell in plan["cells"]:
            outcome = outcomes.get(cell["key"], {})
            versions = outcome.get("versions", {})
            texts = {
                "status": "failed" if "error" in outcome else "done" if outcome else "pending",
                "error": outcome.get("error", ""),
                "warnings": "; ".join(outcome.get("warnings", [])),
                "settings": plan["methods"][cell["method"]],
                "versions": ", ".join(f"{name} {number}" for name, number in versions.items()),
            }
            rows.append(outcome | cell | texts)
        self._cells = rows
        numbers = dict.fromkeys([*self._known, "fit_seconds"], float)
        self.table = pd.DataFrame(rows, columns=[*_PLACE, *self._known, *_NOTES]).astype(numbers)

    def __repr__(self) -> str:
        counts = self.table["status"].value_counts().items()
        return (
            f"<Results of {len(self._plan['methods'])} method(s) on {len(self._plan['data'])} "
            f"data set(s): {', '.join(f'{count} cell(s) {status}' for status, count in counts)}>"
        )

    @property
    def failures(self) -> pd.DataFrame:
        """The failed cells, each with its error."""
        failed = self.table["status"] == "failed"
        return self.table.loc[failed, ["data", "method", "split", "seed", "error"]]

    def means(self, metric: str | None = None) -> pd.DataFrame:
        """Return a metric's mean over the splits, as data sets x methods.

        It is NaN unless the method finished every split. ``"fit_seconds"`` is also accepted.
        """
        column = metric if metric == "fit_seconds" else self._metric(metric)
        return _summary.means(self.table, column).replace(-np.inf, np.nan)

    def intervals(self, metric: str | None = None) -> pd.DataFrame:
        """Return the ``low`` and ``high`` end of each mean's 95% interval, by data set and method.

        Splits share rows, so their spread is widened as by Nadeau and Bengio. A lone split has
        `deap_imbalance.metrics.intervals`. It is NaN where all splits score the same.
        """
        metric, data = self._metric(metric), self._plan["data"]
        ratios = pd.Series({name: self._test_ratio(name) for name in data})
        ends = _summary.intervals(self.table, metric, ratios)
        for cell in self._cells:
            if data[cell["data"]]["splits"] == 1 and (own := cell.get("intervals", {}).get(metric)):
                ends.loc[(cell["data"], cell["method"]), :] = own
        return ends.clip(0, 1) if metric in METRICS else ends

    def compare(self, metric: str | None = None, *, alpha: float | None = None) -> Comparison:
        """Rank and test the methods by their means; see `deap_imbalance.study.compare`."""
        metric, alpha = self._metric(metric), self._plan["alpha"] if alpha is None else alpha
        means = _summary.means(self.table, metric)
        return compare(means, alpha=alpha, maximize=self._maximizes(metric))

    def plot_critical_difference(
        self, metric: str | None = None, *, alpha: float | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Place the methods by mean rank, and join those that do not differ significantly."""
        from .. import plotting

        comparison = self.compare(metric, alpha=alpha)
        return plotting.critical_difference(comparison.ranks, comparison.pairs, ax)

    def plot_heat_map(self, metric: str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Show every mean, coloured by its distance from the best on that data set."""
        from .. import plotting

        metric = self._metric(metric)
        means = _summary.means(self.table, metric)
        return plotting.heat_map(means, metric, ax, maximize=self._maximizes(metric))

    def plot_quality_against_time(
        self, metric: str | None = None, *, ax: "Axes | None" = None
    ) -> "Axes":
        """Plot the mean score against the mean fit time, for methods that failed nowhere."""
        from .. import plotting

        metric = self._metric(metric)
        points = _summary.overall(self.table, self.compare(metric))
        return plotting.quality_against_time(points, metric, ax, maximize=self._maximizes(metric))

    def write_report(
        self,
        folder: str | os.PathLike[str],
        *,
        metrics: Sequence[str] | None = None,
        alpha: float | None = None,
    ) -> None:
        """Write ``results.csv``, the report as HTML, Markdown and LaTeX, and its figures.

        By default, `metrics` and `alpha` are those that the study was run with.
        """
        names = self._plan["metrics"] if metrics is None else checked_metrics(metrics, self._known)
        alpha = self._plan["alpha"] if alpha is None else alpha
        check_fraction("alpha", alpha)
        for name in names:
            check_choice("metric", name, self._known)
        _report.write(Path(folder), self, self._plan | {"metrics": list(names), "alpha": alpha})

    def _sections(self, files: _report.Files, plan: dict[str, Any]) -> Iterator[Block]:
        """Yield the body of the report."""
        for metric in plan["metrics"]:
            yield from _report.over_data_sets(files, self, metric, plan["alpha"])

    def _test_ratio(self, data: str) -> float:
        about = self._plan["data"][data]
        if "test_ratio" in about:
            return about["test_ratio"]
        # Format 1 did not record it, but its confusion matrices count the test rows.
        cells = [each for each in self._cells if each["data"] == data]
        tested = pd.Series([np.sum(each.get("confusion_matrix", np.nan)) for each in cells])
        return (tested / (about["rows"] - tested)).mean()

    def _maximizes(self, metric: str) -> bool:
        return metric not in self._plan.get("minimised", [])

    def _metric(self, metric: str | None) -> str:
        if metric is None:
            return (self._plan["metrics"] or self._known)[0]
        check_choice("metric", metric, self._known)
        return metric
