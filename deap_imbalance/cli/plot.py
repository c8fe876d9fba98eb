"""``deap-imbalance plot``: draw a run's figures again."""

import argparse
from pathlib import Path
from typing import Any

from . import _options


def add_parser(subparsers: Any) -> None:
    """Add the command and its options."""
    parser = subparsers.add_parser(
        "plot",
        help="draw a run's figures, even while it is going",
        description="Draw the fronts, objectives and hypervolume up to the last generation saved "
        "and, if the run is finished, the test figures. Print the name of each file.",
    )
    _options.add_run(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where to put them (default: the run's folder)"
    )
    parser.add_argument(
        "--format",
        choices=("png", "pdf", "svg"),
        default="png",
        help="for all but the animation, which is a GIF (default: %(default)s)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Draw the figures, without disturbing a process that holds the folder."""
    from ..runs import RunFolder
    from ._figures import draw

    print(*draw(RunFolder(args.folder), args.out or args.folder, args.format), sep="\n")
