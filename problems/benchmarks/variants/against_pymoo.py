"""The variants beside pymoo's, on ZDT1 to 3 and DTLZ2: hypervolume, or with --speed, time.

Both sides have simulated binary crossover and polynomial mutation with an index of 20, each from
its own library, and a hypervolume's reference point is 1.1 in every objective. Finished runs are
stored and not repeated.
"""

import argparse
import json
import math
import random
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import moocore
import pandas as pd
from deap import base, benchmarks, creator, tools
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.moo.spea2 import SPEA2, SPEA2Survival
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from deap_imbalance import evolve, variants
from problems._common import print_table

# Genes, objectives, the population (a whole lattice of directions), and generations in all.
PROBLEMS = {
    "zdt1": (30, 2, 100, 100),
    "zdt2": (30, 2, 100, 100),
    "zdt3": (30, 2, 100, 100),
    "dtlz2": (12, 3, 91, 50),
}
PEERS = {"nsga2": NSGA2, "nsga3": NSGA3, "spea2": SPEA2, "sms_emoa": SMSEMOA, "moead": MOEAD}
for count in 2, 3:
    creator.create(f"Fitness{count}", base.Fitness, weights=(-1.0,) * count)
    creator.create(f"Point{count}", list, fitness=getattr(creator, f"Fitness{count}"))


def ours(name: str, problem: str, mu: int, generations: int, seed: int):
    genes, objectives, *_ = PROBLEMS[problem]
    toolbox, bounds = base.Toolbox(), {"low": 0.0, "up": 1.0, "eta": 20.0}
    point = getattr(creator, f"Point{objectives}")
    toolbox.register("individual", tools.initRepeat, point, random.random, genes)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    options = {"obj": objectives} if problem == "dtlz2" else {}
    toolbox.register("evaluate", getattr(benchmarks, problem), **options)
    toolbox.register("mate", tools.cxSimulatedBinaryBounded, **bounds)
    toolbox.register("mutate", tools.mutPolynomialBounded, **bounds, indpb=1 / genes)
    variant = variants.VARIANTS[name](variants.nsga2(toolbox))
    run = evolve(variant, mu, max_evaluations=mu * generations, mutpb=1.0, random_state=seed)
    return run.history[-1].values


def pymoo(name: str, problem: str, mu: int, generations: int, seed: int):
    genes, objectives, *_ = PROBLEMS[problem]
    options = {"crossover": SBX(prob=1.0, eta=20), "mutation": PM(prob=1.0, eta=20)}
    if name in ("nsga3", "moead"):
        divisions = next(p for p in range(mu) if math.comb(p + objectives - 1, p) == mu)
        options["ref_dirs"] = tools.uniform_reference_points(objectives, divisions)
    else:
        options["pop_size"] = mu
    if name == "spea2":  # The default one is shared, and remembers the last problem's scale.
        options["survival"] = SPEA2Survival(normalize=True)
    task, budget = get_problem(problem, n_var=genes), ("n_eval", mu * generations)
    return minimize(task, PEERS[name](**options), budget, seed=seed).pop.get("F")


SIDES = {"ours": ours, "pymoo": pymoo}


def hypervolume(side: str, name: str, problem: str, seed: int, out: Path) -> float:
    path = out / f"{side}-{name}-{problem}-{seed}.json"
    if not path.exists():
        values = SIDES[side](name, problem, *PROBLEMS[problem][2:], seed)
        path.write_text(json.dumps(moocore.hypervolume(values, ref=[1.1] * values.shape[1])))
    return json.loads(path.read_text())


def compare_quality(args: argparse.Namespace) -> None:
    args.out.mkdir(parents=True, exist_ok=True)
    runs = [
        (side, name, problem, seed)
        for seed, side, name, problem in product(range(args.seeds), SIDES, args.variants, PROBLEMS)
        if side == "ours" or name in PEERS
    ]
    with ProcessPoolExecutor(args.jobs) as pool:
        volumes = list(pool.map(hypervolume, *zip(*runs, strict=True), [args.out] * len(runs)))
    medians = pd.Series(volumes, pd.MultiIndex.from_tuples(runs)).groupby(level=[0, 1, 2]).median()
    cells = pd.DataFrame("", args.variants, list(PROBLEMS))
    for name, problem in product(args.variants, PROBLEMS):
        peer = medians.get(("pymoo", name, problem))
        beside = "" if peer is None else f" / {peer:.3f}"
        cells.loc[name, problem] = f"{medians['ours', name, problem]:.3f}{beside}"
    print_table(f"Median hypervolume of {args.seeds} seeds, ours / pymoo's", cells)


def compare_speed(args: argparse.Namespace) -> None:
    cells = pd.DataFrame("", [name for name in args.variants if name in PEERS], ["100", "1000"])
    for name, (mu, generations) in product(cells.index, [(100, 100), (1000, 10)]):
        seconds = dict.fromkeys(SIDES, math.inf)
        for seed, side in product(range(args.repeats), SIDES):
            SIDES[side](name, "zdt1", 20, 2, seed)  # Imports and caches.
            started = time.process_time()
            SIDES[side](name, "zdt1", mu, generations, seed)
            seconds[side] = min(seconds[side], time.process_time() - started)
        ratio = seconds["pymoo"] / seconds["ours"]
        cells.loc[name, str(mu)] = f"{seconds['ours']:.2f} s, {ratio:.1f} times as fast"
    print_table("10,000 evaluations of ZDT1 by population size, beside pymoo", cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--variants", nargs="+", default=list(variants.VARIANTS))
    parser.add_argument("--seeds", type=int, default=11)
    parser.add_argument("--repeats", type=int, default=2, help="of a timing; the best counts")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("results", "variants"))
    arguments = parser.parse_args()
    (compare_speed if arguments.speed else compare_quality)(arguments)
