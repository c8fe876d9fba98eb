"""Splitting a data set once, for every method."""

import copy
import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import TimeSeriesSplit
from sklearn.utils.validation import check_consistent_length

from .._checks import check_choice
from ..data import (
    Split,
    encode_groups,
    encode_labels,
    first_rows,
    originals,
    prepare,
    split,
    stratified_folds,
    warn_of_split_copies,
    with_copies,
)
from ..metrics import by_rarity
from ._datasets import Dataset


def derived_seed(*parts: int | str) -> int:
    """Give a seed that depends on these values alone, and is small enough for any library."""
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:4]) >> 2


@dataclass
class Folds:
    """Repeated stratified folds, which keep groups whole if there are any."""

    folds: int = 5
    repeats: int = 2
    random_state: int | None = None

    def split(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Iterator[Split]:
        """Yield training and test rows. Without groups they are scikit-learn's own."""
        state = np.random.RandomState(self.random_state)
        for _ in range(self.repeats):
            yield from stratified_folds(y, groups, self.folds, state)


@dataclass
class HoldOuts:
    """Repeated stratified hold-outs, with every class on both sides and groups whole."""

    test_share: float = 0.3
    repeats: int = 10
    random_state: int | None = None

    def split(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Iterator[Split]:
        """Yield training and test rows."""
        for repeat in range(self.repeats):
            seed = derived_seed(self.random_state or 0, repeat)
            yield split(y, self.test_share, groups=groups, random_state=seed)


@dataclass(frozen=True, eq=False)
class Problem:
    """A checked data set with its splits."""

    X: Any
    y: np.ndarray
    classes: list[Any]
    positive: Any
    positive_is_named: bool
    groups: np.ndarray | None
    splits: list[Split]
    may_drift: bool  # The test rows are of other groups or a later time, and so may differ.
    warnings: list[str]


def pose(name: str, dataset: Dataset, splits: Any, seed: int, *, keep_copies: bool) -> Problem:
    """Check a data set and split it. An error names the data set."""
    said: list[str] = []
    try:
        classes, codes = encode_labels(dataset.y)
        groups = None if dataset.groups is None else encode_groups(dataset.groups)
        check_consistent_length(dataset.X, codes, groups)
        y, labels, positive = classes[codes], classes.tolist(), dataset.positive
        if len(labels) < 2:
            raise ValueError(f"y needs at least two classes, and holds {labels}")
        if positive is None:
            positive = labels[by_rarity(np.bincount(codes), labels)[0]]
        elif positive not in labels:
            raise ValueError(f"the positive class {positive!r} is not among the labels {labels}")
        given = dataset.folds is not None and (splits is None or isinstance(splits, str))
        sources = _examined(name, dataset.X, y, said)
        is_ours = not given and isinstance(splits, Folds | HoldOuts | None)
        if is_ours and groups is None and not keep_copies:
            rows = first_rows(sources)
            drawn = _split(Dataset(rows, None), y[rows], None, splits, seed)
            drawn = [[with_copies(rows[side], sources) for side in pair] for pair in drawn]
        else:
            drawn = _split(dataset, y, groups, splits, seed)
        pairs = [_checked(n, pair, len(y), given) for n, pair in enumerate(drawn)]
        with _naming(name, said):
            if groups is not None:
                _check_groups(groups, pairs, by_time=isinstance(splits, TimeSeriesSplit))
            warn_of_split_copies(sources, y, pairs)
        if not pairs:
            raise ValueError("there are no splits")
    except ValueError as error:
        raise ValueError(f"data set {name!r}: {error}") from None
    positive = labels[labels.index(positive)]
    may_drift = groups is not None or isinstance(splits, TimeSeriesSplit)
    is_named = dataset.positive is not None
    return Problem(dataset.X, y, labels, positive, is_named, groups, pairs, may_drift, said)


def _examined(name: str, X: Any, y: np.ndarray, said: list[str]) -> np.ndarray:
    """Warn of what is wrong with a table, once for all methods, and return its `originals`."""
    try:
        with _naming(name, said):
            return prepare(X, y, min_class_rows=1).originals
    except (TypeError, ValueError, MemoryError):  # Such as texts, which a user's pipeline reads.
        return originals(X, y)


@contextmanager
def _naming(name: str, said: list[str]) -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    for warning in caught:
        said.append(f"data set {name!r}: {warning.message}")
        warnings.warn(said[-1], stacklevel=5)


def _split(dataset: Dataset, y: np.ndarray, groups: Any, splits: Any, seed: int) -> list[Any]:
    if splits is None:
        splits = Folds() if dataset.folds is None else "given"
    if isinstance(splits, str):
        check_choice("splits", splits, ["given"])
        if dataset.folds is None:
            raise ValueError("the splits are to be as given, but it has no folds of its own")
        return list(dataset.folds)
    if not hasattr(splits, "split"):
        raise TypeError(f"splits must be a scikit-learn splitter, 'given' or None, not {splits!r}")
    # Left unseeded or shared, it would give other splits on every run and nothing could resume.
    splitter = copy.deepcopy(splits)
    if getattr(splitter, "random_state", 0) is None:
        splitter.random_state = seed
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")  # An error below.
        return list(splitter.split(dataset.X, y, groups))


def _checked(number: int, pair: Any, n_rows: int, given: bool) -> Split:
    train, test = map(np.asarray, pair)
    for rows in train, test:
        numbers = rows.ndim == 1 and rows.size and rows.dtype.kind in "iu"
        if not numbers or rows.min() < 0 or rows.max() >= n_rows:
            raise ValueError(f"each side of split {number} needs row numbers below {n_rows}")
    if np.isin(test, train).any():
        leak = f"split {number} tests on rows that it trains on"
        if not given:
            raise ValueError(leak)
        # Published figures use published folds as they are, and KEEL's abalone9-18 overlaps.
        warnings.warn(leak, stacklevel=2)
    return train.astype(np.int64), test.astype(np.int64)


def _check_groups(groups: np.ndarray, pairs: list[Split], *, by_time: bool) -> None:
    """Refuse a group on both sides, unless time puts it there, as it will when a model is used."""
    known = [np.isin(groups[test], groups[train]) for train, test in pairs]
    leaking = [number for number, rows in enumerate(known) if rows.any()]
    if leaking and not by_time:
        raise ValueError(
            f"split {leaking[0]} puts a group on both sides; "
            "use a splitter that knows groups, such as StratifiedGroupKFold"
        )
    if leaking:
        rows = np.concatenate(known)
        warnings.warn(
            f"{rows.sum():,} of {len(rows):,} test rows are of a group with earlier rows in "
            "training, so the scores are for later rows and not for new groups",
            stacklevel=2,
        )
