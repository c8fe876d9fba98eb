"""From the command's DATA and its options to training and test rows."""

import argparse
import warnings
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import data
from .._checks import check_choice
from ..data import listed
from ..runs import Rows
from . import _options, _splitting

_TEST_SHARE = 0.3
_FEWEST_TRAINING_ROWS = 2


def read_input(args: argparse.Namespace, parameters: dict[str, Any]) -> tuple[Rows, dict[str, Any]]:
    """Return the rows, and the entries of run.json that describe them."""
    options, keeps = _options.reading(args), bool(parameters.get("keep_copies"))
    X, y, folds = _read(args, options)
    _check_labels(y, args.data)
    if args.groups is not None:
        check_choice("--groups column", args.groups, X.columns)
    if args.time is not None:
        _check_time(args, X)
    if args.test is not None:
        X_test, y_test = _read_test(args, options, X, y)
        labels = pd.concat([y, y_test])
        originals = _originals(pd.concat([X, X_test], join="inner"), labels, args)
        train, test = np.split(np.arange(len(originals)), [len(y)])
        split = f"tested on {args.test.name}"
    else:
        labels, originals = y, _originals(X, y, args)
        train, test, split = _split(args, X, y, folds, np.arange(len(y)) if keeps else originals)
        X, y, X_test, y_test = X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test]
    if args.time is not None:
        X = X.drop(columns=args.time)
    groups, scored = None, X if args.cv else X_test
    units = originals[train if args.cv else test]
    if args.groups is not None:
        units = pd.factorize(scored[args.groups])[0] if args.groups in scored else units
        groups, X = X[args.groups], X.drop(columns=args.groups)
        _check_groups(groups, X_test)
    if untested := set(y.unique().tolist()) - set(y_test.unique().tolist()) if len(y_test) else ():
        warnings.warn(f"the test rows hold no {listed(sorted(untested))}", stacklevel=1)

    reading: dict[str, Any] = {"missing": [], "categorical": [], "drop": []} | options
    given = {"data": args.data, "test": args.test, "time": args.time}
    reading |= {name: str(value) for name, value in given.items() if value is not None}
    rows = replace(Rows.of((X, y), (X_test, y_test), groups), units=units)
    if args.cv:
        apart = np.arange(len(y)) if keeps and groups is None else units
        rows = replace(rows, folds=_splitting.folds(y, apart, args.cv, args.random_state))
    splits = [(rows.folds != fold, rows.folds == fold) for fold in range(args.cv or 0)]
    data.warn_of_split_copies(originals, labels, splits or [(train, test)])
    return rows, {
        "data": Path(args.data).absolute().name,
        "split": split,
        "positive": _positive(y[keeps | ~pd.Index(originals[train]).duplicated()], args.positive),
        "copies": len(originals) - len(data.first_rows(originals)),
        "reading": {**reading, "target": y.name, "groups": args.groups},
    }


