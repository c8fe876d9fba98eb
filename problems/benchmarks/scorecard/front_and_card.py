"""Draw the README's figure: scorecards of each size on held-out rows, beside random search's.

Every run counts: five stratified folds, four times, each with a seed of its own and the defaults.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import average_precision_score
from sklearn.model_selection import RepeatedStratifiedKFold

from deap_imbalance import ScorecardClassifier, data
from problems._common import print_table

TABLE, SIZES, SHOWN = "yeast-mit", range(1, 21), 7
SEARCHES = {"evolution": (None, "#0072B2"), "random search": ("random_search", "#888888")}


def held_out_scores(X: pd.DataFrame, y: pd.Series, variant: str | None) -> pd.DataFrame:
    """Return runs x sizes of test average precision."""
    rare, scores = y.value_counts().idxmin(), []
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0)
    for seed, (train, test) in enumerate(folds.split(X, y)):
        model = ScorecardClassifier(variant=variant, random_state=seed)
        model.fit(X.iloc[train], y.iloc[train])
        sizes = np.maximum(SIZES, model.front_["size"].min())
        totals = [model.pick(size).totals(X.iloc[test]) for size in sizes.tolist()]
        scores.append([average_precision_score(y.iloc[test] == rare, each) for each in totals])
    return pd.DataFrame(scores, columns=SIZES)


def draw(scores: dict[str, pd.DataFrame], card: str) -> Figure:
    figure = Figure((10, 3.9), layout="constrained")
    ax, beside = figure.subplots(1, 2, width_ratios=[1, 1.1])
    for name, runs in scores.items():
        colour = SEARCHES[name][1]
        ax.plot(runs.mean(), "o-", color=colour, markersize=4, drawstyle="steps-post", label=name)
    point = SHOWN, scores["evolution"][SHOWN].mean()
    ax.plot(*point, "o", color="#D55E00", fillstyle="none", markersize=12, markeredgewidth=2)
    ax.set(xlabel="Conditions in the card, at most", xticks=[1, 5, 10, 15, 20])
    ax.set_ylabel("Average precision, held-out rows")
    ax.set_title(f"{TABLE}: mean of {len(runs)} runs, at equal evaluations", loc="left", size=10)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="lower right")
    title = f"The card of {SHOWN} conditions, fitted on all rows"
    beside.set_title(title, loc="left", size=10, color="#D55E00")
    heading, rules, risks, decision = card.split("\n\n")
    for x, y, text in (0, 0.97, heading), (0, 0.87, rules), (0.42, 0.87, risks), (0, 0, decision):
        beside.text(x, y, text, family="monospace", size=9, va="top", in_layout=False)
    beside.set_axis_off()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("docs/images/front-and-card.png"))
    out, (X, y) = parser.parse_args().out, data.load(TABLE)
    scores = {name: held_out_scores(X, y, variant) for name, (variant, _) in SEARCHES.items()}
    card = ScorecardClassifier(random_state=0).fit(X, y).pick(SHOWN).to_text()
    draw(scores, card).savefig(out, dpi=130)
    table = pd.DataFrame({name: runs.mean().map("{:.3f}".format) for name, runs in scores.items()})
    table["runs won"] = (scores["evolution"] > scores["random search"]).sum().astype(str)
    print_table("Test average precision", table.loc[[5, 10, 20]].rename(str).T)


if __name__ == "__main__":
    main()
