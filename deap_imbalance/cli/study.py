"""``deap-imbalance study``: compare many methods on many data sets."""

import argparse
import sys
from pathlib import Path
from typing import Any

from . import _backend


def add_parser(subparsers: Any) -> None:
    """Add the command and its options."""
    parser = subparsers.add_parser(
        "study",
        help="compare methods or GA variants on many data sets, with tests and figures",
        description="Run the study that a TOML file describes and write its report. Each "
        "finished cell is stored at once, so running again does only what is missing, changed "
        "or failed. The exit status is 1 if a cell failed.",
    )
    parser.add_argument("file", type=Path, metavar="FILE.toml", help="the study")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the folder for cells and report"
    )
    parser.add_argument(
        "--data-folder",
        type=Path,
        metavar="DIR",
        help="where the file's relative paths start (default: the file's own folder)",
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    _backend.add_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Run the study, and print what it found."""
    from ..study import VariantResults, read_file

    described = read_file(args.file, args.data_folder)  # A mistake starts no worker.
    with _backend.open_backend(args) as pool:
        try:
            results = described(out=args.out, map=pool, progress=not args.quiet)
        except (KeyboardInterrupt, ChildProcessError) as stop:
            stop.add_note("the finished cells are stored, and the same command goes on from them")
            raise
    for metric in results.metrics:
        print(f"{metric}: {results.compare(metric).statement}\n")
    if isinstance(results, VariantResults):
        print(*results.verdict(), "", sep="\n\n", end="")
    print(f"Table:  {args.out / 'results.csv'}")
    if results.metrics:
        print(f"Report: {args.out / 'report.md'}, report.tex and report.html")
    if len(failures := results.failures):
        first = failures.iloc[0]
        sys.stdout.flush()
        raise ValueError(
            f"{len(failures)} of {len(results.table)} cells failed, and will be tried again on "
            f"the next run; first {first['method']} on {first['data']}: {first['error']}"
        )
