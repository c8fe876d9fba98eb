"""Options that several commands share, and the types of their values."""

import argparse
import json
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

# Parameters that every method has, and their flags.
FLAGS = {
    "generations": "--generations",
    "max_evaluations": "--evaluations",
    "variant": "--variant",
    "population_size": "--population",
    "crossover_rate": "--crossover-rate",
    "mutation_rate": "--mutation-rate",
    "random_state": "--seed",
    "positive": "--positive",
}
SPLIT = "test", "test_share", "fold", "cv", "time", "groups"
_READING = (
    *("target", "encoding", "delimiter", "decimal", "header", "skip"),
    *("missing", "categorical", "drop"),
)


def flag_of(name: str) -> str:
    """Return the flag that stands for one of the library's options."""
    return FLAGS.get(name, "--" + name.replace("_", "-"))


def bounded(kind: type, least: float, most: float, wanted: str) -> Callable[[str], Any]:
    """Return an argparse type for the numbers in a range."""

    def parse(text: str) -> Any:
        try:
            if least <= (value := kind(text)) <= most:
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"expected {wanted}, not {text!r}")

    return parse


from_zero = bounded(int, 0, math.inf, "a whole number from 0")
from_one = bounded(int, 1, math.inf, "a whole number from 1")
rate = bounded(float, 0, 1, "a number from 0 to 1")


def add_plugin(parser: argparse.ArgumentParser) -> None:
    """Add ``--plugin``."""
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="FILE_OR_MODULE",
        help="import your own methods, variants, objectives and learners from here; repeatable",
    )


def add_run(parser: argparse.ArgumentParser) -> None:
    """Add the argument that names an existing run."""
    parser.add_argument("folder", type=Path, metavar="RUN", help="a folder that evolve wrote")


def add_time_budget(group: Any) -> None:
    """Add ``--time-budget``."""
    group.add_argument(
        "--time-budget",
        type=bounded(float, 0, math.inf, "a number of seconds"),
        default=math.inf,
        metavar="SECONDS",
        help="finish with the first generation that ends after this long; resume does the rest",
    )


def add_threshold(group: Any) -> None:
    """Add ``--threshold``."""
    group.add_argument(
        "--threshold",
        type=_threshold,
        metavar="AIM",
        help="for an ensemble or a scorecard: a metric such as f1, a probability, or a target "
        "such as recall=0.9, precision=0.5 or alert_rate=0.02",
    )


def _threshold(text: str) -> Any:
    name, equals, value = text.partition("=")
    if equals:
        return {name.replace("-", "_"): rate(value)}
    if text.startswith("{"):
        with suppress(ValueError):
            return json.loads(text)
    return text if text[:1].isalpha() else rate(text)


def add_output(group: Any) -> None:
    """Add the options for what a run prints and draws."""
    group.add_argument(
        "--json", action="store_true", help="print one JSON object in place of the report"
    )
    group.add_argument("--quiet", action="store_true", help="show no progress")
    group.add_argument(
        "--no-plots", action="store_true", help="make no figures or report.html; plot can later"
    )


def add_reading(parser: argparse.ArgumentParser) -> None:
    """Add the options of `deap_imbalance.data.read`."""
    group = parser.add_argument_group("reading files (most need none of these)")
    add = group.add_argument
    add("--target", metavar="COLUMN", help="the labels (default: the declared output, else last)")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--delimiter", metavar="CHAR", help="between cells, or 'tab' (default: as found)")
    add("--decimal", metavar="MARK", help="'.' or ',' (default: as found)")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row names the columns (default: as found)",
    )
    add("--skip", type=from_zero, metavar="N", help="lines to pass over at the top")
    for flag, metavar, text in (
        ("--missing", "TEXT", "another spelling of a missing value, such as -999"),
        ("--categorical", "COLUMN", "a column whose numbers are categories"),
        ("--drop", "COLUMN", "a column to leave out"),
    ):
        add(flag, action="append", metavar=metavar, help=f"{text}; repeatable")


def reading(args: argparse.Namespace) -> dict[str, Any]:
    """Return the reading options that were given."""
    return {name: value for name in _READING if (value := getattr(args, name)) is not None}
