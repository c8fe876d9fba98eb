"""The objectives from generation to generation."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..tools import History
from ._plane import columns, objective_title
from ._style import ABOVE, BLUE, RED, figure_of, legend, panels, whole_numbers

# The characters of a title that fit up the side of one panel.
_TITLE_WIDTH = 21


def objectives(
    history: History,
    *,
    objectives: Sequence[str] | None = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw each objective's best, mean and range in the population, by generation.

    Parameters
    ----------
    history : History
    objectives : sequence of str, optional
        By default all. Each has a panel of its own, since their scales differ.
    ax : Axes or sequence of Axes, optional
        One for each objective. By default on a new figure.

    Examples
    --------
    >>> from deap_imbalance import MOGASampClassifier, data
    >>> history = MOGASampClassifier(generations=2).fit(*data.load("spect")).history_
    >>> print(objectives(history).axes[1].get_ylabel())
    Diversity (PFC),
    all training rows
    """
    chosen = columns(history, objectives)
    shown = panels(ax, (4.8, 1.2 + 1.6 * len(chosen)), rows=len(chosen))
    numbers = [generation.number for generation in history]
    marker = "o" if len(history) == 1 else ""
    for panel, column in zip(shown, chosen, strict=True):
        low, mean, high = np.array([_summary(g.values[:, column]) for g in history]).T
        band = panel.fill_between(numbers, low, high, color=BLUE, alpha=0.15, linewidth=0)
        if len(history) == 1:
            panel.vlines(numbers, low, high, color=BLUE, alpha=0.15, linewidth=12)
        best = high if history.weights[column] > 0 else low
        [best_line] = panel.plot(numbers, best, "--" + marker, color=RED, linewidth=1.2)
        [mean_line] = panel.plot(numbers, mean, "-" + marker, color=BLUE, linewidth=1.6)
        panel.set_ylabel(objective_title(history, column, width=_TITLE_WIDTH))
        panel.xaxis.set_major_locator(whole_numbers())
        panel.margins(x=0)
        if ax is not None or panel is shown[-1]:
            panel.set_xlabel("Generation")
        if panel is shown[0]:
            legend(panel, [(best_line, "Best"), (mean_line, "Mean"), (band, "Range")], **ABOVE)
    if ax is None:
        figure_of(shown[0]).align_ylabels()
    return figure_of(shown[0])


def _summary(values: np.ndarray) -> tuple[float, float, float]:
    """Return the least, mean and greatest of the finite values."""
    values = values[np.isfinite(values)]
    return (values.min(), values.mean(), values.max()) if len(values) else (np.nan,) * 3
