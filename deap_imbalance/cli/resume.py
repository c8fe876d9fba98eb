"""``deap-imbalance resume``: continue a run."""

import argparse
import warnings
from dataclasses import replace
from typing import Any

from . import _backend, _options


def add_parser(subparsers: Any) -> None:
    """Add the command and its options."""
    parser = subparsers.add_parser(
        "resume",
        help="continue a stopped run, or give a finished one more generations",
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
    _options.add_time_budget(parser)
    _options.add_output(parser.add_argument_group("output"))
    _backend.add_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Carry the run out from its last checkpoint."""
    from ..runs import RunFolder
    from ._running import carry_out, present

    folder = RunFolder(args.folder)
    with folder.continuing() as settings:
        rows = folder.rows()
        if versions := settings.changed_versions():
            warnings.warn(
                f"the run began with {versions}, so it may not end as it would have then",
                stacklevel=1,
            )
        if args.generations is not None:
            if args.generations < (reached := folder.generation() or 0):
                raise ValueError(
                    f"{folder.path} is already at generation {reached}; --generations is the "
                    f"new total, so it cannot be {args.generations}"
                )
            parameters = settings.parameters | {"generations": args.generations}
            folder.save_settings(settings := replace(settings, parameters=parameters))
        present(folder, carry_out(folder, settings, rows, args), args)
