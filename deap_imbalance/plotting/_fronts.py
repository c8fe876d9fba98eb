"""Pictures of Pareto fronts."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from os import PathLike
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from .._checks import check_positive
from .._replacing import replacing
from ..tools import History
from ._plane import STEPS, Plane, as_history, corners, padded, pick, row_names, spread
from ._style import ABOVE, BLUE, GREY, RED, axes, colour_bar, figure_of, legend, new_figure, tidy

_MOST_PANELS = 21
_MOST_FRAMES = 101
_MOST_FRONTS = 5


def front(
    history: History | Sequence[Any],
    generation: int = -1,
    *,
    objectives: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw one generation's Pareto front over the rest of its population.

    Parameters
    ----------
    history : History or list of individuals
        An estimator's ``history_``, or the ``history`` of an evolution or of a
        `deap_imbalance.tools.Recorder`. Or a population, or a hall of fame.
    generation : int, default=-1
        Its number; negative numbers count from the end.
    objectives : sequence of str, optional
        The objectives on x and y. By default the first two. A lone objective is drawn against
        each individual's place in the population.
    ax : Axes, optional
        Where to draw. By default on a new figure.

    Examples
    --------
    >>> from deap_imbalance import MOGASampClassifier, data
    >>> history = MOGASampClassifier(generations=2).fit(*data.load("spect")).history_
    >>> front(history).axes[0].get_title(loc="left")
    'Generation 2'
    """
    run = as_history(history)
    plane, shown, ax = Plane(run, objectives), pick(run, generation), axes(ax)
    *_, title = plane.show(ax, shown)
    if run is not history:
        title.set_text(f"{len(history)} individuals")
    return figure_of(ax)


