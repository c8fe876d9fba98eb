"""Pictures of repeated runs: hypervolume and attainment, on validation and held-out rows."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import moocore
import numpy as np
from deap.tools import Logbook
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..tools import History, check_history, reference_point
from . import _style as style
from ._plane import STEPS, Limits, Plane, corners, padded, row_names

Runs = History | Sequence[History] | Mapping[str, History | Sequence[History]]
_LEAD = LinearSegmentedColormap.from_list("lead", [style.RED, "white", style.BLUE], N=255)
_PIXELS = 400
_MOST_READINGS = 21


def hypervolume(
    runs: Runs,
    *,
    reference: ArrayLike | None = None,
    held_out: bool | None = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw hypervolume against evaluations: the median run, in a band of the middle half.

    Parameters
    ----------
    runs : History, list of History, or dict
        One run, several seeds, or either under each variant's name.
    reference : array-like of shape (objectives,), optional
        By default the `deap_imbalance.tools.reference_point` of all the runs.
    held_out : bool, optional
        Whether to show held-out or validation rows. By default both, side by side, if the runs
        have held-out values and `ax` is not one lone axes.
    ax : Axes or sequence of Axes, optional
        One for each kind of rows. By default on a new figure.

    Examples
    --------
    >>> from deap_imbalance import MOGASampClassifier, data
    >>> history = MOGASampClassifier(generations=2).fit(*data.load("spect")).history_
    >>> hypervolume(history).axes[0].get_ylabel()
    'Hypervolume, validation rows'
    """
    named, every = _named(runs)
    reference = reference_point(every) if reference is None else reference
    tint = 0.2 / len(named) ** 0.6  # Bands overlap.
    scored = any(every[0].rows.values()) or every[0][-1].held_out is not None
    seen, unseen = row_names(every[0])
    key_width = style.inches(map(style.literal, named))
    for is_held_out, panel in _panels(ax, every, held_out, key_width):
        lines = []
        for histories, pen in zip(named.values(), cycle(style.PENS)):
            spent, volumes = _volumes(histories, reference, is_held_out)
            low, median, high = np.percentile(volumes, [25, 50, 75], axis=0)
            panel.fill_between(spent, low, high, color=pen["color"], alpha=tint, linewidth=0)
            lines += panel.plot(spent, median, marker="o" if len(spent) == 1 else "", **pen)
        rows = unseen if is_held_out else seen
        panel.set(xlabel="Evaluations", ylabel=f"Hypervolume, {rows}" if scored else "Hypervolume")
        panel.xaxis.set_major_locator(style.whole_numbers(5))
    if any(named):
        _key(panel, lines, named, style.BESIDE)
    return style.figure_of(panel)


