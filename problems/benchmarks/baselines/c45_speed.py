"""Time C45Classifier against scikit-learn's entropy tree, which is not pruned.

python -m problems.benchmarks.baselines.c45_speed
"""

import argparse
import time
import timeit

from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from deap_imbalance import C45Classifier, data


def problems(rows: int):
    for name in ("yeast-mit", "ionosphere", "german"):
        X, y = data.load(name)
        yield name, data.TableEncoder().fit_transform(X), y.to_numpy() == y.iloc[0]
    for size in (rows // 10, rows):
        yield (
            "generated",
            *make_classification(size, n_informative=8, weights=[0.9], random_state=0),
        )


def milliseconds(model, X, y, repeats: int) -> float:
    model.fit(X, y)  # Compiles, or loads the compiled code.
    return 1000 * min(
        timeit.repeat(lambda: model.fit(X, y), timer=time.process_time, repeat=repeats, number=1)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000, help="of the largest problem")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    print(
        "| data | rows | columns | C4.5, ms | scikit-learn, ms | ratio |\n|---|--:|--:|--:|--:|--:|"
    )
    for name, X, y in problems(args.rows):
        ours, theirs = (
            milliseconds(model, X, y, args.repeats)
            for model in (C45Classifier(), DecisionTreeClassifier(criterion="entropy"))
        )
        times = f"{ours:.1f} | {theirs:.1f} | {ours / theirs:.2f}"
        print(f"| {name} | {len(X):,} | {X.shape[1]} | {times} |")


if __name__ == "__main__":
    main()
