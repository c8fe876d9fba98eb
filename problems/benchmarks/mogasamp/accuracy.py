"""Check MOGASamp's test balanced accuracy on the paper's six problems, over 20 half splits.

It exits with an error unless each problem is within 0.025 of the reference, the mean is within
0.01 of the textbook version's on the same splits, and validation AUC rises under selection.
"""

import argparse
import sys

import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split

from deap_imbalance import MOGASampClassifier, data
from problems._common import print_table
from problems.benchmarks.mogasamp._textbook import TextbookMOGASamp

# The paper's figure, and that of an earlier implementation with stock DEAP on these splits.
KNOWN = pd.DataFrame(
    {
        "paper": [0.960, 0.764, 0.910, 0.680, 0.966, 0.960],
        "reference": [0.944, 0.780, 0.916, 0.755, 0.926, 0.715],
    },
    index=["yeast-me1", "yeast-mit", "yeast-me3", "spect", "ionosphere", "german"],
)


def one_split(name: str, seed: int) -> dict:
    X, y = data.load(name)
    train, test, labels, truth = train_test_split(
        X, y, test_size=0.5, stratify=y, random_state=seed
    )
    models = {
        "textbook": TextbookMOGASamp(seed),
        "ours": MOGASampClassifier(random_state=seed),
        "our generation 0": MOGASampClassifier(generations=0, random_state=seed),
    }
    row = {
        label: balanced_accuracy_score(truth, model.fit(train, labels).predict(test))
        for label, model in models.items()
    }
    validation = [generation.values[:, 0].mean() for generation in models["ours"].history_]
    return row | {"rise in validation AUC": validation[-1] - validation[0]}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    means = {
        n: pd.DataFrame([one_split(n, seed) for seed in range(20)]).mean() for n in KNOWN.index
    }
    table = KNOWN.join(pd.DataFrame(means).T)
    furthest = (table["ours"] - table["reference"]).abs().max()
    table.loc["mean"] = mean = table.mean()
    print_table("Test balanced accuracy", table.map("{:.3f}".format))
    apart, rise = abs(mean["ours"] - mean["textbook"]), mean["rise in validation AUC"]
    print(f"\nFurthest from the reference: {furthest:.4f}. From the textbook's mean: {apart:.4f}.")
    if furthest > 0.025 or apart > 0.01 or rise < 0.03:
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
