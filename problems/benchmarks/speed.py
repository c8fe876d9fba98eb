"""Time today's code against the first release, or against the libraries' imports, on one thread.

Each measurement is a new process, the two sides take turns, and the best time counts. Results are
stored as they come, so that a stopped run goes on. It needs a git clone and Linux.
"""

import argparse
import io
import json
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.metrics import balanced_accuracy_score

from deap_imbalance import EvolvedEnsembleClassifier, MOGASampClassifier, data
from problems._common import print_table
from problems.benchmarks.mogasamp.scale import heartbeats

RELEASE = "fce62c8"
ROOT = Path(__file__).resolve().parents[2]


def best(function, *args, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function(*args)
        times.append(time.perf_counter() - started)
    return min(times)


def classes(count: int) -> tuple[np.ndarray, np.ndarray]:
    shape = {"n_informative": 10, "n_classes": count, "n_clusters_per_class": 1}
    return make_classification(100 * count, 20, **shape, flip_y=0, random_state=0)


def bundled() -> dict:
    model = MOGASampClassifier(random_state=0)
    times = [best(model.fit, X[::2], y[::2], repeats=6) for X, y in map(data.load, data.NAMES)]
    return {"s": np.exp(np.log(times).mean())}


def million(**options) -> dict:
    MOGASampClassifier(cache_size=0, generations=1).fit(*heartbeats(200, 20, 0))
    model = MOGASampClassifier(random_state=0, **options)
    seconds = best(model.fit, *heartbeats(10**6, 772, 0))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    X, y = heartbeats(20_000, 772, 1)
    return {"s": seconds, "MB": peak, "accuracy": balanced_accuracy_score(y, model.predict(X))}


def million_drawn() -> dict:
    return million(scored_rows=50_000)


def mogasamp_classes() -> dict:
    MOGASampClassifier(generations=1).fit(*classes(3))
    return {"s": best(MOGASampClassifier(random_state=0).fit, *classes(20))}


def ensemble_classes() -> dict:
    model = EvolvedEnsembleClassifier(random_state=0)
    two, twenty = best(model.fit, *classes(2), repeats=4), best(model.fit, *classes(20))
    return {"s": twenty, "times two classes": twenty / two}


def ensemble_predict() -> dict:
    X, y = heartbeats(80_000, 772, 0)
    fit = best((model := EvolvedEnsembleClassifier(random_state=0)).fit, X, y)
    model.predict(X[:10])
    return {"s": best(model.predict, X), "s to fit": fit}


# Each with its rounds and target.
MEASURES = {
    "bundled": (bundled, 2, "1.7 times as fast"),
    "mogasamp-classes": (mogasamp_classes, 1, "3 times as fast"),
    "ensemble-classes": (ensemble_classes, 1, "at most 12 times two classes"),
    "ensemble-predict": (ensemble_predict, 1, "4 times as fast"),
    "million": (million, 1, "4 times as fast, no more memory"),
    "million-drawn": (million_drawn, 1, "the same, with scored_rows=50,000"),
}


def python(*arguments: object, package: Path = ROOT) -> str:
    """Run Python with the package of one tree, and the scripts of this one."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    environment = os.environ | threads | {"PYTHONPATH": f"{package}{os.pathsep}{ROOT}"}
    command = [sys.executable, "-P", *map(str, arguments)]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True).stdout


def start_up() -> dict:
    command = "-m", "deap_imbalance"
    with tempfile.TemporaryDirectory() as out:
        lines = {
            "import": ["-c", "import sklearn.svm, pandas"],
            "evolve": [*command, "evolve", "yeast-mit", "--no-plots", "--quiet", "--overwrite"],
            "help": [*command, "--help"],
            "error": [*command, "evolve", "--seed", "x"],
        }
        lines["evolve"] += ["--out", out]
        rounds = [{name: best(python, *line) for name, line in lines.items()} for _ in range(4)]
    X, y = data.load("yeast-mit")
    rows = data.split(y, 0.3, random_state=0)[0]
    fit = best(MOGASampClassifier(random_state=0).fit, X.iloc[rows], y.iloc[rows], repeats=3)
    return pd.DataFrame(rounds).min().to_dict() | {"fit": fit}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measures", nargs="*", help=f"of start-up, {', '.join(MEASURES)}")
    parser.add_argument("--out", type=Path, default=Path("results", "speed"))
    parser.add_argument("--here", action="store_true", help="measure in this process, as JSON")
    args = parser.parse_args()
    if args.here:
        return print(json.dumps(MEASURES[args.measures[0]][0]()))

    if not (release := args.out.resolve() / RELEASE).exists():
        archive = ["git", "-C", ROOT, "archive", RELEASE, "deap_imbalance"]
        with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(archive))) as files:
            files.extractall(release, filter="data")
    rows = {}
    for name in args.measures or [*MEASURES, "start-up"]:
        if name == "start-up":
            t = start_up()
            print(
                f"\nImports {t['import']:.2f} s, fit {t['fit']:.2f} s, evolve {t['evolve']:.2f} s"
            )
            print(
                f"evolve less the fit: {(t['evolve'] - t['fit']) / t['import']:.2f} (at most 1.5)"
            )
            print(f"help or error: {max(t['help'], t['error']) / t['import']:.2f} (under 0.25)")
            continue
        found: dict[str, list] = {"release": [], "today": []}
        for turn in range(MEASURES[name][1]):
            for side, package in ("release", release), ("today", ROOT):
                job = name.removesuffix("-drawn") if side == "release" else name
                if not (cell := args.out / f"{job}-{side}-{turn}.json").exists():
                    result = python("-m", __spec__.name, job, "--here", package=package)
                    cell.write_text(json.dumps(json.loads(result)))
                found[side].append(json.loads(cell.read_text()))
        least = {side: pd.DataFrame(cells).min() for side, cells in found.items()}
        rows[name] = {
            side: ", ".join(f"{value:.3g} {unit}" for unit, value in figures.items())
            for side, figures in least.items()
        } | {"times as fast": f"{least['release']['s'] / least['today']['s']:.2f}"}
        rows[name]["target"] = MEASURES[name][2]
    if rows:
        print_table(f"Against {RELEASE}", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
