"""Time a whole MOGASamp fit against the textbook version, on one thread.

The target is 10 times as fast, as a geometric mean over the six problems.
"""

import argparse
import gc
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from deap_imbalance import MOGASampClassifier, data
from problems._common import print_table
from problems.benchmarks.mogasamp._textbook import TextbookMOGASamp

FIRST_FIT = (
    "from deap_imbalance import MOGASampClassifier, data;"
    "MOGASampClassifier(random_state=0).fit(*data.load('yeast-mit'))"
)


def seconds(function, *args, **options) -> float:
    gc.collect()  # A full collection outlasts a small fit, and would fall on either side by chance.
    started = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - started


def compare(name: str, repeats: int) -> dict:
    X, y = data.load(name)
    totals = np.zeros(4)
    for seed in range(repeats):
        train, _, labels, _ = train_test_split(X, y, test_size=0.5, stratify=y, random_state=seed)
        ours, theirs = MOGASampClassifier(random_state=seed), TextbookMOGASamp(seed)
        times = seconds(ours.fit, train, labels), seconds(theirs.fit, train, labels)
        evaluations = sum(generation.evaluations for generation in ours.history_)
        totals += *times, evaluations, theirs.evaluations
    columns = ["ours, ms", "textbook, ms", "our evaluations", "its evaluations"]
    row = dict(zip(columns, totals / repeats * [1e3, 1e3, 1, 1], strict=True))
    return row | {"times as fast": totals[1] / totals[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="half splits of each problem")
    args = parser.parse_args()

    with threadpool_limits(1):
        compare("spect", 1)  # Warms both up.
        table = pd.DataFrame({name: compare(name, args.repeats) for name in data.NAMES}).T
    print_table("A warm fit on half of the rows", table.map("{:.0f}".format))
    print(f"\nGeometric mean: {np.exp(np.log(table['times as fast']).mean()):.1f} times as fast")

    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        command = [sys.executable, "-c", FIRST_FIT]
        cold, cached = (seconds(subprocess.run, command, env=environment, check=True) for _ in "12")
    print(f"A new process's first fit, with imports: {cold:.1f} s compiling, {cached:.1f} s cached")


if __name__ == "__main__":
    main()
