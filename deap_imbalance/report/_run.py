"""What a run's page says."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..metrics import METRICS
from ..runs import RunFolder, read_evolution
from ._curves import curves
from ._front import fronts
from ._importance import importance
from ._pages import render


def run_page(
    folder: RunFolder, toolbox: Any, model: Any, command: str, said: Sequence[str]
) -> bytes:
    """Return the page of a run so far, given its model if it is finished, and its warnings."""
    settings, rows, run = folder.settings(), folder.rows(), read_evolution(folder.path, toolbox)
    positive = rows.classes.index(settings.positive)
    results = None if model is None else folder.results()
    judged = results[1].judged(rows, settings.positive) if results else {"test": None}
    labels = rows.labels[rows.train], rows.labels[rows.scored]
    return render(
        "run.html",
        settings=settings,
        rows=rows,
        history=run.history,
        finished=results is not None,
        positive=positive,
        **judged,
        **settings.columns(model, rows),
        counts=[np.bincount(y, minlength=len(rows.classes)).tolist() for y in labels],
        titles={name: each.title or name for name, each in METRICS.items()} | {"f_beta": "F1"},
        warnings=said,
        selecting=run.history.selecting_rows.removesuffix(" rows"),
        note=getattr(toolbox, "objective_note", ""),
        sections=model.sections() if results else {},
        importance=importance(model, rows) if results else None,
        charts={
            "fronts": fronts(settings.method, toolbox, run, rows, model),
            "curves": curves(results[1], positive) if results and judged["test"] else None,
        },
        command=command,
    )