def fronts(
    history: History,
    *,
    generations: Sequence[int] | None = None,
    objectives: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw fronts in steps, and shade what each one was the first to dominate.

    Parameters
    ----------
    history : History
    objectives, ax
        As for `front`, but a lone objective is drawn against the generation.
    generations : sequence of int, optional
        By default five from the first to the last, closer at the start, where most changes.

    Examples
    --------
    >>> from deap_imbalance import MOGASampClassifier, data
    >>> history = MOGASampClassifier(generations=2).fit(*data.load("spect")).history_
    >>> fronts(history).axes[1].get_ylabel()
    'Generation'
    """
    plane = Plane(history, objectives)
    ax = axes(ax, (5.2, 3.6))
    plane.label(ax)
    if generations is None and not plane.lone:
        places = np.ceil((len(history) - 1) * np.linspace(0, 1, _MOST_FRONTS) ** 2)
        generations = sorted({*places.astype(int).tolist()})
    shown = spread(history, generations, len(history) + 1)
    curves = [plane.front(generation) for generation in shown]
    if plane.lone:
        ages = np.repeat([generation.number for generation in shown], list(map(len, curves)))
        ax.plot(ages, np.concatenate(curves)[:, 1], "o", color=BLUE, markersize=3.5)
        ax.set_xlabel("Generation")
        return figure_of(ax)

    # Late generations are dark, and viridis's palest yellow is left out: it vanishes on paper.
    colours = colormaps["viridis"](np.linspace(0, 0.88, len(shown))[::-1])[:, :3]
    limits = padded(np.concatenate(curves))
    for place, (curve, colour) in enumerate(zip(curves, colours, strict=True)):
        steps, is_last = plane.closed(curve, limits), place == len(shown) - 1
        area = np.vstack([corners(steps), plane.worst(limits)])
        ax.fill(*area.T, color=0.72 + 0.28 * colour, linewidth=0, zorder=1 - place / len(shown))
        ax.plot(*steps.T, drawstyle=STEPS, color=colour, linewidth=1.8 if is_last else 1)
    ax.plot(*curves[-1].T, "o", color=colours[-1], markersize=4)
    ax.set(**limits)
    scale = ScalarMappable(Normalize(-0.5, len(shown) - 0.5), ListedColormap(colours))
    numbers = [str(generation.number) for generation in shown]
    colour_bar(ax, scale, "Generation").set_yticks(range(len(shown)), numbers)
    return figure_of(ax)


def held_out_front(
    history: History,
    generation: int = -1,
    *,
    objectives: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw a front on validation rows, with a line to each individual's values on held-out rows.

    Parameters
    ----------
    history : History
        Of a run with ``held_out=``.
    generation, objectives, ax
        As for `front`.

    Examples
    --------
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> X, y = data.load("spect")
    >>> toolbox = toolboxes.balanced_samples(X[::2], y[::2])
    >>> history = evolve(toolbox, ngen=2, held_out=(X[1::2], y[1::2])).history
    >>> [text.get_text() for text in held_out_front(history).axes[0].get_legend().get_texts()]
    ['Validation rows', 'Held-out rows']
    """
    plane, shown, ax = Plane(history, objectives), pick(history, generation), axes(ax, (5.2, 3.6))
    pair, entries = plane.paired(shown), []
    limits = padded(np.concatenate(pair))
    ax.add_collection(LineCollection([*np.stack(pair, axis=1)], colors=GREY, linewidths=0.5))
    for points, rows, marker, colour in zip(
        pair, row_names(history), "os", (RED, BLUE), strict=True
    ):
        [line] = ax.plot(*points.T, marker, color=colour, markersize=4.5)
        entries.append((line, rows.capitalize()))
        if plane.joined:
            ax.plot(*plane.closed(points, limits).T, drawstyle=STEPS, color=colour, linewidth=1.1)
    ax.set(**limits)
    plane.label(ax, None)
    legend(ax, entries, **ABOVE)
    ax.set_title(f"Generation {shown.number}", loc="left", fontsize="medium")
    return figure_of(ax)


def front_grid(
    history: History,
    *,
    generations: Sequence[int] | None = None,
    objectives: Sequence[str] | None = None,
) -> Figure:
    """Draw small multiples of `front`, all on the same axes.

    Parameters
    ----------
    history : History
    objectives
        As for `front`.
    generations : sequence of int, optional
        By default all, or of a longer run up to 21 at even steps, with the first and the last.

    Examples
    --------
    >>> from deap_imbalance import MOGASampClassifier, data
    >>> history = MOGASampClassifier(generations=2).fit(*data.load("spect")).history_
    >>> len(front_grid(history, generations=[0, -1]).axes)
    2
    """
    plane = Plane(history, objectives)
    shown = spread(history, generations, _MOST_PANELS)
    rows = max(1, math.isqrt(len(shown) * 2 // 3))
    across = math.ceil(len(shown) / rows)
    # Margins in inches. An automatic layout of so many panels takes longer than drawing them.
    xlabel, ylabel = plane.titles()
    left, bottom = 0.8 + 0.17 * ylabel.count("\n"), 0.65 + 0.17 * xlabel.count("\n")
    panel, top = max(1.15, 3.2 / across), 0.28
    width, height = left + panel * across + 0.15, bottom + panel * rows + top
    figure = new_figure((width, height), layout="none")
    grid = figure.add_gridspec(rows, across, wspace=0.14, hspace=0.3)
    grid.update(
        left=left / width, right=1 - 0.15 / width, bottom=bottom / height, top=1 - top / height
    )
    limits = plane.limits(shown)
    for place, generation in enumerate(shown):
        ax = tidy(figure.add_subplot(grid[place], **limits))
        plane.draw(ax, generation, size=min(5, 2.4 * panel))
        ax.set_title(f"Generation {generation.number}", fontsize="small", y=1, pad=3)
        ax.xaxis.set_major_locator(MaxNLocator(2, integer=plane.lone, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        ax.tick_params(labelsize="x-small")
        ax.xaxis.set_visible(place + across >= len(shown))
        ax.yaxis.set_visible(place % across == 0)
    figure.supxlabel(xlabel, x=0.5 + 0.4 * left / width, y=0.1 / height, size="medium")
    figure.supylabel(ylabel, x=0.1 / width, y=0.5 + 0.3 * bottom / height, size="medium")
    return figure


def animate(
    history: History,
    path: str | PathLike[str],
    *,
    generations: Sequence[int] | None = None,
    objectives: Sequence[str] | None = None,
    fps: float = 4,
) -> None:
    """Write a GIF of `front`, a frame for each generation, on fixed axes.

    Parameters
    ----------
    history : History
    objectives
        As for `front`.
    path : path
    generations : sequence of int, optional
        By default all, or of a longer run up to 101 at even steps, with the first and the last.
    fps : float, default=4
        Frames a second. The last frame stays for two seconds more.

    Examples
    --------
    >>> from deap_imbalance import MOGASampClassifier, data
    >>> history = MOGASampClassifier(generations=2).fit(*data.load("spect")).history_
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     animate(history, f"{folder}/fronts.gif")
    """
    check_positive("fps", fps)
    plane = Plane(history, objectives)
    shown = spread(history, generations, _MOST_FRAMES)
    figure = new_figure(dpi=120)
    canvas, ax = FigureCanvasAgg(figure), tidy(figure.add_subplot(**plane.limits(shown)))
    others, best, title = moving = plane.show(ax, shown[0])
    for artist in moving:
        artist.set_animated(True)  # The axes are drawn once; each frame adds only what moves.
    canvas.draw()
    frames, background = [], canvas.copy_from_bbox(figure.bbox)
    # The tints of the two inks. One palette for all frames keeps them from flickering.
    tints = np.concatenate([np.linspace(1, to_rgb(ink), 24) for ink in ("black", RED)])
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.round(255 * tints).astype(np.uint8).tobytes())
    for generation in shown:
        canvas.restore_region(background)
        others.set_data(*plane.points(generation)[generation.ranks > 0].T)
        best.set_data(*plane.front(generation).T)
        title.set_text(f"Generation {generation.number}")
        for artist in moving:
            ax.draw_artist(artist)
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        frames.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
    # A GIF counts hundredths of a second, from 2 up, in 16 bits.
    delay = min(max(20, round(1000 / fps)), 600_000)
    delays = [delay] * (len(frames) - 1) + [delay + 2000]
    with replacing(path) if isinstance(path, str | PathLike) else nullcontext(path) as file:
        first, *rest = frames
        first.save(file, "GIF", save_all=True, append_images=rest, duration=delays, loop=0)
