"""A front of any number of objectives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..tools import History
from ._plane import as_history, columns, objective_title, pick, row_names
from ._style import ABOVE, BLUE, RED, axes, figure_of, legend


def parallel_coordinates(
    history: History | Sequence[Any],
    generation: int = -1,
    *,
    objectives: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw each individual of a front as a line across the objectives, with the best at the top.

    If the run scored held-out rows, each individual has a second line for those.

    Parameters
    ----------
    history, generation, ax
        As for `front`.
    objectives : sequence of str, optional
        From left to right. By default all.

    Examples
    --------
    >>> from deap_imbalance import MOGASampClassifier, data
    >>> model = MOGASampClassifier(generations=2, objectives=["recall", "specificity", "pfc"])
    >>> figure = parallel_coordinates(model.fit(*data.load("spect")).history_)
    >>> [label.get_text() for label in figure.axes[0].get_xticklabels()]
    ['Recall', 'Specificity', 'Diversity (PFC)']
    """
    given, history = history, as_history(history)
    chosen, shown = columns(history, objectives), pick(history, generation)
    signs = np.sign(history.weights)[chosen]
    fronts = [front for front in (shown.front, shown.held_out) if front is not None]
    merits = np.ma.masked_invalid(signs * np.array(fronts)[:, :, chosen])
    worst, best = merits.min(axis=(0, 1)).filled(0), merits.max(axis=(0, 1)).filled(0)
    heights = np.ma.divide(merits - worst, best - worst).filled(np.nan)
    heights[..., best == worst] = 0.5

    ax, entries = axes(ax, (max(5.2, 1.4 * len(chosen)), 3.6)), []
    for lines, rows, colour in zip(heights, row_names(history), (RED, BLUE), strict=False):
        drawn = ax.plot(lines.T, ".-", color=colour, linewidth=0.9, markersize=3, alpha=0.6)
        entries.append((drawn[0], rows.capitalize()))
    for place, (low, high) in enumerate(zip(signs * worst, signs * best, strict=True)):
        ax.vlines(place, 0, 1, color="black", linewidth=0.8)
        ax.text(place, 1.02, f"{high:.4g}", ha="center", va="bottom", size="small")
        ax.text(place, -0.03, f"{low:.4g}", ha="center", va="top", size="small")
    ax.set_xticks(range(len(chosen)), [objective_title(history, n, None, 16) for n in chosen])
    ax.set(xlim=(-0.3, len(chosen) - 0.7), ylim=(-0.1, 1.1), yticks=[], ylabel="Worst to best")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if given is history and (any(history.rows.values()) or shown.held_out is not None):
        legend(ax, entries, **ABOVE)
    title = f"Generation {shown.number}" if given is history else f"{len(given)} individuals"
    ax.set_title(title, loc="left", fontsize="medium")
    return figure_of(ax)
