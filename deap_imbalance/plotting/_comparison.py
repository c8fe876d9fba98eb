"""Pictures of methods compared over data sets. A study's results offer them to users."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from ._style import BESIDE, COLOURS, GREY, RED, SLANT, axes, colour_bar, inches, legend, plain, say

_MARKERS = "osD^vP*X"


def critical_difference(ranks: pd.Series, pairs: pd.DataFrame, ax: Axes | None) -> Axes:
    """Place methods by mean rank, and join those that the tests do not tell apart."""
    from scikit_posthocs import critical_difference_diagram  # It takes seconds to load.

    if len(ranks) < 2:
        return say(ax, "Fewer than two methods have scores to rank.")
    p_values = pd.DataFrame(1.0, index=ranks.index, columns=ranks.index)
    for pair in pairs[pairs["significant"]].itertuples():
        p_values.loc[pair.first, pair.second] = p_values.loc[pair.second, pair.first] = 0.0
    ax = axes(ax, (5 + 2 * inches(ranks.index), 1.3 + 0.2 * len(ranks)))
    critical_difference_diagram(
        ranks.rename(plain),
        p_values.rename(index=plain, columns=plain),
        ax=ax,
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        text_h_margin=0.03 * len(ranks),
        elbow_props={"color": "0.25", "linewidth": 1},
        marker_props={"s": 16},
        crossbar_props={"color": RED, "linewidth": 2.5, "marker": "o", "mfc": "white"},
    )
    ax.set(xlim=(1 - 0.05 * len(ranks), 1.05 * len(ranks)), xlabel="Mean rank (1 is best)")
    ax.set_xticks(range(1, len(ranks) + 1, 1 + len(ranks) // 16))
    ax.spines["top"].set(visible=True, bounds=(1, len(ranks)))
    ax.xaxis.set_label_position("top")
    return ax


def heat_map(scores: pd.DataFrame, label: str, ax: Axes | None, *, maximize: bool) -> Axes:
    """Print each mean score, coloured by its distance from the best on that data set."""
    finite, (n, k) = scores.where(np.isfinite(scores)), scores.shape
    if finite.isna().all(axis=None):
        return say(ax, f"No method has a {label}.")
    width, below = 2 + inches(scores.index) + 0.6 * k, 0.7 * inches(scores.columns)
    ax = axes(ax, (width, 1.3 + below + 0.27 * max(n, 3)))
    # Data sets differ far more than methods do, so the scores themselves would show only stripes.
    merit = finite if maximize else -finite
    behind = merit.rsub(merit.max(axis="columns"), axis="index").to_numpy()
    deepest = max(np.nanmax(behind), 0.01)
    colours = colormaps["Blues_r"].with_extremes(bad="0.85")
    image = ax.imshow(behind, cmap=colours, vmin=0, vmax=deepest, aspect="auto")
    for (row, column), score in np.ndenumerate(scores.to_numpy()):
        no_score = "failed" if score < 0 else "-"
        text = f"{score:.3f}" if np.isfinite(score) else no_score
        colour = "white" if behind[row, column] < 0.4 * deepest else "black"
        ax.text(column, row, text, ha="center", va="center", size=8, color=colour, in_layout=False)
    ax.set_xticks(range(k), map(plain, scores.columns), **SLANT)
    ax.set_yticks(range(n), map(plain, scores.index))
    ax.set_title(label, loc="left", fontsize="medium")
    colour_bar(ax, image, "Behind the best").invert_yaxis()
    return ax


def quality_against_time(
    points: pd.DataFrame, label: str, ax: Axes | None, *, maximize: bool
) -> Axes:
    """Plot each method's mean ``score`` against its mean ``seconds``, and the Pareto front."""
    if points.empty:
        return say(ax, f"No method has a {label} on every data set.")
    ax = axes(ax, (5.4 + inches(points.index), max(3.6, 0.8 + 0.2 * len(points))))
    by_time = points.sort_values("seconds")
    merit = by_time["score"] * (1 if maximize else -1)
    front = by_time[merit >= merit.cummax()]
    ax.step(front["seconds"], front["score"], "--", where="post", color=GREY, zorder=1)
    entries, ranked = [], points.sort_values("score", ascending=not maximize, kind="stable")
    for name, point in ranked.iterrows():
        # By the study's order, so that a method keeps its look from metric to metric.
        place = list(points.index).index(name)
        colour, marker = COLOURS[place % len(COLOURS)], _MARKERS[place % len(_MARKERS)]
        dot = ax.scatter(point["seconds"], point["score"], 45, colour, marker=marker)
        entries.append((dot, plain(name)))
    legend(ax, entries, **BESIDE)
    ax.set(xscale="log", xlabel="Mean fit time (seconds)", ylabel=f"Mean {label}")
    # Whole decades, so that there are always two labelled ticks.
    decades = np.log10(points["seconds"].clip(lower=1e-6))
    ax.set_xlim(10 ** np.floor(decades.min() - 0.05), 10 ** np.ceil(decades.max() + 0.05))
    ax.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    return ax
