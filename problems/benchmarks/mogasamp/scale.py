"""Measure default fits on large generated tables, each in a new process under a memory cap.

Targets: with 80,000 common rows, 772 rare ones and 30 features, a fit stays under 2 GB; ten
times the common rows cost at most 12 times the time; checkpoints cost under 5% of a run.
Needs Linux, for the cap.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import deap_imbalance
from deap_imbalance import metrics
from deap_imbalance.runs import Checkpoint
from problems._common import print_table

CAP = 4 * 2**30
SIZES = [(8_000, 772), (80_000, 772), (1_000_000, 772), (80_000, 5_000)]


class TimedCheckpoint(Checkpoint):
    """Adds up the time that the loop spends here, which is too small to see between two runs."""

    seconds = 0.0

    def record(self, *args):
        started, before = time.perf_counter(), self.seconds
        super().record(*args)
        self.seconds = before + time.perf_counter() - started

    def _write(self):
        started = time.perf_counter()
        super()._write()
        self.seconds += time.perf_counter() - started


def heartbeats(common: int, rare: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Two overlapping clouds in 30 features, the rare one shifted and wider in six of them."""
    X = np.random.default_rng(seed).standard_normal((common + rare, 30))
    X[common:, :6] = X[common:, :6] * 1.5 + 1.2
    return X, np.repeat([0, 1], [common, rare])


def measure(estimator: str, common: int, rare: int) -> dict:
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    threadpool_limits(1)
    model = getattr(deap_imbalance, estimator)(random_state=0)
    warm_up, test = heartbeats(200, 20, 0), heartbeats(80_000, 772, 1)
    model.fit(*warm_up).predict(warm_up[0])
    X, y = heartbeats(common, rare, 0)
    with tempfile.TemporaryDirectory() as folder:
        checkpoint, started = TimedCheckpoint(folder), time.perf_counter()
        model.fit(X, y, checkpoint=checkpoint)
        fitted = time.perf_counter()
    predicted = model.predict(test[0])
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return {
        "fit, s": fitted - started,
        "checkpoints": f"{checkpoint.seconds / (fitted - started):.1%}",
        "predict 80,772 rows, s": f"{time.perf_counter() - fitted:.1f}",
        "peak, MB": f"{int(status['VmHWM'].split()[0]) / 1024:,.0f}",
        "balanced accuracy": f"{metrics.report(test[1], predicted)['balanced_accuracy']:.3f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--estimator", default="MOGASampClassifier")
    parser.add_argument("--quick", action="store_true", help="only the two smaller tables")
    args = parser.parse_args()

    rows = {}
    for common, rare in SIZES[: 2 if args.quick else None]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            rows[f"{common:,} + {rare:,}"] = fresh.submit(
                measure, args.estimator, common, rare
            ).result()
    table = pd.DataFrame(rows).T
    small, large = table["fit, s"].iloc[:2]
    table["fit, s"] = table["fit, s"].map("{:.1f}".format)
    print_table(f"{args.estimator} under a cap of {CAP / 2**30:.0f} GB", table)
    print(f"\nTen times the common rows: {large / small:.1f} times the time")


if __name__ == "__main__":
    main()
