"""Measure how busy the caller and SCOOP's broker keep many workers in a study.

    python -m problems.cluster.busy_workers

Each cell sleeps, so a small machine can hold the workers. A real study hands the cells out,
scores them and stores each in a folder. Only the sleep counts as busy, between the first
cell's start and the last one's end. A short study comes first, so that libraries are loaded.
Each worker takes about 200 MB. Exits with 1 if they are busy less than 90% of the time.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedShuffleSplit

from deap_imbalance import study
from deap_imbalance.parallel import ScoopPool


class Sleeper(DummyClassifier):
    def __init__(self, seconds: float, log: str) -> None:
        super().__init__()
        self.seconds, self.log = seconds, log

    def fit(self, X, y):
        start = time.monotonic()
        time.sleep(self.seconds)
        with Path(self.log).open("a") as file:
            file.write(f"{start} {start + self.seconds}\n")
        return super().fit(X, y)


def sleeps(pool: ScoopPool, cells_each: int, seconds: float) -> np.ndarray:
    """Run a study, and return each cell's start and end."""
    splits = StratifiedShuffleSplit(cells_each * pool.n_workers, test_size=0.3)
    with TemporaryDirectory() as folder:
        sleeper = Sleeper(seconds, f"{folder}/log")
        options = {"splits": splits, "out": f"{folder}/study", "metrics": [], "map": pool}
        results = study.run({"sleeper": sleeper}, ["spect"], **options, progress=False)
        if len(results.failures):
            sys.exit(results.failures.iloc[0]["error"])
        return np.loadtxt(sleeper.log)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=64)
    parser.add_argument("--cells-each", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=1.0)
    args = parser.parse_args()
    with ScoopPool(args.workers) as pool:
        sleeps(pool, 1, 0)
        caller = time.process_time()
        times = sleeps(pool, args.cells_each, args.seconds)
        caller = time.process_time() - caller
    n_cells, span = args.cells_each * args.workers, np.ptp(times)
    busy = n_cells * args.seconds / (args.workers * span)
    print("| workers | cells | seconds | busy | caller's processor time a cell, ms |")
    print("|--:|--:|--:|--:|--:|")
    print(
        f"| {args.workers} | {n_cells} | {span:.1f} | {busy:.1%} | {1000 * caller / n_cells:.1f} |"
    )
    return int(busy < 0.9)


if __name__ == "__main__":
    sys.exit(main())
