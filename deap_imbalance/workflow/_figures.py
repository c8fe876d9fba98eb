"""A run's figures and its page."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._replacing import replacing
from ..models import SizedClassifier
from ..runs import PAGE, RunFolder, Scores, read_history
from ..storage import NotStorableError
from ..tools import History
from ._stored import stored_toolbox

_DOTS_PER_INCH = 200


def draw(folder: RunFolder, out: Path, kind: str, model: Any) -> list[Path]:
    """Draw every figure that the run has data for so far, with any model, and return the files."""
    from .. import plotting

    history, results = read_history(folder.path), folder.results()
    out.mkdir(parents=True, exist_ok=True)
    files = []
    for name, figure in _figures(history, results, model):
        files.append(out / f"{name}.{kind}")
        with replacing(files[-1]) as path:
            figure.savefig(path, dpi=_DOTS_PER_INCH)
    files.append(out / "fronts.gif")
    plotting.animate(history, files[-1])
    return files


def write_page(folder: RunFolder, out: Path, model: Any, command: str, said: list[str]) -> Path:
    """Write the page, with the warnings that are stored and those that have been `said` since."""
    from ..report import run_page

    if schema := getattr(getattr(model, "model_", None), "schema", None):
        try:
            schema.encoder.check_nameless()
        except NotStorableError as refusal:  # Only an earlier release's run can name them.
            warnings.warn(f"mind whom you give this run's page: {refusal.reason}", stacklevel=2)
    warned = list(dict.fromkeys([*folder.warnings(), *said]))
    with warnings.catch_warnings(action="ignore"):  # They would repeat the fit's.
        page = run_page(folder, stored_toolbox(folder), model, command, warned)
    with replacing(out / PAGE) as path:
        path.write_bytes(page)
    return out / PAGE


def _figures(
    history: History, results: tuple[dict[str, Any], Scores] | None, model: Any
) -> Iterator[tuple[str, Any]]:
    from .. import plotting

    yield "front", plotting.front(history)
    yield "fronts", plotting.fronts(history)
    yield "front-grid", plotting.front_grid(history)
    yield "objectives", plotting.objectives(history)
    yield "hypervolume", plotting.hypervolume(history)
    if history[-1].held_out is not None:
        yield "held-out-front", plotting.held_out_front(history)
    if len(history.objectives) > 2:
        yield "parallel-coordinates", plotting.parallel_coordinates(history)
    if isinstance(model, SizedClassifier):
        yield "sizes", plotting.sizes(model.front_, model.size_)
    if results is None or results[0]["test"] is None:
        return
    summary, scores = results
    classes = np.array(summary["classes"])
    true, predicted = classes[scores.true], classes[scores.predicted]
    yield "confusion-matrix", plotting.confusion_matrix(true, predicted, classes=classes)
    if summary["test"]["roc_auc"] is not None:
        named = {"classes": classes, "positive": summary["positive"]}
        yield "roc-curve", plotting.roc_curve(true, scores.probabilities, **named)
        yield (
            "precision-recall-curve",
            plotting.precision_recall_curve(true, scores.probabilities, **named),
        )
