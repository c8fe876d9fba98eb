"""From a run's data and its options to training and test rows."""

import os
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import data
from .._checks import check_choice, check_count
from ..data import listed
from ..metrics import by_rarity
from ..runs import Rows

_TEST_SHARE = 0.3
_FEWEST_TRAINING_ROWS = 2


@dataclass(frozen=True)
class Source:
    """A run's table, how to read it, and how to choose its test rows."""

    data: Any  # A bundled name, a path, or a pair (X, y).
    reading: dict[str, Any] = field(default_factory=dict)
    test: Any = None
    test_share: float | None = None
    fold: int | None = None
    cv: int | None = None
    time: str | None = None
    groups: str | None = None

    def __post_init__(self) -> None:
        if len([*self.splitting, *filter(None, [self.test])]) > 1:
            raise ValueError("give only one of `test=`, `test_share=`, `fold=` and `cv=`")
        for name, least in ("fold", 1), ("cv", 2):
            if name in self.splitting:
                check_count(name, self.splitting[name], least)

    @property
    def name(self) -> str:
        """The data as it was named, or a placeholder for a table in memory."""
        return "DATA" if isinstance(self.data, tuple) else os.fspath(self.data)

    @property
    def splitting(self) -> dict[str, Any]:
        """The options that were given for the split."""
        options = {"test_share": self.test_share, "fold": self.fold, "cv": self.cv}
        return {name: value for name, value in options.items() if value is not None}


def read_input(source: Source, parameters: dict[str, Any]) -> tuple[Rows, dict[str, Any]]:
    """Return the rows, and the entries of run.json that describe them."""
    options, keeps = source.reading, bool(parameters.get("keep_copies"))
    seed = parameters["random_state"]
    X, y, folds = _read(source)
    _check_labels(y, source.name)
    if source.groups is not None:
        check_choice("`groups=` column", source.groups, X.columns)
    if source.time is not None:
        _check_time(source, X)
    if source.test is not None:
        X_test, y_test = _read_test(source, options, X, y)
        labels = pd.concat([y, y_test])
        originals = _originals(pd.concat([X, X_test], join="inner"), labels, source)
        train, test = np.split(np.arange(len(originals)), [len(y)])
        split = f"tested on {Path(source.test).name}"
    else:
        labels, originals = y, _originals(X, y, source)
        apart = np.arange(len(y)) if keeps else originals
        train, test, split = _split(source, X, y, folds, apart, seed)
        X, y, X_test, y_test = X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test]
    if source.time is not None:
        X = X.drop(columns=source.time)
    groups, scored = None, X if source.cv else X_test
    units = originals[train if source.cv else test]
    if source.groups is not None:
        units = pd.factorize(scored[source.groups])[0] if source.groups in scored else units
        groups, X = X[source.groups], X.drop(columns=source.groups)
        _check_groups(groups, X_test)
    X, X_test = _without_identifiers(X, X_test)
    if untested := set(y.unique().tolist()) - set(y_test.unique().tolist()) if len(y_test) else ():
        warnings.warn(f"the test rows hold no {listed(sorted(untested))}", stacklevel=1)

    reading: dict[str, Any] = {"missing": [], "categorical": [], "drop": []} | options
    given = {"data": source.name, "test": source.test, "time": source.time}
    reading |= {name: str(value) for name, value in given.items() if value is not None}
    rows = replace(Rows.of((X, y), (X_test, y_test), groups), units=units)
    if source.cv:
        apart = np.arange(len(y)) if keeps and groups is None else units
        rows = replace(rows, folds=_folds(y, apart, source.cv, seed))
    splits = [(rows.folds != fold, rows.folds == fold) for fold in range(source.cv or 0)]
    data.warn_of_split_copies(originals, labels, splits or [(train, test)])
    return rows, {
        "data": Path(source.name).absolute().name,
        "split": split,
        "splitting": source.splitting,
        "positive": _positive(
            y[keeps | ~pd.Index(originals[train]).duplicated()], parameters.get("positive")
        ),
        "copies": len(originals) - len(data.first_rows(originals)),
        "reading": {**reading, "target": y.name, "groups": source.groups},
    }


def _read(source: Source) -> tuple[pd.DataFrame, pd.Series, Any]:
    if isinstance(source.data, tuple):
        return *data.as_read(*source.data), None
    is_for_the_test_file = source.data in data.NAMES and source.test is not None
    reading = {} if is_for_the_test_file else source.reading
    return data.open_table(source.data, groups=source.groups, **reading)


