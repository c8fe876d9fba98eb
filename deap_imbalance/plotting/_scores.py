"""Pictures of a classifier's results on test rows."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn import metrics

from ..metrics import by_rarity
from ._style import BESIDE, GREY, PENS, SLANT, axes, colour_bar, figure_of, legend, literal

_MOST_NAMED_CLASSES = 40


def roc_curve(
    y_true: ArrayLike,
    scores: ArrayLike,
    *,
    classes: ArrayLike | None = None,
    positive: Any = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw the ROC curve of the positive class or, with more than two, of each against the rest.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
    scores : array-like of shape (rows, classes) or (rows,)
        From ``predict_proba`` or ``decision_function``. One column scores the second class.
    classes : array-like, optional
        The classifier's ``classes_``. By default the labels in `y_true`, sorted.
    positive : label, optional
        By default the rarest in `y_true`. Past 21 classes, it and the rarest others are drawn.
    ax : Axes, optional
        Where to draw. By default on a new figure.

    Examples
    --------
    >>> figure = roc_curve(["no", "no", "no", "yes"], [0.1, 0.2, 0.7, 0.6])
    >>> figure.axes[0].get_legend().get_texts()[0].get_text()
    'yes (AUC 0.667)'
    """
    problems = _against_the_rest(y_true, scores, classes, positive)
    ax = _unit_square(ax, len(problems), "False positive rate", "True positive rate")
    entries = []
    for place, (label, truth, score) in enumerate(problems):
        false_rate, true_rate, _ = metrics.roc_curve(truth, score)
        [line] = ax.plot(false_rate, true_rate, **PENS[place])
        entries.append((line, f"{label} (AUC {metrics.auc(false_rate, true_rate):.3f})"))
    [chance] = ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1, zorder=1)
    entries.append((chance, "Chance"))
    legend(ax, entries, **(BESIDE if len(problems) > 1 else {"loc": "lower right"}))
    return figure_of(ax)


