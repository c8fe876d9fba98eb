"""What a run's page says."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data import TableEncoder
from ..metrics import METRICS, selecting_rows
from ..runs import RunFolder, read_history
from ._curves import curves
from ._front import fronts
from ._importance import importance
from ._pages import render


def run_page(folder: RunFolder, model: Any, command: str, said: Sequence[str]) -> bytes:
    """Return the page of a run so far, given its model if it is finished, and its warnings."""
    settings, rows, history = folder.settings(), folder.rows(), read_history(folder.path)
    positive = rows.classes.index(settings.positive)
    results = None if model is None else folder.results()
    judged = results[1].judged(rows, settings.positive) if results else {"test": None}
    labels = rows.labels[rows.train], rows.labels[rows.scored]
    with warnings.catch_warnings(action="ignore"):  # They would repeat the fit's.
        encoder = model.model_.schema.encoder if results else TableEncoder().fit(rows.training()[0])
        return render(
            "run.html",
            settings=settings,
            rows=rows,
            history=history,
            finished=results is not None,
            positive=positive,
            **judged,
            **settings.columns(encoder),
            counts=[np.bincount(y, minlength=len(rows.classes)).tolist() for y in labels],
            titles={name: each.title or name for name, each in METRICS.items()} | {"f_beta": "F1"},
            warnings=said,
            selecting=selecting_rows(history.objectives),
            card=model.to_text() if hasattr(model, "to_text") else None,
            selected=list(model.stability_.index) if hasattr(model, "stability_") else [],
            importance=importance(model, rows) if results else None,
            charts={
                "fronts": fronts(folder, rows, history, model),
                "curves": curves(results[1], positive) if results and judged["test"] else None,
            },
            command=command,
        )
