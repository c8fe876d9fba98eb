"""What a run's page says."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data import TableEncoder
from ..metrics import METRICS
from ..runs import Rows, RunFolder, Settings, read_history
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
    with warnings.catch_warnings(action="ignore"):  # They would repeat the fit's.
        return render(
            "run.html",
            settings=settings,
            rows=rows,
            history=history,
            finished=results is not None,
            positive=positive,
            **judged,
            **_data(settings, rows),
            titles={name: each.title or name for name, each in METRICS.items()} | {"f_beta": "F1"},
            warnings=said,
            card=model.to_text() if hasattr(model, "to_text") else None,
            selected=list(model.stability_.index) if hasattr(model, "stability_") else [],
            importance=importance(model, rows) if results else None,
            charts={
                "fronts": fronts(folder, rows, history, model),
                "curves": curves(results[1], positive) if results and judged["test"] else None,
            },
            command=command,
        )


def _data(settings: Settings, rows: Rows) -> dict[str, Any]:
    encoder = TableEncoder().fit(X := rows.table(rows.train))
    is_used = np.array([values != [] for values in encoder.categories_])
    return {
        "used": list(X.columns[is_used]),
        "left_out": [*settings.set_aside, *X.columns[~is_used]],
        "counts": [
            np.bincount(rows.labels[part], minlength=len(rows.classes)).tolist()
            for part in (rows.train, rows.scored)
        ],
    }
