"""Evolved DDAE against plain DDAE and random search, with controls that place any gain.

python -m problems.benchmarks.ddae.accuracy DATA
"""

from pathlib import Path

import pandas as pd

from deap_imbalance import evolve
from problems import _nasa
from problems._common import print_table


def most_accurate(partitions: list) -> list:
    return [max(partitions, key=lambda partition: partition.fitness.values[0])]


def models(X, y, seed: int) -> dict:
    evolved = _nasa.evolved_ddae(random_state=seed).fit(X, y)
    size, evaluations = len(evolved.members_), sum(g.evaluations for g in evolved.history_)
    # With the same seed, these hold out the same rows as the evolved classifier.
    tuned = _nasa.partitions(X, y, random_state=seed)
    adaptive = _nasa.partitions(X, y, tune_weights=False, random_state=seed)
    unweighted = _nasa.ddae(adaptive_weights=False, random_state=seed)
    equal = _nasa.partitions(X, y, ddae=unweighted, tune_weights=False, random_state=seed)
    drawn = evolve(tuned, mu=evaluations, ngen=0, archive=True, random_state=seed).archive
    return {
        "DDAE": _nasa.ddae(random_state=seed).fit(X, y),
        "DDAE, no adaptive weights": unweighted.fit(X, y),
        "best of as many random partitions": tuned.combine(most_accurate(drawn)),
        "best evolved partition": tuned.combine(most_accurate(evolved.members_)),
        "first generation, adaptive weights": adaptive.combine(drawn[:size]),
        "first generation, equal weights": equal.combine(drawn[:size]),
        "first generation, tuned weights": tuned.combine(drawn[:size]),
        "evolved, adaptive weights": adaptive.combine(evolved.members_),
        "evolved DDAE": evolved,
    }


def difference(g_means: pd.DataFrame, baseline: str) -> pd.Series:
    gains = g_means.sub(g_means[baseline], axis=0)
    cells = gains.mean().map("{:+.3f}".format) + gains.sem().map(" ± {:.3f}".format)
    return cells.mask(cells.index == baseline, "")


def main() -> None:
    parser = _nasa.parser(__doc__)
    parser.add_argument("--out", type=Path, default=Path("results", "ddae-evolved"))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    rows, validation = [], []
    for name, seed, train, test in _nasa.splits(args):
        fitted = models(*train, seed)
        history = fitted["evolved DDAE"].history_
        validation.append([history[g].values[:, 0].mean() for g in (0, -1)])
        for method, model in fitted.items():
            rows.append({"data": name, "seed": seed, "method": method} | _nasa.scores(model, *test))
    table = pd.DataFrame(rows)
    table.to_csv(args.out / "scores.csv", index=False)

    g_means = table.pivot_table("g_mean", index=["data", "seed"], columns="method", sort=False)
    cells = g_means.groupby("data").mean().T.assign(mean=g_means.mean()).map("{:.3f}".format)
    cells["against DDAE"] = difference(g_means, "DDAE")
    cells["against evolved"] = difference(g_means, "evolved DDAE")
    for metric in "recall", "roc_auc":
        cells[metric] = table.groupby("method")[metric].mean().map("{:.3f}".format)
    print_table("Test G-mean; differences are paired by split, ± one standard error", cells)
    first, last = pd.DataFrame(validation).mean()
    print(f"\nThe members' mean validation ROC AUC went from {first:.3f} to {last:.3f}.")


if __name__ == "__main__":
    main()
