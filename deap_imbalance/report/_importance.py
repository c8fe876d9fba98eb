"""Permutation importance by original column, at a bounded cost."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..metrics import METRICS
from ..runs import Rows

_MOST_ROWS, _MOST_COLUMNS, _MOST_REPEATS, _PREDICTIONS = 600, 50, 5, 20_000


def drawn(rows: Rows) -> tuple[np.ndarray, np.ndarray, bool]:
    """Return a few rows of each class, the rows they are from, and whether those are test rows."""
    is_tested = len(np.unique(rows.labels[rows.test])) > 1
    numbers = np.arange(len(rows.labels))[rows.test if is_tested else rows.train]
    part, each_class = (
        np.random.default_rng(0).permutation(numbers),
        _MOST_ROWS // len(rows.classes) + 1,
    )
    return pd.Series(part).groupby(rows.labels[part]).head(each_class).to_numpy(), part, is_tested


def importance(model: Any, rows: Rows) -> dict[str, Any]:
    """Return how far ROC AUC falls when each column is shuffled, from the most down."""
    rng, (sample, part, is_tested) = np.random.default_rng(1), drawn(rows)
    cells, y = rows.cells[sample], rows.labels[sample]

    def predict(table: np.ndarray) -> np.ndarray:
        return model.predict_proba(replace(rows, cells=table).table(slice(None)))

    def area(scores: np.ndarray) -> float:
        return np.mean([METRICS["roc_auc"].function(y == c, scores[:, c]) for c in np.unique(y)])

    plain = predict(cells)
    tried = _likeliest(cells, plain)
    repeats = np.clip(_PREDICTIONS // (len(tried) * len(y)), 1, _MOST_REPEATS)
    falls = {}
    for column in tried:
        shuffled = np.tile(cells, (repeats, 1))
        # From all the rows, as the sample has more than its share of the rare class.
        shuffled[:, column] = rows.cells[np.resize(rng.permutation(part), len(shuffled)), column]
        areas = list(map(area, np.split(predict(shuffled), repeats)))
        falls[rows.columns[column]["name"]] = area(plain) - np.mean(areas)
    return {
        "falls": sorted(falls.items(), key=lambda item: -item[1]),
        "rows": len(y),
        "is_tested": is_tested,
    }


def _likeliest(cells: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the columns to try: of too many, those that go most closely with the scores."""
    ranks = pd.DataFrame(cells).rank(na_option="top")
    closeness = np.abs((ranks - ranks.mean()).T @ scores).max(axis=1) / ranks.std()
    return np.argsort(-closeness.to_numpy(), kind="stable")[:_MOST_COLUMNS]
