"""A run's figures, from nothing but its folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._replacing import replacing
from ..runs import RunFolder, Scores, read_history
from ..tools import History

_DOTS_PER_INCH = 200


def draw(folder: RunFolder, out: Path, kind: str) -> list[Path]:
    """Draw every figure that the run has data for so far, and return the files."""
    from .. import plotting

    history, results = read_history(folder.path), folder.results()
    out.mkdir(parents=True, exist_ok=True)
    files = []
    for name, figure in _figures(history, results, folder.card()):
        files.append(out / f"{name}.{kind}")
        with replacing(files[-1]) as path:
            figure.savefig(path, dpi=_DOTS_PER_INCH)
    files.append(out / "fronts.gif")
    plotting.animate(history, files[-1])
    return files


def _figures(
    history: History, results: tuple[dict[str, Any], Scores] | None, card: dict[str, Any] | None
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
    if sized := card or (results and results[0].get("selection")):
        yield "sizes", plotting.sizes(sized["front"], sized["size"])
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
