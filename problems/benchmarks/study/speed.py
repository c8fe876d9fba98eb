"""Time one study serially and on two workers, as whole commands, and compare their tables."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from deap_imbalance import study

STUDY = """
data = ["yeast-me1", "yeast-mit", "yeast-me3", "spect", "ionosphere", "german"]
methods = ["mogasamp", "balanced-random-forest", "smote+svm", "smote+bagging"]

[splits]
folds = 5
repeats = {repeats}
"""
RUNS = {
    "serial": ("serial", []),
    "`--jobs 2`": ("jobs", ["--jobs", "2"]),
    "`--scoop 2`": ("scoop", ["--scoop", "2"]),
    "again, all stored": ("serial", []),
}


def timed(file: Path, out: Path, flags: list[str]) -> float:
    """Return the seconds from starting the command to its exit, report included."""
    command = [Path(sys.executable).with_name("deap-imbalance"), "study", file, "--out", out]
    start = time.perf_counter()
    subprocess.run([*command, "--quiet", *flags], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=4, help="of the five folds")
    parser.add_argument("--rounds", type=int, default=3, help="in which the runs take turns")
    args = parser.parse_args()

    study.run(["mogasamp", "c45"], ["spect"], progress=False)  # Fills numba's cache on disk.
    seconds, tables = defaultdict(list), defaultdict(list)
    for _ in range(args.rounds):
        with tempfile.TemporaryDirectory() as temporary:
            file = Path(temporary) / "study.toml"
            file.write_text(STUDY.format(repeats=args.repeats))
            for name, (folder, flags) in RUNS.items():
                out = Path(temporary) / folder
                seconds[name].append(timed(file, out, flags))
                tables[name].append(study.load(out).table.drop(columns="fit_seconds"))

    serial = tables["serial"][0]
    print(f"{len(serial)} cells; medians of {args.rounds} rounds.\n")
    print("| run | seconds | speed against serial (range) | same table |\n|:--|--:|--:|:--|")
    for name, taken in seconds.items():
        speeds = np.divide(seconds["serial"], taken)
        speed = f"{np.median(speeds):.2f} ({speeds.min():.2f}-{speeds.max():.2f})"
        same = "yes" if all(table.equals(serial) for table in tables[name]) else "NO"
        print(f"| {name} | {np.median(taken):.0f} | {speed} | {same} |")


if __name__ == "__main__":
    main()