def _read(args: argparse.Namespace, options: dict[str, Any]) -> tuple[pd.DataFrame, pd.Series, Any]:
    if args.data in data.NAMES:
        if options and args.test is None:
            raise ValueError(
                f"--{next(iter(options))} is for files; {args.data} is a bundled table"
            )
        return *data.load(args.data), None
    path = Path(args.data)
    if not path.exists():
        nearest = get_close_matches(args.data, data.NAMES, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else f"those are {', '.join(data.NAMES)}"
        raise FileNotFoundError(f"{path}: no such file, folder or bundled table; {hint}")
    if args.groups is not None:  # Subjects are names, even where most are numbers.
        options = options | {"categorical": [*options.get("categorical", ()), args.groups]}
    if path.is_dir():
        return data.read_folds(path, **options)
    return *data.read(path, **options), None


def _read_test(
    args: argparse.Namespace, options: dict[str, Any], X: pd.DataFrame, y: pd.Series
) -> tuple[pd.DataFrame, pd.Series]:
    if args.groups is not None:
        with suppress(ValueError):  # A test file need not say whose its rows are.
            return data.read(args.test, like=(X, y), **options)
        X = X.drop(columns=args.groups)
    return data.read(args.test, like=(X, y), **options)


def _originals(X: pd.DataFrame, y: pd.Series, args: argparse.Namespace) -> np.ndarray:
    """Find the rows that are copies to a model, which sees no identifier and no group."""
    with warnings.catch_warnings(action="ignore"):  # The fit gives them, for its own rows.
        return data.prepare(X.drop(columns=args.groups or [], errors="ignore"), y).originals


def _check_time(args: argparse.Namespace, X: pd.DataFrame) -> None:
    check_choice("--time column", args.time, [name for name in X if name != args.groups])
    if args.test or args.fold or args.cv or args.test_share == 0:
        raise ValueError(
            "--time chooses the test rows, so it cannot go with --test, --fold, --cv "
            "or --test-share 0"
        )


def _check_labels(y: pd.Series, source: str) -> None:
    counts = y.value_counts(sort=False)
    labels = counts.index.tolist()
    if y.dtype.kind == "f":
        fault = "holds measurements and not classes"
    elif len(counts) == 1:
        fault = f"holds only one class, {labels[0]!r}"
    elif counts.min() < _FEWEST_TRAINING_ROWS:
        fault = f"has only one row of class {labels[counts.argmin()]!r}, and each class needs two"
    else:
        return
    raise ValueError(
        f"{source}: column {y.name!r} {fault}; if the labels are in another, name it with --target"
    )


def _split(
    args: argparse.Namespace, X: pd.DataFrame, y: pd.Series, folds: Any, originals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, str]:
    """Return the training rows, the test rows, and how they were chosen."""
    if args.cv:
        by = "" if args.groups is None else f" by {args.groups}"
        return np.arange(len(y)), np.arange(0), f"{args.cv}-fold cross-validation{by}"
    if folds and args.test_share is None and args.time is None:
        if (fold := args.fold or 1) > len(folds):
            raise ValueError(f"--fold {fold}: {args.data} has {len(folds)} folds")
        train, test = folds[fold - 1]
        return train, test, f"fold {fold} of {len(folds)}"
    if args.fold is not None:
        raise ValueError(f"--fold needs a folder of KEEL folds, which {args.data} is not")
    share = _TEST_SHARE if args.test_share is None else args.test_share
    if share == 0:
        return np.arange(len(y)), np.arange(0), "nothing held out"
    if args.time is not None:
        train, test = _splitting.by_time(X[args.time], y, share)
        return train, test, f"the latest {100 * share:g}% by {args.time} held out"
    if args.groups is not None:
        train, test = data.split(y, share, groups=X[args.groups], random_state=args.random_state)
        return train, test, f"{100 * share:g}% held out by {args.groups}"
    rows = data.first_rows(originals)
    train, test = (
        rows[side] for side in data.split(y.iloc[rows], share, random_state=args.random_state)
    )
    # Learning a class of very few rows comes before testing on it.
    counts = y.iloc[train].value_counts()
    for label in counts.index[counts < _FEWEST_TRAINING_ROWS]:
        train = np.union1d(train, test[y.iloc[test] == label][:1])
    is_trained_on = np.isin(originals, train)
    return (
        np.flatnonzero(is_trained_on),
        np.flatnonzero(~is_trained_on),
        f"{100 * share:g}% held out",
    )


def _check_groups(groups: pd.Series, X_test: pd.DataFrame) -> None:
    if groups.isna().any():
        raise ValueError(f"the --groups column {groups.name!r} has a missing value")
    if groups.name in X_test and (shared := set(groups) & set(X_test[groups.name])):
        warnings.warn(
            f"{len(shared)} group(s) of {groups.name!r} are in both the training and the test "
            "rows, so the test scores may be optimistic",
            stacklevel=1,
        )


def _positive(y: pd.Series, named: str | None) -> Any:
    """Return the label that the user named, else the rarest, and of equals the last."""
    counts = y.value_counts().sort_index(ascending=False)
    labels = {str(label): label for label in counts.index.tolist()}
    if named is None:
        return list(labels.values())[counts.argmin()]
    if named not in labels:
        raise ValueError(f"--positive {named!r} is none of the labels, {listed(sorted(labels))}")
    return labels[named]
