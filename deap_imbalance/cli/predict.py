"""``deap-imbalance predict``: apply a finished run to new rows."""

import argparse
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _options

if TYPE_CHECKING:
    import pandas as pd


def add_parser(subparsers: Any) -> None:
    """Add the command and its options."""
    parser = subparsers.add_parser(
        "predict",
        help="apply a finished run to new rows",
        usage="%(prog)s RUN FILE [--out FILE] [options]",
        description="Write a CSV with the predicted label and a score for each class, a line for "
        "each row of FILE. Columns are matched by name, and others, such as labels, are ignored.",
    )
    _options.add_run(parser)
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
    """Rebuild the run's model, and write what it says of the file's rows."""
    from ..data import write_csv
    from ..runs import RunFolder, Scores
    from ..workflow import rebuild

    folder = RunFolder(args.folder)
    settings, rows = folder.settings(), folder.rows()
    if args.out and (folder.owns(args.out) or args.out.resolve() == args.file.resolve()):
        raise ValueError(f"--out would replace {args.out}, an input; choose another file")
    like = rows.table(rows.train)
    X, kept = _read(args.file, like, args.keep, settings.reading, _options.reading(args))
    model = rebuild(folder, settings)
    if args.threshold is not None:
        if not hasattr(model, "with_threshold"):
            raise ValueError(f"--threshold needs an ensemble or a scorecard, not {settings.method}")
        model = model.with_threshold(args.threshold)
    table = Scores.of(model, X).to_frame(rows.classes)
    if clash := [name for name in kept if name in table]:
        raise ValueError(f"--keep {clash[0]}: the predictions have a column of that name")
    table = kept.join(table)
    if args.out is None and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    write_csv(table, args.out or sys.stdout)


def _read(
    path: Path,
    like: "pd.DataFrame",
    keep: list[str],
    trained: dict[str, Any],
    given: dict[str, Any],
) -> "tuple[pd.DataFrame, pd.DataFrame]":
    """Return new rows, each cell meaning what it did in training, and the columns to keep."""
    from .. import data
    from ..data import listed, read_keeping

    options = {"target": trained["target"]} | given
    for name in "missing", "categorical", "drop":
        options[name] = trained[name] + given.get(name, [])
    options["drop"] += filter(None, [trained["groups"], trained.get("time")])
    if not path.is_dir():
        return read_keeping(path, like, keep, **options)
    if keep:
        raise ValueError(f"--keep needs a file, and {path} is a folder")
    X, _ = data.read(path, **options)
    if absent := [name for name in like if name not in X]:
        raise ValueError(f"{path}: lacks the training data's {listed(absent)}")
    return X[like.columns], X[[]]
