"""How good a front is, as one number."""

from collections.abc import Iterable
from typing import Any

import moocore
import numpy as np


def hypervolume(front: np.ndarray, reference: np.ndarray) -> float:
    """Return the volume that maximised points dominate above a reference point."""
    gains = front[(front > reference).all(axis=1)] - reference
    if not len(gains) or gains.shape[1] == 1 or np.isinf(gains).any():
        return float(gains.max(initial=0))
    return moocore.hypervolume(-gains, ref=np.zeros(len(reference)))


def igd_plus(front: np.ndarray, targets: np.ndarray) -> float:
    """Return the mean distance by which maximised points fall short of each target."""
    front = front[~np.isnan(front).any(axis=1)]  # A model that failed on the held-out rows.
    if not len(front):
        return np.nan
    if front.shape[1] == 1:
        return float(np.maximum(targets - front.max(), 0).mean())
    return moocore.igd_plus(-front, ref=-targets)


def check_history(history: Any) -> None:
    """Tell whoever brings something else, such as a logbook, where a history comes from."""
    if not hasattr(history, "objectives"):
        kind = type(history).__name__
        raise TypeError(
            f"this needs a History, which holds each generation's front, not {kind!r}. In DEAP's "
            "loops pass stats=recorder, where recorder = deap_imbalance.tools.Recorder(toolbox), "
            "and use recorder.history. An evolution has .history, and an estimator .history_"
        )


def reference_point(histories: Iterable[Any]) -> np.ndarray:
    """Return a reference point under which several runs' hypervolumes can be compared.

    It is 0 for an objective that is maximised and never negative, such as an accuracy. For any
    other it lies a tenth of the range beyond the worst value that survived in any generation.

    Returns
    -------
    ndarray of shape (objectives,)
        In the objectives' own units.

    Examples
    --------
    >>> from deap_imbalance.tools import Generation, History
    >>> first = Generation(0, np.array([[0.9, 20.0], [0.8, 10.0]]), np.array([0, 0]), 2)
    >>> reference_point([History([first], ["recall", "size"], weights=[1, -1])]).tolist()
    [0.0, 21.0]
    """
    histories = list(histories)
    for history in histories:
        check_history(history)
    signs = np.sign(histories[0].weights)
    values = signs * np.concatenate([each.values for history in histories for each in history])
    finite = np.ma.masked_invalid(values)
    worst, best = finite.min(axis=0).filled(0), finite.max(axis=0).filled(0)
    beyond = worst - np.where(best > worst, (best - worst) / 10, 1)
    return signs * np.where((signs > 0) & (worst >= 0), 0, beyond)
