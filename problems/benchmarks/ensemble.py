"""Compare the evolved ensemble with the leading libraries, and with its own random search.

Every method has one configuration for all sets, and is scored on five stratified folds, twice.
It needs the benchmark dependencies: `uv sync --group benchmarks`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.ensemble import BalancedRandomForestClassifier, EasyEnsembleClassifier
from lightgbm import LGBMClassifier
from scipy.stats import wilcoxon
from sklearn.model_selection import (
    GridSearchCV,
    RepeatedStratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from deap_imbalance import EvolvedEnsembleClassifier, MOGASampClassifier
from deap_imbalance.data import TableEncoder
from problems._common import print_table, run
from problems.benchmarks import _tasks

OURS, RANDOM, GRID = "evolved ensemble", "as many random recipes", "SVM grid search"
METRICS = ["balanced_accuracy", "roc_auc", "average_precision"]
TARGETS = {"suite": [0.03, 0.015, 0.04], "unseen": [0.03, 0.01, 0.02]}


def peers() -> dict:
    grid = {"C": [0.3, 3, 30], "gamma": [0.003, 0.03, 0.3]}
    libraries = {
        "balanced random forest": BalancedRandomForestClassifier(),
        "EasyEnsemble": EasyEnsembleClassifier(),
        GRID: GridSearchCV(SVC(class_weight="balanced"), grid, cv=3, scoring="roc_auc"),
        "LightGBM, tuned threshold": TunedThresholdClassifierCV(
            LGBMClassifier(n_jobs=1, verbose=-1), cv=4
        ),
    }
    return {name: make_pipeline(TableEncoder(), peer) for name, peer in libraries.items()} | {
        "40 SVMs on random samples": MOGASampClassifier(generations=0),
        "MOGASamp": MOGASampClassifier(),
    }


def ours() -> dict:
    evolved = EvolvedEnsembleClassifier()
    evaluations = evolved.population_size * (evolved.generations + 1)
    return {
        RANDOM: EvolvedEnsembleClassifier(population_size=evaluations, generations=0),
        OURS: evolved,
    }


def contrast(means: dict, rivals: list[str]) -> pd.DataFrame:
    """Test our lead over each metric's rival: Wilcoxon over data sets, Holm over metrics."""
    leads = [means[m][OURS] - means[m][rival] for m, rival in zip(METRICS, rivals, strict=True)]
    p = np.array([wilcoxon(lead).pvalue for lead in leads])
    order = p.argsort()
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    rows = {
        "against": rivals,
        "lead": [f"{lead.mean():+.4f} ± {lead.sem():.4f}" for lead in leads],
        "sets won, lost": [f"{(lead > 0).sum()}, {(lead < 0).sum()}" for lead in leads],
        "p (Holm)": [f"{value:.2g}" for value in p],
    }
    return pd.DataFrame(rows, index=METRICS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("collection", choices=["suite", "unseen", "development"])
    parser.add_argument("--out", type=Path, help="study folder")
    parser.add_argument("--jobs", type=int, help="worker processes")
    parser.add_argument("--seed", type=int, default=0, help="of the methods; the folds are fixed")
    parser.add_argument("--no-peers", action="store_true", help="only ours, evolved and random")
    args = parser.parse_args()
    args.out = args.out or Path("results", f"ensemble-{args.collection}")

    tasks = {name: _tasks.task(name) for name in getattr(_tasks, args.collection.upper()).split()}
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    methods = ours() if args.no_peers else peers() | ours()
    with threadpool_limits(1):
        results = run(methods, tasks, args, splits=splits)

    means = {metric: results.means(metric) for metric in METRICS}
    table = pd.DataFrame(index=list(methods))
    for metric, scores in means.items():
        ranks = scores.drop(columns=RANDOM).rank(axis="columns", ascending=False).mean()
        ranks = ranks.map(" ({:.1f})".format).reindex(table.index, fill_value="")
        table[metric] = scores.mean().map("{:.3f}".format) + ranks
    table["fit, s"] = (seconds := results.means("fit_seconds").mean()).map("{:.2f}".format)
    print_table(f"Means over {len(tasks)} sets, with mean ranks", table)

    print_table("What evolution adds", contrast(means, [RANDOM] * 3).drop(columns="against"))
    if args.no_peers:
        return

    against_peers = contrast(means, [means[m][list(peers())].mean().idxmax() for m in METRICS])
    if args.collection in TARGETS:
        against_peers["target"] = [f"{target:+}" for target in TARGETS[args.collection]]
    print_table("Against the best peer", against_peers)
    print(f"\nA fit takes {seconds[OURS] / seconds[GRID]:.2f} times as long as the grid search")


if __name__ == "__main__":
    main()
