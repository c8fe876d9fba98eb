"""Measure what a target gives on test rows, and how often an interval holds the true score.

Each task is a file NAME.csv.gz with a 0/1 column `target`, scored on stratified folds.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from sklearn.model_selection import StratifiedKFold

from deap_imbalance import data, estimators, metrics
from problems._common import print_table

TARGETS = {"recall": 0.9, "precision": 0.5, "alert_rate": 0.02}


def reached(path: Path, method: str, fold: int) -> dict:
    X, y = data.read(path, target="target")
    train, test = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))[fold]
    model = estimators.METHODS[method].build(random_state=0).fit(X.iloc[train], y.iloc[train])
    figures = {"method": method, "task": path.name}
    for name, target in TARGETS.items():
        with warnings.catch_warnings(record=True, action="always") as said:
            moved = model.with_threshold({name: target})
        predicted = moved.predict(X.iloc[test])
        scores = metrics.report(y.iloc[test], predicted, positive=1)
        is_refused = any("cannot be reached" in str(each.message) for each in said)
        figures[name] = np.nan if is_refused else scores.get(name, predicted.mean())
    return figures


def coverage(positives: int, negatives: int, shift: float, repeats: int) -> pd.Series:
    """Draw normal scores, with the positive rows' shifted, and cut them halfway."""
    rng = np.random.default_rng(0)

    def draw(scale: int) -> tuple:
        y = np.repeat([1, 0], [scale * positives, scale * negatives])
        return y, 1 * ((scores := rng.normal(shift * y)) > shift / 2), scores

    truth = metrics.report(*draw(2000))
    found = [metrics.intervals(*draw(1)) for _ in range(repeats)]
    held = [{k: low <= truth[k] <= high for k, (low, high) in each.items()} for each in found]
    return pd.DataFrame(held).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder of tasks")
    parser.add_argument("--methods", nargs="*", default=["ensemble", "scorecard"])
    parser.add_argument("--folds", type=int, default=3, help="how many of the three to run")
    parser.add_argument("--repeats", type=int, default=200, help="samples for each interval")
    parser.add_argument("--out", type=Path, default=Path("results", "operating-points"))
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    stored, paths = Memory(args.out, verbose=0).cache(reached), sorted(args.data.glob("*.csv.gz"))
    for method in args.methods:
        cells = (delayed(stored)(path, method, f) for f in range(args.folds) for path in paths)
        by_task = pd.DataFrame(Parallel(args.jobs)(cells)).groupby("task")[[*TARGETS]].mean()
        table = by_task.agg(["mean", "min", "max", "count"]).T
        print_table(f"{method}: test rows, for {TARGETS}", table.map("{:.3g}".format))
    if args.repeats:
        shares = {f"shift {each}": coverage(20, 280, each, args.repeats) for each in (0, 1.5, 3)}
        print_table("Coverage with 20 rare rows in 300", pd.DataFrame(shares).map("{:.2f}".format))


if __name__ == "__main__":
    main()
