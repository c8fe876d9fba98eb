"""The outcome of a study of variants: every history, and the hypervolumes that follow."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._checks import check_choice
from ..migrations import objective_rows
from ..tools import History, reference_point
from . import _report, _store, _variant_report
from ._markup import Block
from ._results import Results
from ._statistics import Comparison, compare

HYPERVOLUMES = ("hypervolume", "held_out_hypervolume")


class VariantResults(Results):
    """What `run_variants` returns: `Results` whose methods are variants and splits are seeds.

    The metrics are ``hypervolume`` and ``held_out_hypervolume``, both of the last front, and the
    ``evaluations`` spent.

    Attributes
    ----------
    references : dict
        Each data set's reference point, which all its runs share.

    Examples
    --------
    >>> from deap_imbalance import study, toolboxes
    >>> paper = {"paper": toolboxes.balanced_samples}
    >>> study.run_variants(paper, ["spect"], seeds=1, max_evaluations=40).references
    {'spect': [0.0, 0.0]}
    """

    _BUILT_IN = (*HYPERVOLUMES, "evaluations")

    def __init__(self, plan: dict[str, Any], outcomes: _store.Outcomes) -> None:
        self._histories: dict[str, dict[str, list[History]]] = {name: {} for name in plan["data"]}
        self.references: dict[str, list[float]] = {}
        runs: dict[str, dict[str, History]] = defaultdict(dict)
        measured = dict(outcomes)
        for cell in plan["cells"]:
            if plain := outcomes.get(cell["key"], {}).get("history"):
                history = History.from_dict({"rows": objective_rows(plain["objectives"])} | plain)
                runs[cell["data"]][cell["key"]] = history
                self._histories[cell["data"]].setdefault(cell["method"], []).append(history)
        for data, histories in runs.items():
            point = plan["evolution"]["reference"] or reference_point(histories.values()).tolist()
            self.references[data] = point
            for key, history in histories.items():
                measured[key] = outcomes[key] | _measures(history, point)
        super().__init__(plan, measured)

    def histories(self, data: str) -> dict[str, list[History]]:
        """Return each variant's finished runs on one data set, as `plotting` takes them."""
        check_choice("data set", data, self._histories)
        return self._histories[data]

    def compare(
        self, metric: str | None = None, *, alpha: float | None = None, data: str | None = None
    ) -> Comparison:
        """Rank and test the variants over the data sets, or over the seeds of one in `data`."""
        if data is None:
            return super().compare(metric, alpha=alpha)
        check_choice("data set", data, self._histories)
        cells = self.table[self.table["data"] == data]
        scores = cells[self._metric(metric)].mask(cells["status"] == "failed", -np.inf)
        wide = scores.set_axis([cells["split"], cells["method"]]).unstack()
        alpha = self._plan["alpha"] if alpha is None else alpha
        return compare(wide[list(self._plan["methods"])], alpha=alpha, unit="seed")

    def verdict(self, *, alpha: float | None = None) -> list[str]:
        """Say for each data set whether the gains on validation rows hold on held-out rows."""
        verdicts = []
        for data in self._histories:
            validation, held_out = (self.compare(m, alpha=alpha, data=data) for m in HYPERVOLUMES)
            verdicts.append(f"{data}: {_variant_report.verdict(validation, held_out)}")
        return verdicts

    def _sections(self, files: _report.Files, plan: dict[str, Any]) -> Iterator[Block]:
        return _variant_report.sections(files, self, plan)


def _measures(history: History, reference: list[float]) -> dict[str, float]:
    last = History(history[-1:], history.objectives, history.weights)
    measures = {
        "hypervolume": last.hypervolume(reference)[0],
        "evaluations": history.evaluations[-1],
    }
    if last[0].held_out is not None:
        measures["held_out_hypervolume"] = last.hypervolume(reference, held_out=True)[0]
    return measures
