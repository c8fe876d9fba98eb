"""Scoring one model's predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._table import METRICS, as_objective

_REPORTED = (
    *("recall", "specificity", "precision", "f_beta", "g_mean"),
    *("balanced_accuracy", "roc_auc", "average_precision"),
)


def by_rarity(counts: Any, labels: Sequence[Any], positive: Any = None) -> tuple[int, ...]:
    """Return class codes: any `positive` label's, then from the rarest; of equals, the last."""
    return tuple(sorted(range(len(counts)), key=lambda c: (labels[c] != positive, counts[c], -c)))


def report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    scores: ArrayLike | None = None,
    *,
    classes: ArrayLike | None = None,
    positive: Any = None,
    beta: float = 1.0,
    metrics: Sequence[Any] = _REPORTED,
) -> dict[str, Any]:
    """Score predictions, as every command does.

    With two classes the figures are those of the positive class. With more, they are means
    over the classes in `y_true`, each against the rest.

    Parameters
    ----------
    scores : array-like of shape (rows, classes) or (rows,), optional
        From ``predict_proba`` or ``decision_function``. One column scores the second class.
    classes : array-like, optional
        The classifier's ``classes_``. By default, the labels seen, sorted.
    positive : label, optional
        By default, the rarest of `classes` in `y_true`.
    beta : float, default=1.0
        The weight of recall in ``f_beta``.
    metrics : sequence of str, Objective or function, optional
        By default ``recall``, ``specificity``, ``precision``, ``f_beta``, ``g_mean``,
        ``balanced_accuracy``, ``roc_auc`` and ``average_precision``.

    Returns
    -------
    dict
        ``confusion_matrix`` (a row for each true class) and each metric. One that needs absent
        scores or an absent class is None.

    Examples
    --------
    >>> scored = report([0, 0, 0, 1], [0, 0, 1, 1], [0.1, 0.2, 0.6, 0.9])
    >>> scored["confusion_matrix"], scored["precision"], scored["roc_auc"]
    ([[2, 1], [0, 1]], 0.5, 1.0)
    """
    seen = np.union1d(np.asarray(y_true), np.asarray(y_pred))
    labels = (seen if classes is None else np.asarray(classes)).tolist()
    for label in [*seen.tolist(), *([] if positive is None else [positive])]:
        if label not in labels:
            raise ValueError(f"the label {label!r} is not among the classes {labels}")
    truth, guess = (pd.Index(labels).get_indexer(np.ravel(y)) for y in (y_true, y_pred))
    if len(truth) != len(guess) or not len(truth):
        raise ValueError(f"y_true has {len(truth)} labels and y_pred has {len(guess)}")
    size = len(labels)
    matrix = np.bincount(truth * size + guess, minlength=size**2).reshape(size, size)
    counts = matrix.sum(axis=1)
    code = by_rarity(counts, labels, positive)[0]
    scored = np.flatnonzero(counts) if size > 2 else [code]
    has = {"positive": counts[scored].all(), "negative": (counts[scored] < len(truth)).all()}
    columns = None if scores is None or not all(has.values()) else _columns(scores, truth, size)
    is_one_column = scores is not None and np.ndim(scores) == 1

    figures: dict[str, Any] = {"confusion_matrix": matrix.tolist()}
    for metric in [metrics] if isinstance(metrics, str) else metrics:
        metric, value = as_objective(metric, "metric"), None
        if metric.uses == "failures":
            raise ValueError(f"{metric.name!r} compares members, so one model has no value of it")
        if metric.uses == "genome":
            raise ValueError(
                f"{metric.name!r} measures a genome, so predictions have no value of it"
            )
        if not all(has[kind] for kind in metric.needs):
            pass
        elif metric.uses == "confusions":
            options = {"beta": beta} if metric is METRICS["f_beta"] else {}
            value = metric.function(matrix[None], code, **options)[0]
        elif metric.uses == "labels":
            codes = [y if size > 2 else (y == code).astype(int) for y in (truth, guess)]
            value = metric.function(*codes)
        elif columns is not None:
            if metric.name not in METRICS and is_one_column and code == 0:
                raise ValueError(f"{metric.name!r} needs a column of scores for each class")
            value = np.mean([metric.function(truth == c, columns[:, c]) for c in scored])
        figures[metric.name] = None if value is None else float(value)
    return figures


def _columns(scores: ArrayLike, truth: np.ndarray, n_classes: int) -> np.ndarray:
    columns = np.asarray(scores, dtype=float)
    if columns.ndim == 1:
        columns = np.column_stack([-columns, columns])
    if columns.shape != (len(truth), n_classes):
        raise ValueError(
            f"scores must have shape {(len(truth), n_classes)}, not {np.shape(scores)}"
        )
    if not np.isfinite(columns).all():
        raise ValueError("scores must be finite, and hold NaN or infinity")
    return columns