def attainment(
    runs: Runs,
    *,
    objectives: Sequence[str] | None = None,
    held_out: bool | None = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw attainment surfaces: what the last front reaches in half of the runs.

    With up to three variants, a band spans what a quarter and three quarters of the runs reach.

    Parameters
    ----------
    runs, held_out, ax
        As for `hypervolume`.
    objectives : sequence of str, optional
        The two on x and y. By default the first two.

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> attainment([evolve(toolbox, ngen=1).history for _ in range(3)]).axes[0].get_xlabel()
    'Balanced accuracy, validation rows'
    """
    named, every = _named(runs)
    plane = _plane(every[0], objectives)
    levels = [25, 50, 75] if len(named) <= 3 else [50]
    key_width = style.inches(map(style.literal, named))
    for is_held_out, panel in _panels(ax, every, held_out, key_width):
        fronts = [plane.last_fronts(each, is_held_out) for each in named.values()]
        surfaces = [_surfaces(plane, each, levels) for each in fronts]
        limits = padded(np.concatenate([points for each in surfaces for points in each.values()]))
        lines = []
        for surface, pen in zip(surfaces, cycle(style.PENS)):
            steps = {level: plane.closed(surface[level], limits) for level in levels}
            if len(levels) > 1:
                outline = np.vstack([corners(steps[25]), corners(steps[75])[::-1]])
                panel.fill(*outline.T, color=pen["color"], alpha=0.12, linewidth=0)
            lines += panel.plot(*steps[50].T, drawstyle=STEPS, **pen)
        panel.set(**limits)
        plane.label(panel, is_held_out)
    if any(named):
        _key(panel, lines, named, style.BESIDE)
    return style.figure_of(panel)


def attainment_difference(
    runs: Mapping[str, History | Sequence[History]],
    *,
    objectives: Sequence[str] | None = None,
    held_out: bool | None = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Shade each point by how much more often one variant's last front reaches it than another's.

    Parameters
    ----------
    runs : dict
        Two names, each with its runs. The lines are their median attainment surfaces.
    objectives, held_out, ax
        As for `attainment`.

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> runs = {f"{n} bred": [evolve(toolbox, ngen=n).history for _ in range(3)] for n in (2, 0)}
    >>> [text.get_text() for text in attainment_difference(runs).axes[0].get_legend().get_texts()]
    ['2 bred', '0 bred']
    """
    named, every = _named(runs)
    if len(named) != 2:
        raise ValueError(f"a difference needs the runs of two variants by name, not {len(named)}")
    plane = _plane(every[0], objectives)
    for is_held_out, panel in _panels(ax, every, held_out, key_width=0.8):
        first, second = (plane.last_fronts(each, is_held_out) for each in named.values())
        limits = padded(np.concatenate(first + second))
        lead = _share_reaching(plane, first, limits) - _share_reaching(plane, second, limits)
        extent = (*limits["xlim"], *limits["ylim"])
        image = panel.imshow(lead, _LEAD, vmin=-1, vmax=1, origin="lower", extent=extent)
        lines = []
        for fronts, colour in (first, style.BLUE), (second, style.RED):
            median = plane.closed(_surfaces(plane, fronts, [50])[50], limits)
            panel.plot(*median.T, drawstyle=STEPS, color="white", linewidth=2.6)
            lines += panel.plot(*median.T, drawstyle=STEPS, color=colour, linewidth=1.3)
        panel.set(**limits, aspect="auto")
        plane.label(panel, is_held_out)
    _key(panel, lines, named, style.ABOVE)
    bar = style.colour_bar(panel, image, "Lead in the share of runs that reach it")
    bar.set_yticks([-1, -0.5, 0, 0.5, 1], ["100%", "50%", "0", "50%", "100%"])
    return style.figure_of(panel)


def _named(runs: Runs) -> tuple[dict[str, list[History]], list[History]]:
    """Return the runs by name, and all in one list."""
    given = runs if isinstance(runs, Mapping) else {"": runs}
    named = {name: _seeds(each) for name, each in given.items()}
    every = [run for each in named.values() for run in each]
    if not every or not all(named.values()) or not all(every):
        raise ValueError(
            "runs must be histories with a generation to draw, or lists of them by name"
        )
    if len({(run.objectives, tuple(np.sign(run.weights))) for run in every}) > 1:
        raise ValueError("runs that are drawn together need the same objectives")
    return named, every


def _seeds(runs: Any) -> list[History]:
    """Return one run or several as a list."""
    is_one = isinstance(runs, History | Logbook) or not isinstance(runs, Iterable)
    seeds = [runs] if is_one else list(runs)
    for run in seeds:
        check_history(run)
    return seeds


def _panels(
    ax: Axes | Sequence[Axes] | None, runs: list[History], held_out: bool | None, key_width: float
) -> Iterable[tuple[bool, Axes]]:
    """Return the axes for validation rows (False), held-out rows (True) or both."""
    available = all(run[-1].held_out is not None for run in runs)
    if held_out and not available:
        raise ValueError("a run scored no held-out rows; give it `held_out=`")
    both = held_out is None and available and not isinstance(ax, Axes)
    kinds = [False, True] if both else [bool(held_out)]
    size = 0.8 + 3.9 * len(kinds) + key_width, 3.6
    return zip(kinds, style.panels(ax, size, columns=len(kinds)), strict=True)


def _plane(history: History, objectives: Sequence[str] | None) -> Plane:
    if (plane := Plane(history, objectives)).lone:
        raise ValueError("attainment needs two objectives")
    return plane


def _volumes(runs: list[History], reference: ArrayLike, held_out: bool) -> tuple[np.ndarray, list]:
    """Return some numbers of evaluations, and each run's hypervolume at them."""
    spent = np.unique(np.concatenate([run.evaluations for run in runs]))
    spent = spent[spent >= max(run.evaluations[0] for run in runs)]
    if len(runs) > 1 and len(spent) > _MOST_READINGS:
        spent = np.linspace(spent[0], spent[-1], _MOST_READINGS)
    volumes = []
    for run in runs:
        # Runs spend at their own pace, so each counts with the last front that it had by then.
        latest = run.evaluations.searchsorted(spent, "right") - 1
        volumes.append(run.hypervolume(reference, held_out)[latest])
    return spent, volumes


def _surfaces(plane: Plane, fronts: list[np.ndarray], levels: list[int]) -> dict[int, np.ndarray]:
    """Return, for each percentage of the fronts, the best points that so many reach."""
    seeds = np.repeat(range(len(fronts)), [len(front) for front in fronts])
    points = moocore.eaf(-plane.signs * np.concatenate(fronts), seeds, percentiles=levels)
    return {level: -plane.signs * points[points[:, 2] == level, :2] for level in levels}


def _share_reaching(plane: Plane, fronts: list[np.ndarray], limits: Limits) -> np.ndarray:
    """Return an image of the share of the fronts that dominate each pixel's centre."""
    centres = [np.linspace(*span, 2 * _PIXELS + 1)[1::2] for span in limits.values()]
    x, y = plane.signs[:, None] * centres  # From here on, more is better.
    counts = np.zeros((_PIXELS, _PIXELS))
    for front in fronts:
        front_x, front_y = np.hsplit(plane.signs * front, 2)
        heights = np.where(front_x >= x, front_y, -np.inf).max(axis=0, initial=-np.inf)
        np.add(counts, 1, out=counts, where=y[:, None] <= heights)
    return counts / len(fronts)


def _key(ax: Axes, lines: list[Any], names: Iterable[str], place: dict[str, Any]) -> None:
    style.legend(ax, list(zip(lines, map(style.literal, names), strict=True)), **place)
