"""What evolved DDAE costs in plain fits, and LMNN's time and memory.

    python -m problems.benchmarks.ddae.speed DATA

LMNN's peer is scikit-learn's NeighborhoodComponentsAnalysis, which learns a map of the same shape
by L-BFGS on another loss. Both stop when they converge, or after 50 iterations.
"""

import time
import timeit
import tracemalloc

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from deap_imbalance import LMNN
from problems import _nasa
from problems._common import print_table


def seconds(model, X, y, repeats: int) -> float:
    return min(timeit.Timer(lambda: model.fit(X, y), timer=time.process_time).repeat(repeats, 1))


def peak_megabytes(model, X, y) -> float:
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def cost_of_evolution(args) -> pd.DataFrame:
    times = pd.DataFrame(
        {
            "data": name,
            "DDAE, ms": 1e3 * seconds(_nasa.ddae(random_state=seed), *train, 3),
            "evolved, ms": 1e3 * seconds(_nasa.evolved_ddae(random_state=seed), *train, 2),
        }
        for name, seed, train, _ in _nasa.splits(args)
    )
    means = times.groupby("data").mean()
    means["plain fits (target: at most 100)"] = means["evolved, ms"] / means["DDAE, ms"]
    return means.map("{:,.0f}".format)


def cost_of_lmnn(sizes: list[int]) -> pd.DataFrame:
    rows = {}
    for size in sizes:
        X, y = make_classification(size, 40, n_informative=10, random_state=0)
        X, row = scale(X), {}
        for name, model in ("LMNN", LMNN()), ("NCA", NeighborhoodComponentsAnalysis()):
            row[f"{name}, ms"] = 1e3 * seconds(model, X, y, 5 if size < 1000 else 1)
            row[f"{name}, peak MB"] = peak_megabytes(model, X, y)
        rows[f"{size:,} x 40"] = row | {"NCA's time / LMNN's": row["NCA, ms"] / row["LMNN, ms"]}
    return pd.DataFrame(rows).T.map("{:,.1f}".format)


def main() -> None:
    parser = _nasa.parser(__doc__, splits=3)
    parser.add_argument("--rows", type=int, nargs="+", default=[60, 300, 3000], help="for LMNN")
    args = parser.parse_args()
    with threadpool_limits(1):
        print_table("Processor time of one fit", cost_of_evolution(args))
        print_table("One metric learned, on one thread", cost_of_lmnn(args.rows))


if __name__ == "__main__":
    main()
