"""Test scores as counts, which are few however many the rows, and give no row away."""

from typing import Any

import numpy as np

from ..runs import Scores

_MOST_CUTS, _CALIBRATION_BINS = 300, 10


def curves(scores: Scores, positive: int) -> dict[str, Any] | None:
    """Return hits and false alarms by threshold, and calibration: one class against the rest."""
    is_positive, risks = np.asarray(scores.true == positive), scores.probabilities[:, positive]
    if is_positive.all() or not is_positive.any():
        return None
    steps, alerts = np.linspace(0, 1, _MOST_CUTS), scores.predicted == positive
    cuts = [np.quantile(each, steps, method="nearest") for each in (risks, risks[is_positive])]
    own = risks[alerts].min(initial=np.inf)
    thresholds = np.unique(np.concatenate([*cuts, [own, np.inf]]))
    hits, alarms = (
        side.sum() - np.sort(risks[side]).searchsorted(thresholds)
        for side in (is_positive, ~is_positive)
    )
    return {
        "thresholds": [*thresholds[:-1].tolist(), None],  # The last is above every score.
        "hits": hits.tolist(),
        "alarms": alarms.tolist(),
        "start": int(thresholds.searchsorted(own)),
        # Of more than two classes, the model need not choose by a threshold.
        "is_own": np.array_equal(alerts, risks >= own),
        "calibration": _calibration(is_positive, risks),
    }


def _calibration(is_positive: np.ndarray, risks: np.ndarray) -> dict[str, list[float]]:
    """Return the mean score and the share of positives, in bins with equal numbers of rows."""
    count = np.clip(len(risks) // 20, 2, _CALIBRATION_BINS)
    edges = np.quantile(risks, np.linspace(0, 1, count + 1)[1:-1])
    _, bins, sizes = np.unique(edges.searchsorted(risks), return_inverse=True, return_counts=True)
    x, y = (np.bincount(bins, each) / sizes for each in (risks, is_positive))
    return {"x": x.tolist(), "y": y.tolist(), "rows": sizes.tolist()}
