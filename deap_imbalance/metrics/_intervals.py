"""How far a model's test scores can be trusted."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ._report import _REPORTED, _columns, by_rarity, report
from ._table import METRICS

_DRAWS = 1000
# A large table is resampled in batches, and its scores are ranked in bins.
_MOST_BATCHES, _MOST_EDGES = 500, 50


def intervals(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    scores: ArrayLike | None = None,
    *,
    classes: ArrayLike | None = None,
    positive: Any = None,
    groups: ArrayLike | None = None,
) -> dict[str, list[float] | None]:
    """Return a 95% interval for each of `report`'s default scores.

    This is the Bayesian bootstrap, with half a right and half a wrong row added to each class, so
    that a perfect score on few rows stays uncertain. For recall it is Jeffreys' interval. It
    covers the luck of the test rows, not that of the training rows.

    Parameters
    ----------
    y_true, y_pred, scores, classes, positive
        As for `report`.
    groups : array-like of shape (rows,), optional
        Rows of one group are resampled together.

    Returns
    -------
    dict
        ``[low, high]``, or None where the score is undefined. The same on every call.

    Examples
    --------
    >>> all_found = [0] * 80 + [1] * 20
    >>> intervals(all_found, all_found)["recall"]
    [0.8..., 1.0]
    """
    exact = report(y_true, y_pred, scores, classes=classes, positive=positive)
    labels = np.union1d(np.asarray(y_true), np.asarray(y_pred)) if classes is None else classes
    index = pd.Index(labels)
    truth, guess = (index.get_indexer(np.ravel(y)) for y in (y_true, y_pred))
    size = len(index)
    counts = np.bincount(truth, minlength=size)
    code = by_rarity(counts, index.tolist(), positive)[0]
    bootstrap = _Bootstrap(truth, groups)

    prior = np.where(np.eye(size), 1, 1 / max(size - 1, 1)) / size
    # Scaled up, since the metrics take less than one row for none.
    confusions = 1e9 * bootstrap.counts([truth == c for c in range(size)], guess, prior)
    draws = {
        name: METRICS[name].function(confusions, code)
        for name in _REPORTED
        if METRICS[name].uses == "confusions"
    }
    if scores is not None and exact["roc_auc"] is not None:
        columns = _columns(scores, truth, size)
        scored = np.flatnonzero(counts) if size > 2 else [code]
        areas = [_areas(bootstrap, truth == c, columns[:, c], 1 / size) for c in scored]
        draws["roc_auc"], draws["average_precision"] = np.mean(areas, axis=0)
    return {
        name: None if exact[name] is None else _interval(draws[name], exact[name])
        for name in _REPORTED
    }


class _Bootstrap:
    """Random weights for the rows, shared within a group."""

    def __init__(self, truth: np.ndarray, groups: ArrayLike | None) -> None:
        self.units = np.arange(len(truth)) if groups is None else pd.factorize(np.ravel(groups))[0]
        # Dealt class by class, so that a rare class is spread over as many batches as it can be.
        in_turn = pd.unique(self.units[np.argsort(truth, kind="stable")])
        self.batches = np.argsort(in_turn)[self.units] % _MOST_BATCHES
        self.rng = np.random.default_rng(0)
        self.weights = self.rng.standard_exponential((self.batches.max() + 1, _DRAWS))

    def counts(self, sides: list[np.ndarray], cells: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """Return draws x sides x cells of weighted rows. The first draw has the plain counts."""
        counts = np.zeros((1 + _DRAWS, *prior.shape))
        for side, (rows, added) in enumerate(zip(sides, prior, strict=True)):
            if rows.any():
                entries = np.ones(rows.sum()), (cells[rows], self.batches[rows])
                table = sparse.csr_array(entries, shape=(len(added), len(self.weights)))
                group_size = rows.sum() / np.count_nonzero(np.bincount(self.units[rows]))
                doubt = group_size * self.rng.standard_gamma(added, (_DRAWS, len(added)))
                counts[:, side] = np.vstack([table.sum(axis=1), (table @ self.weights).T + doubt])
        return counts


def _areas(
    bootstrap: _Bootstrap, is_positive: np.ndarray, scores: np.ndarray, added: float
) -> np.ndarray:
    """Return the draws of ROC AUC, and those of average precision."""
    steps = np.linspace(0, 1, _MOST_EDGES)
    edges = np.unique(np.quantile(-scores[is_positive], steps, method="nearest"))
    bins = 1 + edges.searchsorted(-scores, "left") + edges.searchsorted(-scores, "right")
    prior = np.zeros((2, 2 * len(edges) + 3))
    prior[:, [0, -1]] = added  # Above every score, and below every score.
    hits, alarms = bootstrap.counts([is_positive, ~is_positive], bins, prior).swapaxes(0, 1)
    found, raised = hits.cumsum(axis=1), alarms.cumsum(axis=1)
    roc = (alarms * (found - hits / 2)).sum(axis=1) / raised[:, -1]
    precision = (hits * found / np.maximum(found + raised, 1e-300)).sum(axis=1)
    return np.array([roc, precision]) / found[:, -1]


def _interval(draws: np.ndarray, exact: float) -> list[float]:
    """Return the middle 95%, moved by what binning did to the plain score, and holding it."""
    low, high = np.quantile(draws[1:], [0.025, 0.975]) + exact - draws[0]
    low, high = np.floor(1e4 * min(low, exact)), np.ceil(1e4 * max(high, exact))
    return (np.clip([low, high], 0, 1e4) / 1e4).tolist()