def precision_recall_curve(
    y_true: ArrayLike,
    scores: ArrayLike,
    *,
    classes: ArrayLike | None = None,
    positive: Any = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw precision against recall, in steps whose area is the average precision (AP).

    Parameters
    ----------
    y_true, scores, classes, positive, ax
        As for `roc_curve`.

    Examples
    --------
    >>> figure = precision_recall_curve(["no", "no", "no", "yes"], [0.1, 0.2, 0.7, 0.6])
    >>> [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    ['yes (AP 0.500)', 'Chance (0.250)']
    """
    problems = _against_the_rest(y_true, scores, classes, positive)
    ax = _unit_square(ax, len(problems), "Recall", "Precision")
    entries = []
    for place, (label, truth, score) in enumerate(problems):
        precision, recall, _ = metrics.precision_recall_curve(truth, score)
        precision[-1] = precision[-2]  # scikit-learn ends at (0, 1), which no threshold gives.
        [line] = ax.plot(recall, precision, drawstyle="steps-post", **PENS[place])
        entries.append((line, f"{label} (AP {metrics.average_precision_score(truth, score):.3f})"))
    if len(problems) == 1:
        rate = problems[0][1].mean()
        [chance] = ax.plot([0, 1], [rate, rate], ":", color=GREY, linewidth=1, zorder=1)
        entries.append((chance, f"Chance ({rate:.3f})"))
    legend(ax, entries, **(BESIDE if len(problems) > 1 else {"loc": "best"}))
    return figure_of(ax)


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    classes: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw the counts of true against predicted classes.

    Cells are shaded by their share of the true class, so that a rare class shows as clearly as
    a common one.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
    classes : array-like, optional
        The order of rows and columns. By default the labels seen, sorted.
    ax : Axes, optional

    Examples
    --------
    >>> figure = confusion_matrix([0, 0, 0, 1], [0, 0, 1, 1])
    >>> figure.axes[0].texts[0].get_text().split()
    ['2', '67%']
    """
    labels, (truth, guess) = _coded(classes, y_true, y_pred)
    count = len(labels)
    counts = metrics.confusion_matrix(truth, guess, labels=range(max(count, 2)))[:count, :count]
    rates = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names = [literal(label) for label in labels]
    longest = max(map(len, names))
    slanted = longest * count > 30
    side = float(np.clip(1.6 + 0.3 * count, 2.8, 9))
    below = 0.05 * longest if slanted else 0
    ax = axes(ax, (side + 1 + 0.07 * longest, side + 0.3 + below))

    image = ax.imshow(rates, cmap="Blues", vmin=0, vmax=1, interpolation="nearest", aspect="auto")
    beside = ax.inset_axes((1.04, 0, 0.04, 1))
    colour_bar(ax, image, "Share of the true class", format="{x:.0%}", cax=beside)
    ax.spines[:].set_visible(False)
    ax.grid(visible=False)
    ax.tick_params(length=0)
    ax.set(xlabel="Predicted class", ylabel="True class")

    step = math.ceil(count / _MOST_NAMED_CLASSES)
    ax.set_xticks(range(0, count, step), names[::step], **(SLANT if slanted else {}))
    ax.set_yticks(range(0, count, step), names[::step])
    if step == 1:
        few = count <= 4
        for row, column in np.argwhere((counts > 0) | few):
            number, rate = counts[row, column], rates[row, column]
            text = f"{number:,}\n{rate:.0%}" if few else f"{number:,}"
            ink = "white" if rate > 0.55 else "black"
            cell = ax.text(column, row, text, color=ink, ha="center", va="center", in_layout=False)
            cell.set_fontsize("medium" if few else "x-small")
    return figure_of(ax)


def _coded(classes: ArrayLike | None, *columns: ArrayLike) -> tuple[list[Any], list[np.ndarray]]:
    """Return the classes, and each column of labels as positions among them."""
    arrays = [np.asarray(column) for column in columns]
    if any(array.shape != (arrays[0].size,) or not array.size for array in arrays):
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise ValueError(f"expected one label for each row, not labels of shape {shapes}")
    seen = np.unique(np.concatenate(arrays)).tolist()
    labels = seen if classes is None else np.asarray(classes).tolist()
    code = {label: position for position, label in enumerate(labels)}
    if unknown := [label for label in seen if label not in code]:
        raise ValueError(f"the label {unknown[0]!r} is not among the classes {labels}")
    return labels, [np.array([code[label] for label in array.tolist()]) for array in arrays]


def _against_the_rest(
    y_true: ArrayLike, scores: ArrayLike, classes: ArrayLike | None, positive: Any
) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Return a name, the truth and the scores for each class that gets a curve."""
    labels, (truth,) = _coded(classes, y_true)
    if positive is not None and positive not in labels:
        raise ValueError(f"the positive class {positive!r} is not among the classes {labels}")
    counts = np.bincount(truth)
    if np.count_nonzero(counts) < 2:
        raise ValueError("a curve needs rows of at least two classes in y_true")
    table = np.asarray(scores, dtype=float)
    if table.ndim == 1:
        table = np.column_stack([-table, table])
    if table.shape != (len(truth), len(labels)):
        raise ValueError(
            f"expected scores of shape {len(truth), len(labels)}, not {np.shape(scores)}"
        )
    ranked = [code for code in by_rarity(counts, labels, positive) if counts[code]]
    drawn = ranked[: 1 if len(labels) == 2 else len(PENS)]
    return [(literal(labels[code]), truth == code, table[:, code]) for code in drawn]


def _unit_square(ax: Axes | None, curves: int, xlabel: str, ylabel: str) -> Axes:
    ax = axes(ax, (3.8, 3.7) if curves == 1 else (7, max(3.7, 0.6 + 0.19 * curves)))
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=xlabel, ylabel=ylabel)
    return ax
