"""The two objectives that a picture of fronts shows, and where each individual falls."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import moocore
import numpy as np
from deap.tools import HallOfFame
from matplotlib.axes import Axes
from matplotlib.cbook import pts_to_prestep
from matplotlib.lines import Line2D
from matplotlib.text import Text

from .._checks import check_choice
from ..register import OBJECTIVES
from ..tools import Generation, History, check_history, new_history, record
from ._style import ABOVE, GREY, RED, legend, literal, whole_numbers

# From the worst on x to the best, these bound what a front dominates.
STEPS = "steps-pre"

Limits = dict[str, tuple[float, float]]


def as_history(given: Any) -> History:
    """Return a list or a hall of fame of individuals as one generation, and all else as it is."""
    individuals = given if isinstance(given, Sequence | HallOfFame) else []
    if not any(hasattr(individual, "fitness") for individual in individuals):
        return given
    history = new_history(given)
    history.rows = dict.fromkeys(history.objectives)  # Only its toolbox knows them.
    record(history, given, evaluations=0)
    return history


def row_names(history: History) -> list[str]:
    """Name the rows that selected a run's fronts, and then those held out."""
    return [history.selecting_rows, "held-out rows"]


def objective_title(
    history: History, column: int, held_out: bool | None = False, width: int = 40
) -> str:
    """Return an objective's name as an axis shows it, with its rows unless `held_out` is None."""
    name = history.objectives[column]
    title = literal(name)
    if name in OBJECTIVES:
        title = literal(OBJECTIVES[name].title or name)
        title = title[0].upper() + title[1:]
    if history.weights[column] < 0:
        title += " (minimised)"
    rows = history.rows[name]
    if held_out and rows is not None:
        rows = "held-out rows"
    if held_out is None or not rows:
        return textwrap.fill(title, width)
    gap = " " if len(f"{title}, {rows}") <= width else "\n"
    return textwrap.fill(f"{title},", width) + gap + rows


def columns(history: History, names: Sequence[str] | None) -> list[int]:
    """Return the positions of the named objectives, or of all."""
    check_history(history)
    if not history:
        raise ValueError("the history has no generation to draw")
    if names is None:
        return list(range(len(history.objectives)))
    names = [names] if isinstance(names, str) else names
    if not names:
        raise ValueError("objectives must name at least one objective")
    for name in names:
        check_choice("objective", name, history.objectives)
    return [history.objectives.index(name) for name in names]


def pick(history: History, number: int) -> Generation:
    """Return a generation by its number, or counting back from the end."""
    if not -len(history) <= number < len(history):
        raise ValueError(f"no generation {number}: the history has 0 to {len(history) - 1}")
    return history[number]


def spread(history: History, numbers: Sequence[int] | None, most: int) -> list[Generation]:
    """Return the numbered generations or, by default, up to `most` from the first to the last."""
    if numbers is None:
        step = max(1, math.ceil((len(history) - 1) / (most - 1)))
        numbers = [*range(0, len(history) - 1, step), len(history) - 1]
    if not len(numbers):
        raise ValueError("generations must name at least one generation")
    return [pick(history, number) for number in numbers]


def corners(steps: np.ndarray) -> np.ndarray:
    """Return every corner of a line that is drawn in `STEPS`, so that it can be filled."""
    return pts_to_prestep(*steps.T).T


def padded(points: np.ndarray) -> Limits:
    """Return axis limits that hold these points, with a margin."""
    limits = {}
    for key, values in zip(("xlim", "ylim"), points.T, strict=True):
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        margin = 0.06 * (high - low) or 0.05 * abs(high) or 0.05
        limits[key] = (low - margin, high + margin)
    return limits


