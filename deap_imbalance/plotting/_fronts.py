"""Pictures of Pareto fronts."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from os import PathLike

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from .._checks import check_positive
from .._replacing import replacing
from ..tools import History
from ._plane import Plane, pick, spread
from ._style import BLUE, RED, axes, colour_bar, figure_of, new_figure, tidy, whole_numbers

_MOST_PANELS = 21
_MOST_FRAMES = 101
# Late generations are dark, and viridis's palest yellow is left out: it vanishes on paper.
_AGES = ListedColormap(colormaps["viridis"](np.linspace(0.92, 0, 256)))


def front(
    history: History,
    generation: int = -1,
    *,
    objectives: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw one generation's Pareto front over the rest of its population.

    Parameters
    ----------
    history : History
        An estimator's ``history_``, or an evolution's ``history``.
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
    plane, shown, ax = Plane(history, objectives), pick(history, generation), axes(ax)
    plane.show(ax, shown)
    return figure_of(ax)


def fronts(
    history: History, *, objectives: Sequence[str] | None = None, ax: Axes | None = None
) -> Figure:
    """Draw every generation's front on one plot, coloured by generation.

    Parameters
    ----------
    history : History
    objectives : sequence of str, optional
        As for `front`, but a lone objective is drawn against the generation.
    ax : Axes, optional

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
    curves = [plane.front(generation) for generation in history]
    numbers = np.array([generation.number for generation in history])
    sizes = [len(curve) for curve in curves]
    x, y = np.concatenate(curves).T
    ages = np.repeat(numbers, sizes)
    if plane.lone:
        ax.plot(ages, y, "o", color=BLUE, markersize=3.5)
        ax.set_xlabel("Generation")
        return figure_of(ax)

    norm = Normalize(min(numbers[0], numbers[-1] - 1), numbers[-1])
    if plane.joined:
        widths = np.append(np.full(len(curves) - 1, 0.8), 1.8)
        lines = LineCollection(curves, colors=_AGES(norm(numbers)), linewidths=widths, zorder=1)
        ax.add_collection(lines)
    areas = np.where(ages == numbers[-1], 28, 11)
    dots = ax.scatter(x, y, areas, ages, cmap=_AGES, norm=norm, linewidths=0, zorder=2)
    if len(history) > 1:
        colour_bar(ax, dots, "Generation", ticks=whole_numbers(5))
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
    generations : sequence of int, optional
        By default all, or of a longer run up to 21 at even steps, with the first and the last.
    objectives : sequence of str, optional
        As for `front`.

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
    panel, left, bottom, top = max(1.15, 3.2 / across), 0.8, 0.65, 0.28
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
    figure.supxlabel(plane.titles[0], x=0.5 + 0.4 * left / width, y=0.1 / height, size="medium")
    figure.supylabel(plane.titles[1], x=0.1 / width, y=0.5 + 0.3 * bottom / height, size="medium")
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
    path : path
        Where to write the GIF.
    generations : sequence of int, optional
        By default all, or of a longer run up to 101 at even steps, with the first and the last.
    objectives : sequence of str, optional
        As for `front`.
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
