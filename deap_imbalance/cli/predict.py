"""``deap-imbalance predict``: apply a stored model to new rows."""

import argparse
import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import _options
from ._messages import note_replacement


def add_parser(subparsers: Any) -> None:
    """Add the command and its options."""
    parser = subparsers.add_parser(
        "predict",
        help="apply a model file or a finished run to new rows",
        usage="%(prog)s MODEL FILE [--out FILE] [options]",
        description="Write a CSV with the predicted label and a score for each class, a line for "
        "each row of FILE. The model's columns are found by name, and all others are ignored.",
    )
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="a model file, a run's folder or a scorecard.json"
    )
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a table, as for evolve, or a KEEL folder"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="where to write (default: standard output)"
    )
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="COLUMN",
        help="copy this column of FILE, such as an id, in front of the predictions; repeatable",
    )
    _options.add_threshold(parser)
    _options.add_reading(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Load the model, and write what it says of the file's rows."""
    with _without_collecting():
        from ..data import write_csv
        from ..runs import Scores
        from ..workflow import Predictor

        predictor = Predictor.open(args.model)
    if predictor.run:
        note_replacement(predictor.run)
    if args.out:
        predictor.check_out(args.out, args.file)
    model = predictor.model
    X, kept = predictor.read(args.file, args.keep, _options.reading(args))
    if args.threshold is not None:
        if not hasattr(model, "with_threshold"):
            raise ValueError("--threshold needs an ensemble or a scorecard, and this is neither")
        model = model.with_threshold(args.threshold)
    table = Scores.of(model, X).to_frame(model.classes_.tolist())
    if clash := [name for name in kept if name in table]:
        raise ValueError(f"--keep {clash[0]}: the predictions have a column of that name")
    table = kept.join(table)
    if args.out is None and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    write_csv(table, args.out or sys.stdout)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Imports make no garbage, yet a tenth of their time would go to looking for it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
