"""``deap-imbalance resume``: continue a run."""

import argparse
import warnings
from dataclasses import replace
from typing import Any

from ..register import METHODS
from . import _backend, _options


def add_parser(subparsers: Any) -> None:
    """Add the command and its options."""
    parser = subparsers.add_parser(
        "resume",
        help="continue a stopped run, or give a finished one more generations or evaluations",
        usage="%(prog)s RUN [options]",
        description="Continue a run to exactly the result of an unbroken one. The folder is all "
        "that this needs, and the backend may be another than before.",
    )
    _options.add_run(parser)
    parser.add_argument(
        "--generations",
        type=_options.from_zero,
        metavar="N",
        help="the new total, counting those already done (default: as before)",
    )
    parser.add_argument(
        "--evaluations",
        type=_options.from_one,
        metavar="N",
        help="the new budget, likewise; either option alone lifts the other limit",
    )
    _options.add_time_budget(parser)
    _options.add_output(parser.add_argument_group("output"))
    _backend.add_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Carry the run out from its last checkpoint."""
    from ..runs import RunFolder
    from ._running import finish

    folder = RunFolder(args.folder)
    with folder.continuing() as settings:
        method, rows = METHODS.find(settings.method), folder.rows()
        method.build(**settings.parameters)._check_settings()  # Before anything is changed.
        if versions := settings.changed_versions():
            warnings.warn(
                f"the run began with {versions}, so it may not end as it would have then",
                stacklevel=1,
            )
        if args.generations is not None or args.evaluations is not None:
            _check_totals(folder, args)
            parameters = settings.parameters | {"generations": args.generations}
            if args.evaluations is not None:
                method.check_option("max_evaluations")
            if args.evaluations is not None or "max_evaluations" in parameters:
                parameters["max_evaluations"] = args.evaluations
            folder.save_settings(settings := replace(settings, parameters=parameters))
        finish(folder, settings, rows, args)


def _check_totals(folder: Any, args: argparse.Namespace) -> None:
    from ..runs import read_history

    if (reached := folder.generation()) is None:
        return
    way_back = ""
    if folder.replacement and folder.results() is None:
        way_back = f"; to go back to the earlier run, delete {folder.replacement}"
    if args.generations is not None and args.generations < reached:
        raise ValueError(
            f"{folder.root} is already at generation {reached}; --generations is the "
            f"new total, so it cannot be {args.generations}{way_back}"
        )
    results = folder.results()  # A scorecard spends more than its history shows.
    spent = results[0]["evaluations"] if results else read_history(folder.path).evaluations[-1]
    if args.evaluations is not None and args.evaluations < spent:
        raise ValueError(
            f"{folder.root} has already spent {spent} evaluations; --evaluations is the "
            f"new total, so it cannot be {args.evaluations}{way_back}"
        )
