"""Time `data.read` against `pandas.read_csv` on clean files of about 100 MB.

python -m problems.benchmarks.data.read_speed [MEGABYTES]
"""

import argparse
import csv
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from deap_imbalance import data

TARGET = 3


def tables(rows):
    """Yield each table's name, a block of its rows, and how it is written."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(rows, 20))).add_prefix("x")
    label = rng.choice(["ill", "well"], rows, p=[0.1, 0.9])
    yield "numeric", numbers.assign(label=label), {}
    mixed = numbers.iloc[:, :8].round(4).mask(rng.random((rows, 8)) < 0.02)
    mixed = mixed.assign(
        age=rng.integers(18, 90, rows),
        smoker=rng.random(rows) < 0.3,
        ward=rng.choice(["north", "south", "east, annexe"], rows),
        town=[f"town {n}" for n in rng.integers(500, size=rows)],
        day=np.datetime64("2020-01-01") + rng.integers(1500, size=rows),
        label=label,
    )
    yield "mixed", mixed, {}
    yield "mixed, text in quotes", mixed, {"quoting": csv.QUOTE_NONNUMERIC}


def seconds(read, path):
    """Return the time of one reading."""
    start = time.perf_counter()
    read(path)
    return time.perf_counter() - start


def main(megabytes=100):
    """Print the best of three readings of each file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, block, how in tables(20_000):
            header, rows = block.to_csv(index=False, **how).split("\n", 1)
            path.write_text(header + "\n" + rows * round(megabytes * 1e6 / len(rows)))
            times = [[seconds(read, path) for read in (data.read, pd.read_csv)] for _ in range(3)]
            ours, theirs = np.min(times, axis=0)
            print(
                f"{name}, {path.stat().st_size / 1e6:.0f} MB: {ours:.2f} s, pandas {theirs:.2f} s, "
                f"ratio {ours / theirs:.1f} (target {TARGET})"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("megabytes", type=float, nargs="?", default=100)
    main(parser.parse_args().megabytes)
