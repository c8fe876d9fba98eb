"""DDAE against the baselines on three NASA software defect sets, ten 70/30 splits.

    python -m problems.reproductions.ddae DATA

REFERENCE is not from the paper (Yin and others, AAAI 2020), whose tables were not at hand. It
comes from a separate, plain implementation of the method on other splits of the same files.
"""

import pandas as pd
from sklearn.model_selection import StratifiedShuffleSplit

from deap_imbalance.study import baseline
from problems._common import arguments, find, print_table, run
from problems.reproductions.keel import LEARNERS, SAMPLERS

SETS = ["CM1", "MW1", "PC1"]
# Recall / G-mean.
REFERENCE = {
    "ddae": ["0.82 / 0.69", "0.77 / 0.63", "0.85 / 0.74"],
    "ddae, no metric learning": ["0.88 / 0.69", "0.71 / 0.65", "0.81 / 0.69"],
    "ddae, no adaptive weights": ["0.81 / 0.72", "0.67 / 0.66", "0.80 / 0.76"],
    "one plain 3-NN": ["0.18 / 0.40", "0.18 / 0.38", "0.28 / 0.52"],
}
OTHERS = ["random-under+svm", "balanced-random-forest", "easy-ensemble", "rusboost"]
# The paper gives two rivals their best k. Choosing it by test scores would flatter them, so each
# k is a method. Its fourth rival, RP, could not be identified.
NEIGHBORS = [1, 3, 5, 9]
METRICS = ["recall", "g_mean", "f_beta", "balanced_accuracy", "roc_auc"]


def main() -> None:
    args = arguments(__doc__, "ddae-nasa", data="CM1.arff, MW1.arff and PC1.arff", repeats=10)
    data = {name: find(args.data, f"{name}.arff") for name in SETS}
    methods = {
        "ddae": baseline("ddae", keep_copies=True),
        "ddae, no metric learning": baseline("ddae", keep_copies=True, metric_learning=False),
        "ddae, no adaptive weights": baseline("ddae", keep_copies=True, adaptive_weights=False),
        "one plain 3-NN": baseline("knn", n_neighbors=3),
        "mogasamp": baseline("mogasamp", keep_copies=True),
        "self-paced-ensemble": baseline("self-paced-ensemble"),
        "cadamec": baseline("cadamec", keep_copies=True),
        **{
            f"{name}, k = {k}": baseline(name, n_neighbors=k)
            for name in ("iml", "mwmote+knn")
            for k in NEIGHBORS
        },
        **{name: baseline(name) for name in OTHERS},
        **{
            f"{sampler}+{learner}": baseline(f"{sampler}+{learner}", **first, **second)
            for sampler, first in SAMPLERS.items()
            for learner, second in LEARNERS.items()
        },
    }
    splits = StratifiedShuffleSplit(args.repeats, test_size=0.3)
    results = run(methods, data, args, splits=splits, metrics=METRICS, beta=2)

    recall, g_mean = (results.means(metric).T.map("{:.2f}".format) for metric in METRICS[:2])
    reference = pd.DataFrame(REFERENCE, index=SETS).T
    cells = (recall + " / " + g_mean).loc[reference.index] + " (" + reference + ")"
    print_table("recall / g_mean: ours (reference)", cells)
    overall = pd.DataFrame({metric: results.means(metric).mean() for metric in METRICS})
    overall = overall.sort_values("g_mean", ascending=False)
    print_table("Mean of the three sets; beta is 2", overall.map("{:.3f}".format))


if __name__ == "__main__":
    main()
