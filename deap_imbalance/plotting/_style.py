"""The look that all figures share. It is set on each figure, never on matplotlib as a whole."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from io import BytesIO
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's colours, which readers with a colour deficiency can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED = COLOURS[:2]
GREY = "#9A9A9A"
PENS: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dash} for dash in ("-", "--", ":") for colour in COLOURS
]
SIZE = (4.8, 3.6)
SLANT: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
# The places where a legend hides no point.
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
ABOVE: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
ABOVE |= {"ncols": 3, "columnspacing": 0.8, "handletextpad": 0.4}
_LONGEST_LABEL = 28


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Show in a notebook, which otherwise draws only once pyplot has set it up."""
        image = BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()

    def savefig(self, *args: Any, **options: Any) -> None:
        """Save, with any installed font that has the letters which the usual one lacks."""
        for text in self.findobj(Text):
            if spare := {*filter(None, map(_spare_font, text.get_text()))}:
                text.set_fontfamily([*dict.fromkeys([*text.get_fontfamily(), *sorted(spare)])])
        super().savefig(*args, **options)


@cache
def _spare_font(letter: str) -> str | None:
    def has(path: str) -> bool:
        with suppress(OSError, RuntimeError):  # It has been removed since it was listed.
            return bool(get_font(path).get_char_index(ord(letter)))
        return False

    if letter.isascii() or has(findfont(FontProperties())):
        return None
    fonts = sorted(fontManager.ttflist, key=lambda font: font.name)
    # The last resort has a box for every letter.
    return next((f.name for f in fonts if "Last Resort" not in f.name and has(f.fname)), None)


def new_figure(size: tuple[float, float] = SIZE, **options: Any) -> Figure:
    """Return a figure that pyplot does not know, so that it needs no display and no closing."""
    return _Figure(figsize=size, **{"layout": "constrained", **options})


def axes(ax: Axes | None, size: tuple[float, float] = SIZE) -> Axes:
    """Return the caller's axes as they are, or new ones in our style."""
    return tidy(new_figure(size).add_subplot()) if ax is None else ax


def panels(ax: Any, size: tuple[float, float], *, rows: int = 1, columns: int = 1) -> list[Axes]:
    """Return the caller's axes as a list, or a grid of new ones whose columns share their x."""
    if ax is None:
        grid = new_figure(size).subplots(rows, columns, sharex="col", squeeze=False)
        return list(map(tidy, grid.flat))
    given = list(np.ravel(np.array(ax, dtype=object)))
    if len(given) != rows * columns:
        raise ValueError(f"{rows * columns} panels need as many axes, not {len(given)}")
    return given


def tidy(ax: Axes) -> Axes:
    """Take the box off some axes."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize="small")
    return ax


def figure_of(ax: Axes) -> Figure:
    """Return the figure that can be saved, also for axes in a subfigure."""
    return cast(Figure, ax.figure.figure)


def literal(label: object) -> str:
    """Return a user's label as `plain` text, and short."""
    text = " ".join(str(label).split())
    if len(text) > _LONGEST_LABEL:
        # Long labels tend to differ at one end or the other.
        half = _LONGEST_LABEL // 2
        text = f"{text[:half]}…{text[1 - half :]}"
    return plain(text)


def plain(label: object) -> str:
    """Keep matplotlib from reading a user's label as mathematics."""
    return str(label).replace("$", r"\$")


def inches(labels: Iterable[object]) -> float:
    """Estimate the room that the longest label takes."""
    return 0.08 * max((len(str(label)) for label in labels), default=0)


def whole_numbers(most: Any = "auto") -> MaxNLocator:
    """Return ticks for an axis that counts."""
    return MaxNLocator(most, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])


def say(ax: Axes | None, text: str) -> Axes:
    """Put a sentence in place of a picture."""
    ax = axes(ax, (6, 1))
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def colour_bar(ax: Axes, coloured: Any, label: str, **options: Any) -> Axes:
    """Add a scale of colours beside some axes."""
    bar = ax.figure.colorbar(coloured, ax=ax, label=label, aspect=24, **options)
    bar.ax.tick_params(labelsize="small")
    bar.ax.spines[:].set_visible(False)
    return bar.ax


def legend(ax: Axes, entries: list[tuple[Any, str]], **options: Any) -> None:
    """Add a legend of (artist, text) entries."""
    handles = [handle for handle, _ in entries]
    box = ax.legend(handles, ["-"] * len(entries), frameon=False, fontsize="small", **options)
    # Set afterwards, since some versions of matplotlib hide a label that starts with "_".
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set_text(label)
