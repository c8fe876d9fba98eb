"""``deap-imbalance plot``: draw a run's figures again."""

import argparse
from pathlib import Path
from typing import Any

from . import _options
from ._messages import note_replacement


def add_parser(subparsers: Any) -> None:
    """Add the command and its options."""
    parser = subparsers.add_parser(
        "plot",
        help="make a run's figures and report.html, even while it is going",
        description="Draw the fronts, objectives and hypervolume up to the last generation saved "
        "and, if the run is finished, the test figures, and write report.html. Print the name of "
        "each file. Given a study's folder, write its report again.",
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
    from ..workflow import draw, load_model, write_page
    from ._command import command_of

    folder, out = RunFolder(args.folder), args.out or args.folder
    if (args.folder / "study.json").exists():
        from ..study import load

        load(args.folder).write_report(out)
        print(*sorted(out.glob("report.*")), sep="\n")
        return
    note_replacement(folder)
    is_run = (folder.path / "run.json").exists()  # Not so for the checkpoint of a fit in Python.
    model = load_model(args.folder) if is_run and folder.results() else None
    print(*draw(folder, out, args.format, model), sep="\n")
    if is_run:
        print(write_page(folder, out, model, command_of(folder), args.warnings))
