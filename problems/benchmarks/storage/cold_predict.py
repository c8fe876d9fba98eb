"""Time `predict` of one row in a new process, against importing scikit-learn's SVM and pandas."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from deap_imbalance import data, run_method
from deap_imbalance.estimators import METHODS
from problems._common import print_table

PEER = [sys.executable, "-c", "import sklearn.svm, pandas"]
PROGRAM = Path(sys.executable).with_name("deap-imbalance")


def seconds(command: list) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def times_the_peer(command: list, rounds: int) -> float:
    """Return the ratio of the best times. The two take turns, and the first round warms up."""
    ours, theirs = zip(*((seconds(command), seconds(PEER)) for _ in range(rounds + 1)), strict=True)
    return min(ours[1:]) / min(theirs[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a table whose last column has the labels, of two classes")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    lines = {}
    with tempfile.TemporaryDirectory() as temporary:
        data.write_csv(data.read(args.data)[0][:1], row := Path(temporary, "row.csv"))
        for method in METHODS:
            folder = Path(temporary, method)
            held = run_method(method, args.data, folder, plots=False).save(folder / "model.npz")
            ratio = times_the_peer([PROGRAM, "predict", folder, row], args.rounds)
            size = (folder / "model.npz").stat().st_size
            lines[method] = f"{ratio:.2f}", f"{size / 1000:,.0f}", f"{held:,}"
    columns = ["time over the imports'", "file, kB", "training rows inside"]
    print_table("A cold prediction", pd.DataFrame.from_dict(lines, "index", columns=columns))


if __name__ == "__main__":
    main()
