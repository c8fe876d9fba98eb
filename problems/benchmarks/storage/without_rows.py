"""What the ensemble loses when its members may hold no training row."""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from deap_imbalance import EvolvedEnsembleClassifier
from problems._common import print_table, read_tasks, run

METHODS = {
    "default": EvolvedEnsembleClassifier(),
    "`keep_rows=False`": EvolvedEnsembleClassifier(keep_rows=False),
}
METRICS = ["balanced_accuracy", "roc_auc", "average_precision", "fit_seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, help="a folder of NAME.csv.gz with a 0/1 `target`")
    parser.add_argument("--out", type=Path, default=Path("results", "without-rows"))
    parser.add_argument("--jobs", type=int, help="worker processes")
    parser.add_argument("--seed", type=int, default=0, help="of the methods; the folds are fixed")
    args = parser.parse_args()

    splits = StratifiedKFold(3, shuffle=True, random_state=0)
    with threadpool_limits(1):
        results = run(METHODS, read_tasks(args.tasks), args, splits=splits)
    means = pd.DataFrame({metric: results.means(metric).mean() for metric in METRICS})
    print_table("Means over the tasks", means.map("{:.3f}".format))


if __name__ == "__main__":
    main()
