"""Time DEAP's eaMuPlusLambda on balanced samples with each map, against a script's own evaluate.

It starts itself again under `python -m scoop -n 2`. The peer fits scikit-learn's SVC through
`futures.map`, from a table that every worker holds, and computes no PFC.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from functools import cache, partial

import numpy as np
import pandas as pd
import scoop
from deap.algorithms import eaMuPlusLambda
from scoop import futures
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from deap_imbalance import data, parallel, toolboxes
from problems._common import print_table

TABLES = {
    "yeast-mit": partial(data.load, "yeast-mit"),
    "5,000 rows": partial(make_classification, 5000, weights=[0.95], random_state=0),
    "20,000 rows": partial(make_classification, 20_000, weights=[0.98], random_state=0),
}


@cache
def table(name: str) -> tuple[np.ndarray, np.ndarray]:
    X, y = TABLES[name]()
    return scale(X), np.unique(y, return_inverse=True)[1]


def plain_evaluate(name: str, sample: list[int]) -> tuple[float, float]:
    X, y = table(name)
    right = SVC(gamma="auto").fit(X[sample], y[sample]).predict(X) == y
    return right[y == 0].mean(), right[y == 1].mean()


def seconds(name: str, map_, evaluate=None) -> float:
    random.seed(0)
    np.random.seed(0)
    toolbox = toolboxes.balanced_samples(*table(name))
    toolbox.register("map", map_)
    if evaluate:
        toolbox.evaluate = partial(evaluate, name)
    started = time.perf_counter()
    eaMuPlusLambda(toolbox.population(n=40), toolbox, 40, 40, 0.8, 0.2, 10, verbose=False)
    return time.perf_counter() - started


def compare(name: str) -> dict[str, str]:
    def best(*arguments) -> float:
        return min(seconds(name, *arguments) for _ in range(3))

    peer = best(futures.map, plain_evaluate)
    maps = {
        "futures.map": futures.map,
        "serial": parallel.batch_map,
        "scoop_map": parallel.scoop_map,
    }
    ratios = {label: f"{peer / best(map_):.1f}" for label, map_ in maps.items()}
    return {"the peer, s": f"{peer:.1f}", **ratios}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if scoop.IS_RUNNING:
        ratios = pd.DataFrame({name: compare(name) for name in TABLES}).T
        print_table("Times as fast as the peer, best of three", ratios)
    else:
        environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": "."}
        subprocess.run([sys.executable, "-m", "scoop", "-q", "-n", "2", __file__], env=environment)


if __name__ == "__main__":
    main()
