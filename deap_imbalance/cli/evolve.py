"""``deap-imbalance evolve``: start a run."""

import argparse
import json
import math
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from ..methods import METHODS
from ..register import method_named
from . import _backend, _options
from ._options import FLAGS

_CONSTANTS = {"None": "null", "True": "true", "False": "false"}
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def add_parser(subparsers: Any) -> None:
    """Add the command and its options."""
    parser = subparsers.add_parser(
        "evolve",
        help="evolve a classifier, test it and draw its Pareto fronts",
        usage="%(prog)s [DATA] [--out DIR] [options]",
        description="Hold out test rows, evolve a classifier on the rest, and print its test "
        "scores. The settings, history, front, scores and figures go to a folder.",
    )
    parser.add_argument(
        "data",
        nargs="?",
        default="yeast-me3",
        metavar="DATA",
        help="a CSV, TSV, ARFF or KEEL file, a folder of KEEL folds, or one of yeast-me1, "
        "yeast-mit, yeast-me3, spect, ionosphere and german (default: %(default)s)",
    )
    output = parser.add_argument_group("output")
    output.add_argument(
        "--out", type=Path, metavar="DIR", help="the run's folder (default: a new one in results/)"
    )
    output.add_argument("--overwrite", action="store_true", help="replace an earlier run in DIR")
    _options.add_output(output)
    _add_evolution(parser.add_argument_group("evolution (the defaults are the method's own)"))
    _add_split(parser.add_argument_group("classes and test rows"))
    _options.add_reading(parser)
    _backend.add_arguments(parser)
    parser.set_defaults(run=run)


def _add_evolution(group: Any) -> None:
    add = group.add_argument
    methods = "; ".join(f"{name}: {each.summary}".rstrip(": ") for name, each in METHODS.items())
    add(
        "--method",
        type=_method,
        default="mogasamp",
        metavar="NAME",
        help=f"{methods.replace('%', '%%')}; or a plug-in's (default: %(default)s)",
    )
    add(
        "--seed",
        dest="random_state",
        type=_options.bounded(int, 0, 2**32 - 1, f"a whole number from 0 to {2**32 - 1}"),
        default=0,
        metavar="N",
        help="fixes the split and the result (default: 0)",
    )
    add("--generations", type=_options.from_zero, metavar="N", help="after the random first one")
    add(
        "--evaluations",
        dest="max_evaluations",
        type=_options.from_one,
        metavar="N",
        help="a budget that is never exceeded; without --generations, it alone ends the run",
    )
    add(
        "--variant",
        metavar="NAME",
        help="nsga2, nsga3, spea2, sms_emoa, moead, islands, random_search as a control, "
        "or a plug-in's",
    )
    add(
        "--population",
        dest="population_size",
        type=_options.from_one,
        metavar="N",
        help="individuals in a generation",
    )
    add("--crossover-rate", type=_options.rate, metavar="P", help="the chance that a pair mates")
    add("--mutation-rate", type=_options.rate, metavar="P", help="the chance that a child mutates")
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="another parameter of the method, such as C=10; repeatable",
    )
    _options.add_threshold(group)
    _options.add_time_budget(group)


def _method(name: str) -> str:
    try:
        return method_named(name)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _add_split(group: Any) -> None:
    group.add_argument(
        "--positive", metavar="LABEL", help="the class of interest (default: rarest)"
    )
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--test-share",
        type=_options.bounded(float, 0, 1 - 1e-9, "a number from 0 to below 1"),
        metavar="P",
        help="the share of each class to test on; 0 trains on every row (default: 0.3)",
    )
    add("--test", type=Path, metavar="FILE", help="train on all of DATA and test on this file")
    add(
        "--fold",
        type=_options.from_one,
        metavar="N",
        help="which of a KEEL folder's own splits to use (default: 1)",
    )
    add(
        "--cv",
        type=_options.bounded(int, 2, math.inf, "a whole number from 2"),
        metavar="N",
        help="test by repeating the whole run on N folds, and keep a model of all the rows",
    )
    group.add_argument(
        "--time", metavar="COLUMN", help="a column of dates or numbers; test on the latest rows"
    )
    group.add_argument(
        "--groups",
        metavar="COLUMN",
        help="a column of subjects, each to be kept on one side of every split",
    )


def run(args: argparse.Namespace) -> None:
    """Read the data, start a folder, and carry the run out."""
    from ..runs import RunFolder
    from ..workflow import Source, starting
    from ._running import finish

    folder = RunFolder(args.out or _default_folder(args))
    split = {name: vars(args)[name] for name in _options.SPLIT}
    source = Source(args.data, _options.reading(args), **split)
    with starting(folder, args.method, _given(args), source, overwrite=args.overwrite) as started:
        try:
            finish(folder, *started, args)
        except (TypeError, AttributeError) as error:
            if args.set and folder.generation() is None:  # A value of the wrong kind.
                raise ValueError(f"--set {' --set '.join(args.set)}: {error}") from error
            raise


def _default_folder(args: argparse.Namespace) -> Path:
    first = Path("results", f"{Path(args.data).resolve().stem}-{args.method}")
    names = (Path(f"{first}-{number}") if number > 1 else first for number in count(1))
    return next(name for name in names if args.overwrite or not name.exists())


def _given(args: argparse.Namespace) -> dict[str, Any]:
    """Return the parameters that the command line sets."""
    method, given = METHODS[args.method], {}
    defaults = method.defaults()
    for setting in args.set:
        name, equals, text = setting.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, not {setting!r}")
        if flag := (FLAGS | {"n_jobs": "--jobs", "groups": "--groups"}).get(name):
            raise ValueError(f"{name} is set by {flag}, not by --set")
        method.check_option(name, f"{args.method} parameter")
        given[name] = _value(name, text, defaults.get(name))
    if args.threshold is not None:
        if "threshold" not in defaults:
            raise ValueError(f"{args.method} has no --threshold; try --method ensemble")
        given["threshold"] = args.threshold
    return given | {name: value for name in FLAGS if (value := vars(args)[name]) is not None}


def _value(name: str, text: str, default: Any) -> Any:
    """Read the VALUE of ``--set``, as the kind of thing that the default is."""
    value = _literal(text)
    if isinstance(value, str) and (isinstance(default, list) or "," in text):
        value = [_literal(item.strip()) for item in text.split(",")]
    if isinstance(default, bool):  # Some switches also take a word, as refit does.
        return _SWITCHES.get(text.lower(), value)
    if isinstance(default, int | float) and not isinstance(value, int | float | None):
        raise ValueError(f"--set {name} takes a number, not {text!r}")
    return value


def _literal(text: str) -> Any:
    """Read JSON, a number or constant as Python spells it, or else plain text."""
    with suppress(ValueError):
        return json.loads(_CONSTANTS.get(text, text))
    with suppress(ValueError):
        return float(text)
    return text
