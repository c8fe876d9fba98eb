"""The objectives from generation to generation."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..tools import History
from ._plane import columns, objective_title
from ._style import ABOVE, BLUE, RED, figure_of, legend, new_figure, tidy, whole_numbers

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
    >>> [ax.get_ylabel() for ax in objectives(history).axes]
    ['Balanced accuracy', 'Diversity (PFC)']
    """
    chosen = columns(history, objectives)
    if ax is None:
        figure = new_figure((4.8, 1.2 + 1.6 * len(chosen)))
        panels = list(map(tidy, figure.subplots(len(chosen), sharex=True, squeeze=False).flat))
        figure.align_ylabels()
    else:
        panels = list(np.ravel(np.array(ax, dtype=object)))
    if len(panels) != len(chosen):
        raise ValueError(
            f"{len(chosen)} objectives need as many axes, not {len(panels)}; "
            "pass more, or choose among them with objectives="
        )

    numbers = [generation.number for generation in history]
    marker = "o" if len(history) == 1 else ""
    for panel, column in zip(panels, chosen, strict=True):
        low, mean, high = np.array([_summary(g.values[:, column]) for g in history]).T
        band = panel.fill_between(numbers, low, high, color=BLUE, alpha=0.15, linewidth=0)
        if len(history) == 1:
            panel.vlines(numbers, low, high, color=BLUE, alpha=0.15, linewidth=12)
        best = high if history.weights[column] > 0 else low
        [best_line] = panel.plot(numbers, best, "--" + marker, color=RED, linewidth=1.2)
        [mean_line] = panel.plot(numbers, mean, "-" + marker, color=BLUE, linewidth=1.6)
        panel.set_ylabel(textwrap.fill(objective_title(history, column), _TITLE_WIDTH))
        panel.xaxis.set_major_locator(whole_numbers())
        panel.margins(x=0)
        if ax is not None or panel is panels[-1]:
            panel.set_xlabel("Generation")
        if panel is panels[0]:
            legend(panel, [(best_line, "Best"), (mean_line, "Mean"), (band, "Range")], **ABOVE)
    return figure_of(panels[0])


def _summary(values: np.ndarray) -> tuple[float, float, float]:
    """Return the least, mean and greatest of the finite values."""
    values = values[np.isfinite(values)]
    return (values.min(), values.mean(), values.max()) if len(values) else (np.nan,) * 3
