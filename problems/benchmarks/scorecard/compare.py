"""Compare evolved scorecards with small trees, and with other searches that share their evaluator.

Each task is a file NAME.csv.gz with a 0/1 column `target`, scored on three stratified folds.
It needs the benchmark dependencies: `uv sync --group benchmarks`.
"""

import argparse
import json
import random
from itertools import count, product
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.ensemble import BalancedRandomForestClassifier
from joblib import Parallel, delayed
from scipy.stats import wilcoxon
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import deap_imbalance as di
from problems._common import fit_seconds, print_table, read_tasks

SIZES, METRICS = (5, 10, 20), {"ROC AUC": roc_auc_score, "AP": average_precision_score}
DEFAULT = di.ScorecardClassifier()
SEARCH = DEFAULT.max_evaluations // 2  # The other half only cross-validates, and makes no card.
LOOP = {"mu": 40, "lambda_": 60, "cxpb": DEFAULT.crossover_rate, "mutpb": DEFAULT.mutation_rate}


def size(card) -> int:
    return sum(map(len, card))


def evolved(toolbox, evaluations=SEARCH, **options) -> list:
    options = LOOP | {"archive": True, "random_state": 0} | options
    return di.evolve(toolbox, max_evaluations=evaluations, **options).archive


def greedy(toolbox, out: Path) -> tuple[list, int]:
    """Add the best condition, as a rule or to a rule; with a wider beam if that is too cheap."""
    if out.exists():
        return tuple(json.loads(out.read_text()))
    rows = toolbox.evaluate.func.rows
    numbers = {condition: number for number, condition in enumerate(rows.conditions.all)}
    merits = {}
    for width in count(1):
        beam, path = [()], []
        for step in range(1, max(SIZES) + 1):
            grown = set()
            for card in beam:
                lone = (new for new in range(0, len(numbers), 2) if (new + 1,) not in card)
                grown |= {(*card, (new,)) for new in lone}
                for rule, new in product(card, range(len(numbers))):
                    if len(rule) < 3 and new not in rule:
                        grown.add((*(r for r in card if r != rule), tuple(sorted((*rule, new)))))
            grown = {card for each in grown if size(card := tuple(sorted(set(each)))) == step}
            merits |= {card: rows.merit(card) for card in grown - merits.keys()}
            # Each lone condition is turned to its risky side, which is the one worth narrowing.
            best = [rows.card(card) for card in sorted(sorted(grown), key=merits.get)[-width:]]
            beam = [tuple(tuple(map(numbers.get, rule)) for rule in card.rules) for card in best]
            path.append(beam[-1])
        if len(merits) >= DEFAULT.max_evaluations:
            out.write_text(json.dumps([path, len(merits)]))
            return path, len(merits)


def memetic(toolbox) -> list:
    """Each generation also tries every other value for the conditions of one rule."""
    families = toolbox.evaluate.func.rows.conditions.families

    def screen(breed, evaluated):
        card = random.choice(children := breed())
        rule = random.choice(card)
        for old in rule:
            for new in np.flatnonzero(families == families[old])[old % 2 :: 2].tolist():
                tuned = tuple(sorted({*rule} - {old} | {new}))
                children.append(toolbox.decode(sorted({*card} - {rule} | {tuned})))
        return children

    toolbox.register("screen", screen)
    return evolved(toolbox)


