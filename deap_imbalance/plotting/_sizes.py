"""What a model of each size is worth."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._style import BLUE, GREY, RED, figure_of, legend, panels, whole_numbers

_TITLES = {"roc_auc": "ROC AUC", "average_precision": "Average precision"}


def sizes(front: Any, picked: int | None = None, *, ax: Sequence[Axes] | None = None) -> Figure:
    """Draw the cross-validated scores of each size, beside those on the training rows.

    Parameters
    ----------
    front : DataFrame or dict of lists
        A scorecard's or a feature selector's ``front_``.
    picked : int, optional
        A size to mark, such as ``size_``.
    ax : two Axes, optional
        For ROC AUC and average precision. By default on a new figure.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from deap_imbalance import ScorecardClassifier, data
    >>> model = ScorecardClassifier(max_evaluations=200).fit(*data.load("spect"))
    >>> [ax.get_ylabel() for ax in sizes(model.front_, model.size_).axes]
    ['ROC AUC', 'Average precision']
    """
    shown = panels(ax, (7.2, 3.2), columns=2)
    steps: dict[str, Any] = {"drawstyle": "steps-post", "marker": "o", "markersize": 3}
    for panel, (name, title) in zip(shown, _TITLES.items(), strict=True):
        (trained,) = panel.plot(front["size"], front[f"training_{name}"], color=GREY, **steps)
        (honest,) = panel.plot(front["size"], front[name], color=BLUE, **steps)
        entries = [(trained, "Training rows"), (honest, "Cross-validated")]
        if picked and (score := dict(zip(front["size"], front[name], strict=True)).get(picked)):
            (ring,) = panel.plot([picked], [score], "o", color=RED, fillstyle="none", ms=10)
            entries.append((ring, f"Picked: size {picked}"))
        panel.set(xlabel="Size", ylabel=title)
        panel.xaxis.set_major_locator(whole_numbers())
    legend(shown[-1], entries)
    return figure_of(shown[0])
