"""Compare the evolved ensemble with the leading libraries, and with its own random search.

Every method has one configuration for all tasks. The small sets of `suite`, `unseen` and
`development` are scored on five stratified folds, twice, and the other tasks on three folds.
It needs the benchmark dependencies: `uv sync --group benchmarks`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from imblearn.ensemble import BalancedRandomForestClassifier, EasyEnsembleClassifier
from lightgbm import LGBMClassifier
from scipy.stats import wilcoxon
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from deap_imbalance import EvolvedEnsembleClassifier, MOGASampClassifier
from deap_imbalance.baselines._self_paced import SelfPacedEnsembleClassifier
from deap_imbalance.data import TableEncoder
from problems._common import print_table, read_tasks, run
from problems.benchmarks.tasks import applied, small, wide

OURS, RANDOM, GRID = "evolved ensemble", "as many random recipes", "SVM grid search"
METRICS = ["balanced_accuracy", "roc_auc", "average_precision"]
COLLECTIONS = {
    "suite": (small, small.SUITE.split()),
    "unseen": (small, small.UNSEEN.split()),
    "development": (small, small.DEVELOPMENT.split()),
    "applied-design": (applied, applied.DESIGN),
    "applied-unseen": (applied, applied.UNSEEN),
    "wide-design": (wide, wide.DESIGN.split()),
    "wide-unseen": (wide, wide.UNSEEN.split()),
}
# CatBoost is left out on wider tables, since its time grows with the columns.
CATBOOST_COLUMNS = 150


class CutAtRareShare(FixedThresholdClassifier):
    """Gives an unweighted peer the threshold that is best for balanced accuracy."""

    def fit(self, X, y):
        self.threshold = float(np.mean(y))
        return super().fit(X, y)


def table_peers(columns: int) -> dict:
    logistic = LogisticRegression(max_iter=1000)
    unweighted = {
        "CatBoost": CatBoostClassifier(thread_count=1, verbose=0, allow_writing_files=False),
        "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1),
        "logistic regression": GridSearchCV(
            logistic, {"C": np.logspace(-3, 1, 5)}, cv=3, scoring="neg_log_loss"
        ),
    }
    if columns > CATBOOST_COLUMNS:
        del unweighted["CatBoost"]
    libraries = {name: CutAtRareShare(peer) for name, peer in unweighted.items()} | {
        "balanced random forest": BalancedRandomForestClassifier(300),
        "self-paced ensemble": SelfPacedEnsembleClassifier(n_estimators=100),
    }
    return {name: make_pipeline(TableEncoder(), peer) for name, peer in libraries.items()}


def small_set_peers() -> dict:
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
    return {
        RANDOM: EvolvedEnsembleClassifier(variant="random_search"),
        OURS: EvolvedEnsembleClassifier(),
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
    parser.add_argument(
        "collection",
        help=f"{', '.join(COLLECTIONS)}, or a folder of NAME.csv.gz with a 0/1 `target`",
    )
    parser.add_argument("--out", type=Path, help="study folder")
    parser.add_argument("--jobs", type=int, help="worker processes")
    parser.add_argument("--seed", type=int, default=0, help="of the methods; the folds are fixed")
    parser.add_argument("--no-peers", action="store_true", help="only ours, evolved and random")
    args = parser.parse_args()
    args.out = args.out or Path("results", f"ensemble-{Path(args.collection).name}")

    source, names = COLLECTIONS.get(args.collection, (None, []))
    tasks = {name: source.task(name) for name in names} or read_tasks(Path(args.collection))
    if source is small:
        peers = small_set_peers()
        splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    else:
        peers = table_peers(max(X.shape[1] for X, _ in tasks.values()))
        splits = StratifiedKFold(3, shuffle=True, random_state=0)
    methods = ours() if args.no_peers else peers | ours()
    with threadpool_limits(1):
        results = run(methods, tasks, args, splits=splits)

    means = {metric: results.means(metric) for metric in METRICS}
    table = pd.DataFrame(index=list(methods))
    for metric, scores in means.items():
        ranks = scores.drop(columns=RANDOM).rank(axis="columns", ascending=False).mean()
        ranks = ranks.map(" ({:.1f})".format).reindex(table.index, fill_value="")
        table[metric] = scores.mean().map("{:.3f}".format) + ranks
    table["fit, s"] = (seconds := results.means("fit_seconds")).mean().map("{:.2f}".format)
    print_table(f"Means over {len(tasks)} sets, with mean ranks", table)

    print_table("What evolution adds", contrast(means, [RANDOM] * 3).drop(columns="against"))
    if args.no_peers:
        return

    best = [means[metric][list(peers)].mean().idxmax() for metric in METRICS]
    print_table("Against the best peer", contrast(means, best))
    if "CatBoost" in peers:
        pair = means["average_precision"][[OURS, "CatBoost"]]
        pair["time over CatBoost's"] = seconds[OURS] / seconds["CatBoost"]
        print_table("Average precision by task", pair.map("{:.3f}".format))


if __name__ == "__main__":
    main()