class Plane:
    """Two objectives against each other; a lone objective against each individual's place."""

    def __init__(self, history: History, names: Sequence[str] | None) -> None:
        chosen = columns(history, names)
        if names is not None and len(chosen) > 2:
            raise ValueError(f"a front is drawn on one or two objectives, not {len(chosen)}")
        self._history = history
        self._columns = chosen[:2]
        self.lone = len(self._columns) == 1
        # With an objective out of sight, the front is no curve in this plane.
        self.joined = len(set(self._columns)) == len(history.objectives) == 2
        self.signs = np.sign(history.weights)[self._columns]

    def titles(self, held_out: bool | None = False) -> list[str]:
        """Return the labels of x and y."""
        titles = [objective_title(self._history, column, held_out) for column in self._columns]
        return ["Individual, best first", *titles] if self.lone else titles

    def points(self, generation: Generation) -> np.ndarray:
        """Return each individual's x and y."""
        values = generation.values[:, self._columns]
        values = np.where(np.isfinite(values), values, np.nan)  # Matplotlib leaves NaN out.
        if not self.lone:
            return values
        order = np.argsort(-self.signs[0] * values[:, 0], kind="stable")
        return np.column_stack([np.argsort(order) + 1, values])

    def front(self, generation: Generation) -> np.ndarray:
        """Return the front's points, from the worst on x to the best."""
        return self._along_x(self.points(generation)[generation.ranks == 0])

    def paired(self, generation: Generation) -> tuple[np.ndarray, np.ndarray]:
        """Return the front's points, and those of the same individuals on held-out rows."""
        if generation.held_out is None:
            advice = "give the run `held_out=`"
            raise ValueError(f"generation {generation.number} scored no held-out rows; {advice}")
        seen = self.points(generation)[generation.ranks == 0]
        unseen = generation.held_out[:, self._columns]
        return seen, np.column_stack([seen[:, 0], unseen]) if self.lone else unseen

    def last_fronts(self, runs: list[History], held_out: bool) -> list[np.ndarray]:
        """Return the finite points of each run's last front."""
        fronts = [self.paired(run[-1])[1] if held_out else self.front(run[-1]) for run in runs]
        return [points[np.isfinite(points).all(axis=1)] for points in fronts]

    def closed(self, points: np.ndarray, limits: Limits) -> np.ndarray:
        """Return the points that no other dominates here, in `STEPS` from one axis to the other."""
        points = points[np.isfinite(points).all(axis=1)]
        worst_x, worst_y = self.worst(limits)
        if not len(points):
            return np.array([(worst_x, worst_y)])
        best = self._along_x(points[moocore.is_nondominated(-self.signs * points)])
        return np.array([(worst_x, best[0, 1]), *best, (best[-1, 0], worst_y)])

    def worst(self, limits: Limits) -> list[float]:
        """Return the corner of the axes that every point dominates."""
        spans = zip(limits.values(), self.signs, strict=True)
        return [high if sign < 0 else low for (low, high), sign in spans]

    def label(self, ax: Axes, held_out: bool | None = False) -> None:
        """Name the axes."""
        xlabel, ylabel = self.titles(held_out)
        ax.set(xlabel=xlabel, ylabel=ylabel)
        if self.lone:
            ax.xaxis.set_major_locator(whole_numbers())

    def limits(self, generations: Sequence[Generation]) -> Limits:
        """Return axis limits that hold all these generations."""
        return padded(np.concatenate([self.points(generation) for generation in generations]))

    def draw(self, ax: Axes, generation: Generation, size: float = 5) -> tuple[Line2D, Line2D]:
        """Draw one generation, and return the artists of the dominated and of the front."""
        dominated = self.points(generation)[generation.ranks > 0]
        line = "o-" if self.joined else "o"
        [others] = ax.plot(*dominated.T, "o", c=GREY, ms=0.85 * size, mfc="none", mew=0.16 * size)
        [front] = ax.plot(*self.front(generation).T, line, c=RED, ms=size, lw=0.22 * size, ds=STEPS)
        return others, front

    def show(self, ax: Axes, generation: Generation) -> tuple[Line2D, Line2D, Text]:
        """Draw one generation with its labels, key and title, which is the third artist."""
        others, front = self.draw(ax, generation)
        self.label(ax)
        legend(ax, [(front, "Front"), (others, "Dominated")], **ABOVE)
        title = ax.set_title(f"Generation {generation.number}", loc="left", fontsize="medium")
        return others, front, title

    def _along_x(self, points: np.ndarray) -> np.ndarray:
        return points[np.argsort(self.signs[0] * points[:, 0])]
