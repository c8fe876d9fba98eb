"""DDAE's ablation, and its sweeps of lambda, gamma, the cost ratio and the block count.

python -m problems.reproductions.ddae_sweeps DATA
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from problems import _nasa
from problems._common import print_table

ABLATION = {
    "DDAE": {},
    "no data blocks": {"data_blocks": False},
    "no metric learning": {"metric_learning": False},
    "no adaptive weights": {"adaptive_weights": False},
    "no vote": {"vote": False},
}
# Parameter: its axis label, the axis's scale, and the values.
SWEEPS = {
    "push_weight": ("lambda", "linear", [0.1, 0.2, 0.4, 0.6, 0.8, 1.0]),
    "gamma": ("gamma", "linear", [0, 0.2, 0.4, 0.6, 0.8, 1.0]),
    "cost_ratio": ("cost ratio", "log", [0.25, 0.5, 1, 2, 4, 8, 16]),
    "n_blocks": ("blocks", "log", [1, 2, 3, 5, 8, 11, 14, 20, 30]),
}
METRICS = {"recall": "recall", "g_mean": "G-mean", "f_beta": "F2", "roc_auc": "ROC AUC"}


def measure(args) -> pd.DataFrame:
    settings = [("ablation", name, options) for name, options in ABLATION.items()]
    settings += [(name, v, {name: v}) for name, (*_, values) in SWEEPS.items() for v in values]
    return pd.DataFrame(
        {"data": name, "seed": seed, "study": study, "setting": setting}
        | _nasa.scores(_nasa.ddae(**options, random_state=seed).fit(*train), *test)
        for name, seed, train, test in _nasa.splits(args)
        for study, setting, options in settings
    )


def means(table: pd.DataFrame, study: str, metric: str) -> pd.DataFrame:
    rows = table[table["study"] == study]
    return rows.pivot_table(metric, index="setting", columns="data", sort=False)


def draw_ablation(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 2.8), layout="constrained")
    for ax, (metric, label) in zip(
        figure.subplots(1, 4, sharey=True), METRICS.items(), strict=True
    ):
        means(table, "ablation", metric).plot.barh(ax=ax, legend=False, width=0.8)
        ax.set(xlabel=label, ylabel="", xlim=(0, 1))
    ax.invert_yaxis()
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right upper")
    return figure


def draw_sweeps(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    grid = figure.subplots(4, 4, sharex="col", sharey="row")
    for axes, (parameter, (label, scale, values)) in zip(grid.T, SWEEPS.items(), strict=True):
        for ax, metric in zip(axes, METRICS, strict=True):
            ax.plot(values, means(table, parameter, metric).loc[values], ".-", label=_nasa.SETS)
            ax.grid(alpha=0.3)
        ax.set(xlabel=label, xscale=scale)
        if scale == "log":
            ax.set_xticks(values[::2], map(str, values[::2]))
            ax.set_xticks([], minor=True)
    for ax, label in zip(grid[:, 0], METRICS.values(), strict=True):
        ax.set_ylabel(label)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right upper")
    return figure


def main() -> None:
    parser = _nasa.parser(__doc__)
    parser.add_argument("--out", type=Path, default=Path("results", "ddae-sweeps"))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    table = measure(args)
    table.to_csv(args.out / "scores.csv", index=False)
    draw_ablation(table).savefig(args.out / "ddae-ablation.png", dpi=80)
    draw_sweeps(table).savefig(args.out / "ddae-sweeps.png", dpi=80)

    recall, g_mean = (means(table, "ablation", metric) for metric in ("recall", "g_mean"))
    cells = recall.map("{:.2f} / ".format) + g_mean.map("{:.3f}".format)
    cells["mean G-mean"] = g_mean.mean(axis=1).map("{:.3f}".format)
    print_table("Recall / G-mean", cells)
    print(f"\nThe figures and every score are in {args.out}")


if __name__ == "__main__":
    main()