def _read_test(
    source: Source, options: dict[str, Any], X: pd.DataFrame, y: pd.Series
) -> tuple[pd.DataFrame, pd.Series]:
    if source.groups is not None:
        with suppress(ValueError):  # A test file need not say whose its rows are.
            return data.read(source.test, like=(X, y), **options)
        X = X.drop(columns=source.groups)
    return data.read(source.test, like=(X, y), **options)


def _originals(X: pd.DataFrame, y: pd.Series, source: Source) -> np.ndarray:
    """Find the rows that are copies to a model, which sees no identifier and no group."""
    with warnings.catch_warnings(action="ignore"):  # The fit gives them, for its own rows.
        return data.prepare(X.drop(columns=source.groups or [], errors="ignore"), y).originals


def _without_identifiers(X: pd.DataFrame, X_test: pd.DataFrame) -> tuple[pd.DataFrame, ...]:
    """Empty the columns that the encoder would leave out, so that nothing of them is stored."""
    X, X_test = X.copy(deep=False), X_test.copy(deep=False)
    for name, column in list(X.items()):
        may_name = column.dtype == "category" or data.numbers_subjects(name)
        if may_name and (warning := data.why_left_out(name, data.value_counts(column), len(X))):
            warnings.warn(warning, stacklevel=1)
            X[name], X_test[name] = (pd.Categorical([None] * len(t)) for t in (X, X_test))
    return X, X_test


def _check_time(source: Source, X: pd.DataFrame) -> None:
    check_choice("`time=` column", source.time, [name for name in X if name != source.groups])
    if source.test or source.fold or source.cv or source.test_share == 0:
        raise ValueError(
            "`time=` chooses the test rows, so it cannot go with `test=`, `fold=`, `cv=` "
            "or `test_share=0`"
        )


def _check_labels(y: pd.Series, name: str) -> None:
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
        f"{name}: column {y.name!r} {fault}; if the labels are in another, name it with `target=`"
    )


def _split(
    source: Source, X: pd.DataFrame, y: pd.Series, folds: Any, originals: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, str]:
    """Return the training rows, the test rows, and how they were chosen."""
    if source.cv:
        by = "" if source.groups is None else f" by {source.groups}"
        return np.arange(len(y)), np.arange(0), f"{source.cv}-fold cross-validation{by}"
    if folds and source.test_share is None and source.time is None:
        if (fold := source.fold or 1) > len(folds):
            raise ValueError(f"`fold={fold}`: {source.name} has {len(folds)} folds")
        train, test = folds[fold - 1]
        return train, test, f"fold {fold} of {len(folds)}"
    if source.fold is not None:
        raise ValueError(f"`fold=` needs a folder of KEEL folds, which {source.name} is not")
    share = _TEST_SHARE if source.test_share is None else source.test_share
    if share == 0:
        return np.arange(len(y)), np.arange(0), "nothing held out"
    if source.time is not None:
        train, test = data.split_by_time(X[source.time], y, share)
        return train, test, f"the latest {100 * share:g}% by {source.time} held out"
    if source.groups is not None:
        train, test = data.split(y, share, groups=X[source.groups], random_state=seed)
        return train, test, f"{100 * share:g}% held out by {source.groups}"
    rows = data.first_rows(originals)
    train, test = (rows[side] for side in data.split(y.iloc[rows], share, random_state=seed))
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
        raise ValueError(f"the `groups=` column {groups.name!r} has a missing value")
    if groups.name in X_test and (shared := set(groups) & set(X_test[groups.name])):
        warnings.warn(
            f"{len(shared)} group(s) of {groups.name!r} are in both the training and the test "
            "rows, so the test scores may be optimistic",
            stacklevel=1,
        )


def _folds(y: pd.Series, units: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return each row's fold, with every unit whole and the rarest classes spread most evenly."""
    units = pd.factorize(units)[0]
    spread = pd.Series(units).groupby(y.to_numpy()).nunique().sort_values(kind="stable")
    if spread.iloc[0] < (needed := max(count, 4)):
        raise ValueError(
            f"`cv={count}` needs {needed} distinct rows or groups of each class, "
            f"and {spread.index.tolist()[0]!r} has {spread.iloc[0]}"
        )
    places = spread.index.get_indexer(y.to_numpy())
    return data.turns(places, units, np.random.default_rng(seed)) % count


def _positive(y: pd.Series, named: Any) -> Any:
    """Return the label that the user named, or else the rarest."""
    if named is not None:
        return data.label_named(y, named)
    counts = y.value_counts().sort_index()
    labels = counts.index.tolist()
    return labels[by_rarity(counts.tolist(), labels)[0]]
