"""The built-in metrics, in array code: scikit-learn's cost more than fitting a member."""

import numpy as np

from .._compiled import compiled


@compiled
def count_confusions(
    y: np.ndarray, predicted: np.ndarray, counted: np.ndarray, out: np.ndarray
) -> None:
    """Add each member's `counted` rows to members x true class x predicted class `out`."""
    for member in range(len(predicted)):
        if out.shape[1] > 2:
            for row in range(len(y)):
                out[member, y[row], predicted[member, row]] += counted[member, row]
            continue
        rows = ones = alarms = hits = np.int64(0)  # Four plain sums, which vectorise.
        for row in range(len(y)):
            counts, truth, answer = np.int64(counted[member, row]), y[row], predicted[member, row]
            rows, ones = rows + counts, ones + (counts & truth)
            alarms, hits = alarms + (counts & answer), hits + (counts & truth & answer)
        out[member, 0, 0] += rows - ones - alarms + hits
        out[member, 0, 1] += alarms - hits
        out[member, 1, 0] += ones - hits
        out[member, 1, 1] += hits


def _recalls(confusions: np.ndarray) -> np.ndarray:
    return confusions.diagonal(axis1=1, axis2=2) / np.maximum(confusions.sum(axis=2), 1)


def _over_present(by_class: np.ndarray, confusions: np.ndarray) -> np.ndarray:
    """Average over the classes that have rows, so that an absent one gives no NaN."""
    present = confusions.any(axis=2)
    return (by_class * present).sum(axis=1) / np.maximum(present.sum(axis=1), 1)


def _of_interest(by_class: np.ndarray, confusions: np.ndarray, positive: int) -> np.ndarray:
    return by_class[:, positive] if by_class.shape[1] == 2 else _over_present(by_class, confusions)


# Each of these takes members x true x predicted counts and the positive class's code, and gives
# a value for each member.


def balanced_accuracy(confusions: np.ndarray, positive: int) -> np.ndarray:
    """Return the mean of the classes' recalls."""
    return _over_present(_recalls(confusions), confusions)


def g_mean(confusions: np.ndarray, positive: int) -> np.ndarray:
    """Return the geometric mean of the classes' recalls."""
    present = confusions.any(axis=2)
    product = np.where(present, _recalls(confusions), 1).prod(axis=1)
    return product ** (1 / np.maximum(present.sum(axis=1), 1))


def accuracy(confusions: np.ndarray, positive: int) -> np.ndarray:
    """Return the fraction of right answers."""
    return confusions.trace(axis1=1, axis2=2) / np.maximum(confusions.sum(axis=(1, 2)), 1)


def recall(confusions: np.ndarray, positive: int) -> np.ndarray:
    """Return the fraction of positive rows that are found."""
    return _of_interest(_recalls(confusions), confusions, positive)


def precision(confusions: np.ndarray, positive: int) -> np.ndarray:
    """Return the fraction of alarms that are right."""
    precisions = confusions.diagonal(axis1=1, axis2=2) / np.maximum(confusions.sum(axis=1), 1)
    return _of_interest(precisions, confusions, positive)


def specificity(confusions: np.ndarray, positive: int) -> np.ndarray:
    """Return the fraction of negative rows that raise no alarm."""
    others = confusions.sum(axis=(1, 2))[:, None] - confusions.sum(axis=2)
    alarms = confusions.sum(axis=1) - confusions.diagonal(axis1=1, axis2=2)
    return _of_interest((others - alarms) / np.maximum(others, 1), confusions, positive)


def f_beta(confusions: np.ndarray, positive: int, beta: float = 1) -> np.ndarray:
    """Return the harmonic mean of precision and recall, with recall `beta` times as weighty."""
    involved = confusions.sum(axis=1) + beta**2 * confusions.sum(axis=2)
    scores = (1 + beta**2) * confusions.diagonal(axis1=1, axis2=2) / np.maximum(involved, 1)
    return _of_interest(scores, confusions, positive)


def roc_auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """Return the area under the ROC curve, or 0.5 where a class is absent."""
    positives, negatives = scores[is_positive], np.sort(scores[~is_positive])
    if not len(positives) or not len(negatives):
        return 0.5
    below = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return int(below.sum()) / (2 * len(positives) * len(negatives))


def average_precision(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """Return the mean precision at the positive rows' scores, or 0 where there are none."""
    positives = np.sort(scores[is_positive])
    if not len(positives):
        return 0.0
    hits = len(positives) - positives.searchsorted(positives)
    alarms = len(scores) - np.sort(scores).searchsorted(positives)
    return float((hits / alarms).mean())


def roc_pr_auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """Return the mean of the areas under the ROC and precision-recall curves."""
    return (roc_auc(is_positive, scores) + average_precision(is_positive, scores)) / 2
