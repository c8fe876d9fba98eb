"""MOGASamp's table: seven methods on six bundled problems, 30 half splits.

    python -m problems.reproductions.mogasamp

mogasamp_published.csv holds the figures of Fernandes, de Carvalho and Coelho, "An evolutionary
sampling approach for classification with imbalanced data", IJCNN 2015.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedShuffleSplit

from deap_imbalance.study import baseline
from problems._common import arguments, print_table, run

METRICS = {"balanced_accuracy": "auc", "recall": "tpr", "specificity": "tnr"}


class PaperSMOTE(BaseEstimator):
    """From m rare rows: those, 2m synthetic ones, and 4m common rows drawn with replacement."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit_resample(self, X, y):
        labels, sizes = np.unique(y, return_counts=True)
        rare, m = labels[sizes.argmin()], sizes.min()
        smote = SMOTE(sampling_strategy={rare: 3 * m}, random_state=self.random_state)
        X, y = smote.fit_resample(X, y)
        drawn = np.random.default_rng(self.random_state).choice(np.flatnonzero(y != rare), 4 * m)
        rows = np.concatenate([np.flatnonzero(y == rare), drawn])
        return X[rows], y[rows]


def main() -> None:
    args = arguments(__doc__, "mogasamp-table", repeats=30)
    published = pd.read_csv(Path(__file__).parent / "mogasamp_published.csv")
    names = list(published["data"].unique())
    published = published.set_index(["data", "method"])
    methods = {
        "MOGASamp": baseline("mogasamp", keep_copies=True),
        "SMOTE": baseline("smote+svm").set_params(sampler=PaperSMOTE()),
        "random over-sampling": baseline("random-over+svm"),
        "random under-sampling": baseline("random-under+svm"),
        "OSS": baseline("oss+svm"),
        "Bagging": baseline("bagging", n_estimators=100),
        "AdaBoost": baseline("adaboost", n_estimators=100),
    }
    splits = StratifiedShuffleSplit(args.repeats, test_size=0.5)
    results = run(methods, {name: name for name in names}, args, splits=splits, metrics=[*METRICS])

    for metric, theirs in METRICS.items():
        cells = results.means(metric).map("{:.3f}".format)
        cells += published[theirs].unstack().map(" ({:.3f})".format)
        print_table(f"{metric}: ours (published)", cells.loc[names, [*methods]].T)
    spread = results.table.groupby(["data", "method"])["balanced_accuracy"].std()
    print(f"\nMedian deviation between runs: {spread.median():.3f}", end=" ")
    print(f"({published['auc_sd'].median():.3f}).")
    print(results.compare())


if __name__ == "__main__":
    main()
