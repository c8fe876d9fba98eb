"""What the scripts share: their options, and printing a table."""

import argparse
import sys
import time
from pathlib import Path

import pandas as pd

from deap_imbalance import study


def arguments(description: str, name: str, *, data: str = "", repeats: int = 0):
    """Parse the options; ``data`` says what the data folder holds, if one is needed."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    if data:
        parser.add_argument("data", type=Path, help=f"a folder that holds, at any depth, {data}")
    if repeats:
        parser.add_argument("--repeats", type=int, default=repeats, help="number of splits")
    parser.add_argument("--out", type=Path, default=Path("results", name), help="study folder")
    parser.add_argument("--jobs", type=int, help="worker processes")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def find(folder: Path, name: str) -> Path:
    found = min(folder.rglob(name), default=None)
    return found or sys.exit(f"there is no {name} under {folder}; see docs/reproductions.md")


def run(methods: dict, data: dict, args: argparse.Namespace, **options) -> study.Results:
    results = study.run(
        methods, data, out=args.out, n_jobs=args.jobs, random_state=args.seed, **options
    )
    if len(results.failures):
        sys.exit(f"{len(results.failures)} cells failed; see {args.out / 'report.md'}")
    return results


def read_tasks(folder: Path) -> dict[str, tuple]:
    """Read each NAME.csv.gz, whose column `target` holds 0 and 1."""
    tables = {
        path.name.split(".")[0]: pd.read_csv(path) for path in sorted(folder.glob("*.csv.gz"))
    }
    return {name: (table, table.pop("target").to_numpy()) for name, table in tables.items()}


def fit_seconds(model, X, y) -> float:
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start


def print_table(title: str, cells: pd.DataFrame) -> None:
    """Print a table of texts as Markdown."""
    print(f"\n{title}\n\n| | {' | '.join(cells.columns)} |\n|---|{'--:|' * cells.shape[1]}")
    for name, row in cells.iterrows():
        print(f"| {name} | {' | '.join(row)} |")
