"""Evolved feature subsets against filters, the L1 path, random search and greedy selection.

    python -m problems.benchmarks.features.compare accuracy FOLDER --repeats 2
    python -m problems.benchmarks.features.compare accuracy unseen  # or design; see tasks/wide.py
    python -m problems.benchmarks.features.compare hypervolume FOLDER
    python -m problems.benchmarks.features.compare speed FOLDER

FOLDER holds NAME.csv.gz, with a 0/1 column `target`. Every subset is judged by the same
class-weighted SVM on ranks, in three stratified folds. Finished folds are kept in --out.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import wilcoxon
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from deap_imbalance import EvolvedFeatureSelector, evolve, study, toolboxes, variants
from deap_imbalance.methods.features._ridge import ranks
from problems._common import fit_seconds, print_table, read_tasks
from problems.benchmarks.tasks import wide

SIZES = (3, 6, 12)
BUDGET = EvolvedFeatureSelector().max_evaluations
RIVALS = ["F-score", "forest", "L1 path", "random search"]


def tasks(source: str) -> dict:
    if source in ("design", "unseen"):
        names = getattr(wide, source.upper()).split()
        return {name: wide.task(name) for name in names}
    return {name: (X.to_numpy(float), y) for name, (X, y) in read_tasks(Path(source)).items()}


def l1_path(Z: np.ndarray, y: np.ndarray) -> dict:
    """Return the largest coefficients where the path first has each size."""
    balanced = np.where(y, 1 / y.mean(), -1 / (1 - y.mean()))
    subsets: dict = {}
    for C in 4 / np.abs(balanced @ Z).max() * 1.25 ** np.arange(1, 40):
        model = LogisticRegression(
            l1_ratio=1, C=C, solver="liblinear", class_weight="balanced", tol=1e-3, random_state=0
        )
        weights = np.abs(model.fit(Z, y).coef_[0])
        largest = {size: np.argsort(-weights)[:size] for size in SIZES}
        subsets = {k: largest[k] for k in SIZES if k <= np.count_nonzero(weights)} | subsets
        if len(subsets) == len(SIZES):
            break
    return largest | subsets


def greedy(toolbox, budget: int) -> list:
    """Add the best column at each step, of as many of the likeliest as the budget allows."""
    order, path = np.argsort(-toolbox.chances())[: np.count_nonzero(toolbox.chances())], [[]]
    for _ in range(max(SIZES)):
        candidates = [each for each in order.tolist() if each not in path[-1]]
        grown = [sorted([*path[-1], each]) for each in candidates[: budget // max(SIZES)]]
        path.append(max(grown, key=toolbox.evaluate))
    return path[1:]


def best(toolbox, subsets: list) -> dict:
    merits = {tuple(each): toolbox.evaluate(each)[0] for each in subsets}
    return {k: max((each for each in merits if len(each) <= k), key=merits.get) for k in SIZES}


def selections(X: np.ndarray, y: np.ndarray, seed: int) -> dict:
    """Return each method's columns by size. No rival has fewer evaluations than the selector."""
    selector = EvolvedFeatureSelector(random_state=seed).fit(X, y)
    toolbox = toolboxes.feature_subsets(X, y, random_state=seed)
    loop = {"mu": 24, "lambda_": 48, "random_state": seed}
    drawn = evolve(variants.random_search(toolbox), **loop, max_evaluations=BUDGET)
    start = map(toolbox.decode, greedy(toolbox, BUDGET // 4))
    seeded = evolve(toolbox, **loop, population=list(start), max_evaluations=BUDGET // 4)
    Z = StandardScaler().fit_transform(ranks(X.T, X.T).T)
    forest = RandomForestClassifier(200, class_weight="balanced", random_state=seed).fit(Z, y)
    with warnings.catch_warnings(action="ignore"):  # Of constant columns.
        f_scores = np.nan_to_num(f_classif(Z, y)[0])
    return {
        "evolved": {size: selector.pick(size).get_support(indices=True) for size in SIZES},
        "evolved, default size": {max(SIZES): selector.get_support(indices=True)},
        "evolved from greedy": best(toolbox, seeded.population),
        "greedy forward": best(toolbox, greedy(toolbox, BUDGET)),
        "random search": best(toolbox, drawn.population),
        "F-score": {size: np.argsort(-f_scores)[:size] for size in SIZES},
        "forest": {size: np.argsort(-forest.feature_importances_)[:size] for size in SIZES},
        "L1 path": l1_path(Z, y),
    }


def cell(path: Path, X: np.ndarray, y: np.ndarray, train, test, seed: int) -> None:
    rows = []
    for method, subsets in selections(X[train], y[train], seed).items():
        for size, subset in subsets.items():
            columns = X[:, list(subset)].T
            R = ranks(columns[:, train], columns).T
            scores = SVC(class_weight="balanced").fit(R[train], y[train]).decision_function(R[test])
            areas = roc_auc_score(y[test], scores), average_precision_score(y[test], scores)
            rows.append((method, size, len(subset), *areas))
    names = ["method", "size", "used", "roc_auc", "average_precision"]
    pd.DataFrame(rows, columns=names).to_csv(path, index=False)


def accuracy(data: dict, args: argparse.Namespace) -> None:
    folds = RepeatedStratifiedKFold(n_splits=3, n_repeats=args.repeats, random_state=0)
    cells = {
        (name, number): (args.out / f"{name}-{number}.csv", X, y, *split, number)
        for name, (X, y) in data.items()
        for number, split in enumerate(folds.split(X, y))
    }
    Parallel(args.jobs)(delayed(cell)(*each) for each in cells.values() if not each[0].exists())
    table = pd.concat(pd.read_csv(each[0]).assign(task=name) for (name, _), each in cells.items())
    by_task = table.groupby(["method", "size", "task"], sort=False).mean()
    means = by_task.groupby(["method", "size"], sort=False).mean()
    texts = means.apply("{0.roc_auc:.3f} / {0.average_precision:.3f}".format, axis=1)
    shown = texts.unstack(sort=False, fill_value="").rename(columns=str)
    print_table("Test ROC AUC / average precision, by the most features", shown)
    print(f"\nThe default size has {means.used['evolved, default size'].item():.1f} on average.")
    for metric in "roc_auc", "average_precision":
        for size in SIZES[1:]:
            scores = by_task[metric].xs(size, level="size").unstack("method")
            for rival in scores[RIVALS].mean().idxmax(), "greedy forward":
                gain = scores["evolved"] - scores[rival]
                print(
                    f"{metric} at {size} over {rival}: {gain.mean():+.3f}, ahead on "
                    f"{(gain > 0).sum()} of {len(gain)} tasks, Wilcoxon p {wilcoxon(gain)[1]:.3f}"
                )


def hypervolume(data: dict, args: argparse.Namespace) -> None:
    results = study.run_variants(
        {
            "evolved": toolboxes.feature_subsets,
            "random search": lambda X, y: variants.random_search(toolboxes.feature_subsets(X, y)),
        },
        data,
        seeds=3,
        max_evaluations=BUDGET // 2,
        mu=24,
        reference=(0, max(SIZES) + 1),
        out=args.out / "variants",
        n_jobs=args.jobs,
    )
    for metric in "hypervolume", "held_out_hypervolume":
        print_table(metric, results.means(metric).map("{:.2f}".format))
    print(*results.verdict(), sep="\n")


def speed(data: dict, args: argparse.Namespace) -> None:
    from sklearn_genetic import GAFeatureSelectionCV

    EvolvedFeatureSelector(max_evaluations=10).fit(*next(iter(data.values())))  # Compiles.
    name = min(data, key=lambda each: len(data[each][1]))  # The peer needs minutes on the larger.
    X, y = StandardScaler().fit_transform(data[name][0]), data[name][1]
    peer = GAFeatureSelectionCV(
        SVC(class_weight="balanced"),
        scoring="roc_auc",
        max_features=12,
        generations=9,
        verbose=False,
        use_cache=False,
    )
    theirs = fit_seconds(peer, X, y)
    count = len(peer.logbook.chapters["parameters"])
    ours = fit_seconds(EvolvedFeatureSelector(max_evaluations=count, random_state=0), X, y)
    print(f"{name} {X.shape}, {count} evaluations: {ours:.2f} s, and the peer {theirs:.1f} s")
    X = np.random.default_rng(0).normal(size=(200, 20_000))
    selector = EvolvedFeatureSelector(random_state=0)
    took = fit_seconds(selector, X, X[:, :3].sum(axis=1) > 1.7)
    print(f"{X.shape}: {took:.1f} s; columns 0, 1 and 2 matter\n{selector.stability_}")


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, hypervolume, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("tasks", help="a folder of tasks, or design, or unseen")
    parser.add_argument("--repeats", type=int, default=1, help="of the three folds")
    parser.add_argument("--out", type=Path, default=Path("results", "features"))
    parser.add_argument("--jobs", type=int, help="worker processes")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        parts[args.part](tasks(args.tasks), args)


if __name__ == "__main__":
    main()
