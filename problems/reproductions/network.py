"""Sampling ratio against class weights in a neural network, on a generated 100:1 problem.

    python -m problems.reproductions.network

The data are generated, so there is no published figure. The first row, which never predicts the
rare class, is what the others are read against.
"""

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedShuffleSplit

from deap_imbalance.study import baseline
from problems._common import arguments, print_table, run

METRICS = ["balanced_accuracy", "accuracy", "recall", "precision", "roc_auc", "average_precision"]
# One batch size for all, so that the methods differ in the remedy alone.
NETWORK = {"hidden_layer_sizes": (16,), "batch_size": 400, "learning_rate_init": 0.01, "alpha": 0.1}


def main() -> None:
    args = arguments(__doc__, "network", repeats=10)
    problem = make_classification(
        20_200, n_features=10, n_informative=5, weights=[100 / 101], flip_y=0, random_state=0
    )
    methods = {
        "always the common class": DummyClassifier(),
        "no remedy": baseline("network", **NETWORK),
    }
    for common in 10, 3, 1:
        # Ratio and weight are matched: each leaves the common class that many times the loss.
        weights = {1: 100 / common}
        methods[f"class weights, 1:{common}"] = baseline("network", class_weight=weights, **NETWORK)
        for sampler in "random-over", "smote", "random-under":
            name = f"{sampler}, 1:{common}"
            methods[name] = baseline(f"{sampler}+network", ratio=1 / common, **NETWORK)
    methods["smote to 1:10, weights to 1:1"] = baseline(
        "smote+weighted-network", ratio=0.1, **NETWORK
    )
    splits = StratifiedShuffleSplit(args.repeats, test_size=0.5)
    results = run(methods, {"generated": problem}, args, splits=splits, metrics=METRICS)

    means = pd.DataFrame({metric: results.means(metric).iloc[0] for metric in METRICS})
    print_table("Mean over the splits", means.map("{:.3f}".format))


if __name__ == "__main__":
    main()
