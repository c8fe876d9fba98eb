"""The report's three figures. Each draws on the axes that it is given."""

from collections.abc import Callable
from io import BytesIO

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import NullFormatter

from ._statistics import Comparison

_MARKERS = "osD^vP*X"


def _new_axes(width: float, height: float) -> Axes:
    return Figure(figsize=(width, height), layout="constrained").add_subplot()


def _plain(name: object) -> str:
    """Keep Matplotlib from reading a name as mathematics."""
    return str(name).replace("$", r"\$")


def _inches(names: pd.Index) -> float:
    """Estimate the room that the longest name takes."""
    return 0.085 * max((len(str(name)) for name in names), default=0)


def _say(ax: Axes | None, text: str) -> Axes:
    ax = ax or _new_axes(6, 1)
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def critical_difference(comparison: Comparison, ax: Axes | None) -> Axes:
    """Place methods by mean rank, and join those that the tests do not tell apart."""
    # It loads seaborn and statsmodels, which takes seconds.
    from scikit_posthocs import critical_difference_diagram

    ranks = comparison.ranks.rename(_plain)
    if len(ranks) < 2:
        return _say(ax, "Fewer than two methods have scores to rank.")
    p_values = pd.DataFrame(1.0, index=ranks.index, columns=ranks.index)
    for pair in comparison.pairs[comparison.pairs["significant"]].itertuples():
        first, second = _plain(pair.first), _plain(pair.second)
        p_values.loc[first, second] = p_values.loc[second, first] = 0.0
    own_figure = ax is None
    ax = ax or _new_axes(5.5 + 2 * _inches(ranks.index), 2)
    critical_difference_diagram(
        ranks,
        p_values,
        ax=ax,
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        text_h_margin=0.03 * len(ranks),
        elbow_props={"color": "0.25", "linewidth": 1},
        marker_props={"s": 16},
        crossbar_props={"color": "tab:red", "linewidth": 2.5, "marker": "o", "mfc": "white"},
    )
    ax.set_xlim(1 - 0.05 * len(ranks), 1.05 * len(ranks))
    ax.set_xticks(range(1, len(ranks) + 1, 1 + len(ranks) // 16))
    ax.spines["top"].set_bounds(1, len(ranks))
    ax.xaxis.set_label_position("top")
    ax.set_xlabel("mean rank (1 is best)")
    if own_figure and isinstance(ax.figure, Figure):
        ax.figure.set_figheight(0.8 + 0.22 * -ax.get_ylim()[0])
    return ax


def heat_map(scores: pd.DataFrame, label: str, ax: Axes | None) -> Axes:
    """Print each mean score, coloured by its distance from the best on that data set."""
    finite = scores.where(np.isfinite(scores))
    if finite.isna().all(axis=None):
        return _say(ax, f"No method has a {label}.")
    n, k = scores.shape
    ax = ax or _new_axes(
        2 + _inches(scores.index) + 0.6 * k, 1.3 + 0.6 * _inches(scores.columns) + 0.27 * max(n, 3)
    )
    # Data sets differ far more than methods do, so the scores themselves would show only stripes.
    behind = finite.rsub(finite.max(axis="columns"), axis="index").to_numpy()
    deepest = max(np.nanmax(behind), 0.01)
    colours = colormaps["Blues_r"].with_extremes(bad="0.85")
    image = ax.imshow(behind, cmap=colours, vmin=0, vmax=deepest, aspect="auto")
    for (row, column), score in np.ndenumerate(scores.to_numpy()):
        text = f"{score:.3f}" if np.isfinite(score) else "failed" if score < 0 else "-"
        colour = "white" if behind[row, column] < 0.4 * deepest else "black"
        ax.text(column, row, text, ha="center", va="center", size=8, color=colour, in_layout=False)
    methods = list(map(_plain, scores.columns))
    ax.set_xticks(range(k), methods, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(n), list(map(_plain, scores.index)))
    ax.set_title(label)
    ax.figure.colorbar(image, ax=ax, label="behind the best").ax.invert_yaxis()
    return ax


def quality_against_time(points: pd.DataFrame, label: str, ax: Axes | None) -> Axes:
    """Plot each method's mean ``score`` against its mean ``seconds``, and the Pareto front."""
    if points.empty:
        return _say(ax, f"No method has a {label} on every data set.")
    ax = ax or _new_axes(6 + _inches(points.index), max(3.8, 0.8 + 0.21 * len(points)))
    by_time = points.sort_values("seconds")
    front = by_time[by_time["score"] >= by_time["score"].cummax()]
    ax.step(front["seconds"], front["score"], where="post", color="0.7", linestyle="--", zorder=1)
    ranked = points.sort_values("score", ascending=False, kind="stable")
    handles = []
    for name, point in ranked.iterrows():
        # By the study's order, so that a method keeps its look from metric to metric.
        place = list(points.index).index(name)
        marker = _MARKERS[(place + place // 40) % len(_MARKERS)]
        handles.append(ax.scatter(point["seconds"], point["score"], 45, f"C{place}", marker=marker))
    key = ax.legend(handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1.01, 1))
    key.set_frame_on(False)
    for text, name in zip(key.get_texts(), ranked.index, strict=True):
        text.set_text(_plain(name))  # Given at once, Matplotlib 3.9 drops one that starts with _.
    ax.set(xscale="log", xlabel="mean fit time (seconds)", ylabel=f"mean {label}")
    # Whole decades, so that there are always two labelled ticks.
    decades = np.log10(points["seconds"].clip(lower=1e-6))
    ax.set_xlim(10 ** np.floor(decades.min() - 0.05), 10 ** np.ceil(decades.max() + 0.05))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(color="0.92")
    ax.set_axisbelow(True)
    return ax


def rendered(draw: Callable[[None], Axes]) -> dict[str, bytes]:
    """Draw a new figure, and return it as PNG for the screen and as PDF for a paper."""
    figure, png, pdf = draw(None).figure, BytesIO(), BytesIO()
    assert isinstance(figure, Figure)
    # Laid out once for both files, and cut to what was drawn, so that no name is clipped.
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    box = figure.get_tightbbox().padded(0.05)
    figure.savefig(png, format="png", bbox_inches=box, dpi=120)
    figure.savefig(pdf, format="pdf", bbox_inches=box, metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}