def fresh_folds(toolbox) -> list:
    """Evolve on another three quarters of the rows every 1,000 evaluations, and last on all."""
    population = []
    for seed, fold in enumerate([*(toolbox.folds(4) * SEARCH)[: SEARCH // 1000 - 1], toolbox]):
        found = evolved(fold, 1000, population=population, random_state=seed)
        population = fold.select(found, LOOP["mu"])
    return population


def fit(method: str, X, y, path: Path) -> tuple[list, int]:
    """Return a model of each size, and the evaluations spent."""
    if method == "evolved":
        model = di.ScorecardClassifier(random_state=0).fit(X, y)
        return [*map(model.pick, SIZES), model], model.evaluations_
    if method.startswith(("CART", "FIGS")):
        from imodels import FIGSClassifier

        weights = "balanced" if method.endswith("balanced") else None
        trees = [
            FIGSClassifier(max_rules=n, random_state=0)
            if method == "FIGS"
            else DecisionTreeClassifier(
                max_leaf_nodes=n + 1, min_samples_leaf=10, class_weight=weights, random_state=0
            )
            for n in SIZES
        ]
        return [make_pipeline(di.data.TableEncoder(), tree).fit(X, y) for tree in trees], 0
    toolbox, spent = di.toolboxes.scorecards(X, y), SEARCH
    match method:
        case "random search":
            found = evolved(di.variants.random_search(toolbox), spent := 2 * SEARCH)
        case "greedy forward":
            found, spent = greedy(toolbox, path)
        case "evolved from the greedy path":
            found, spent = greedy(toolbox, path)
            found, spent = evolved(toolbox, population=found), spent + SEARCH
        case "no crossover":
            found = evolved(toolbox, cxpb=0.0, mutpb=1.0)
        case "memetic steps":
            found = memetic(toolbox)
        case "fresh folds":
            found = fresh_folds(toolbox)
    found = [toolbox.decode(each) if not hasattr(each, "fitness") else each for each in found]
    merit = lambda card: card.fitness.values if card.fitness.valid else toolbox.evaluate(card)  # noqa: E731
    best = [max((each for each in found if size(each) <= n), key=merit) for n in SIZES]
    return [toolbox.combine([card]) for card in best], spent


def cell(method: str, task: str, fold: int, X, y, out: Path) -> dict:
    if (stored := out / f"{method}, {task}, {fold}.json").exists():
        return json.loads(stored.read_text())
    train, test = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))[fold]
    models, spent = fit(method, X.iloc[train], y[train], out / f"path, {task}, {fold}.json")
    scores = {"method": method, "task": task, "evaluations": spent}
    for n, model in zip([*SIZES, "default"], models, strict=False):
        risks = model.predict_proba(X.iloc[test])[:, 1]
        scores |= {f"{name}, {n}": metric(y[test], risks) for name, metric in METRICS.items()}
    scores["default size"] = getattr(models[-1], "size_", np.nan)
    stored.write_text(json.dumps(scores))
    return scores


def accuracy(tasks: dict, args: argparse.Namespace) -> None:
    jobs = product(args.methods, tasks, range(3))
    cells = Parallel(args.jobs)(delayed(cell)(*job, *tasks[job[1]], args.out) for job in jobs)
    means = pd.DataFrame(cells).groupby(["method", "task"]).mean()
    overall = means.groupby("method").mean().loc[args.methods]
    print_table(f"Means over {len(tasks)} tasks", overall.map("{:.3f}".format))
    if "evolved" in args.methods:
        columns, rivals = [f"{name}, {n}" for n in SIZES for name in METRICS], args.methods[1:]
        leads = {rival: (means.loc["evolved"] - means.loc[rival])[columns] for rival in rivals}
        told = lambda d: f"{d.mean():+.3f} ({(d > 0).sum()}, {wilcoxon(d).pvalue:.1g})"  # noqa: E731
        table = pd.DataFrame({rival: lead.apply(told) for rival, lead in leads.items()}).T
        print_table("The lead of evolution (tasks won, Wilcoxon's p)", table)


def random_cards(X, y):
    return di.variants.random_search(di.toolboxes.scorecards(X, y))


def hypervolume(tasks: dict, args: argparse.Namespace) -> None:
    results = di.study.run_variants(
        {"evolved": di.toolboxes.scorecards, "random search": random_cards},
        tasks,
        seeds=3,
        max_evaluations=4000,
        out=args.out / "variants",
        n_jobs=args.jobs,
    )
    for name in "hypervolume", "held_out_hypervolume":
        means = results.means(name)
        lead = means["evolved"] - means["random search"]
        print(name, means.mean().round(3).to_dict(), (lead > 0).sum(), wilcoxon(lead).pvalue)


def speed(tasks: dict, args: argparse.Namespace) -> None:
    forest = make_pipeline(di.data.TableEncoder(), BalancedRandomForestClassifier(300))
    di.ScorecardClassifier(max_evaluations=100).fit(*di.data.load("spect"))  # Compiles.
    for task, (X, y) in tasks.items():
        if len(y) >= 5000:
            ours, theirs = (fit_seconds(model, X[:5000], y[:5000]) for model in (DEFAULT, forest))
            print(f"{task}: {ours:.2f} s, {ours / theirs:.2f} times the forest's")


METHODS = [
    *("evolved", "greedy forward", "random search", "CART", "CART, balanced", "FIGS"),
    *("evolved from the greedy path", "no crossover", "memetic steps", "fresh folds"),
]


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, hypervolume, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path, help="a folder of tasks")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--out", type=Path, default=Path("results", "scorecard"))
    parser.add_argument("--jobs", type=int, help="worker processes")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        parts[args.part](read_tasks(args.data), args)


if __name__ == "__main__":
    main()
