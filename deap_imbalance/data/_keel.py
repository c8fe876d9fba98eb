"""A folder of KEEL folds as one table and its splits."""

import re
import warnings
from collections import Counter
from pathlib import Path
from statistics import multimode

import numpy as np
import pandas as pd

from ._folds import Split
from ._source import listed, shown

_FOLD_FILE = re.compile(r"([^.].*?)([0-9]+)(tra|tst)\.(?:dat|arff)", re.IGNORECASE)


def fold_files(folder: Path) -> list[Path]:
    """Return the folder's files as training, test, training, test, ... in the folds' order."""
    found: dict[str, dict[int, dict[str, Path]]] = {}
    for path in sorted(folder.iterdir()):
        if match := _FOLD_FILE.fullmatch(path.name):
            found.setdefault(match[1], {}).setdefault(int(match[2]), {})[match[3].lower()] = path
    if not found:
        raise ValueError(f"{folder}: no KEEL folds, such as NAME-5-1tra.dat and NAME-5-1tst.dat")
    if len(found) > 1:
        sets = listed(prefix + "*" for prefix in found)
        raise ValueError(f"{folder}: several sets of folds, {sets}; give each its own folder")
    [(prefix, folds)] = found.items()
    for pair in folds.values():
        if len(pair) == 1:
            [(part, path)] = pair.items()
            other = "test" if part == "tra" else "training"
            raise ValueError(f"{path}: its {other} file is missing")
    if (promised := re.search(r"-([0-9]+)-$", prefix)) and int(promised[1]) != len(folds):
        warnings.warn(f"{folder}: found {len(folds)} of {promised[1]} folds", stacklevel=3)
    return [folds[fold][part] for fold in sorted(folds) for part in ("tra", "tst")]


def stack(frames: list[pd.DataFrame], paths: list[Path]) -> pd.DataFrame:
    """Join the files' tables, whose headers may order columns and list categories differently."""
    first = frames[0]
    for frame, path in zip(frames, paths, strict=True):
        if odd := sorted(set(frame) ^ set(first)):
            raise ValueError(f"{path}: only one of this file and {paths[0].name} has {listed(odd)}")
        for name in first:
            if frame[name].dtype.name != first[name].dtype.name:
                raise ValueError(f"{path}: {shown(name)} has another type in {paths[0].name}")
    stacked = pd.concat(frames, ignore_index=True)
    for name in first.select_dtypes("category"):
        categories = dict.fromkeys(c for frame in frames for c in frame[name].cat.categories)
        stacked[name] = pd.Categorical(stacked[name].astype(object), categories=list(categories))
    return stacked


def share_rows(
    X: pd.DataFrame, y: pd.Series, sizes: list[int], folder: Path
) -> tuple[np.ndarray, list[Split]]:
    """Find the one table that the stacked files, of these sizes, were cut from.

    Returns which of the stacked rows make that table, and each file as rows of it. Equal rows
    are told apart by count: the table has as many copies as most folds have, and the test
    files take them in turn, so that they partition the table wherever they can.
    """
    codes = np.column_stack([pd.factorize(column)[0] for column in (y, *(X[name] for name in X))])
    _, example, keys = np.unique(codes, axis=0, return_index=True, return_inverse=True)
    files = [part.tolist() for part in np.split(keys, np.cumsum(sizes)[:-1])]
    folds = list(zip(files[::2], files[1::2], strict=True))
    counts = [Counter(train + test) for train, test in folds]
    copies = [
        max(multimode(count[key] for count in counts if key in count))
        for key in range(len(example))
    ]

    table: dict[tuple[int, int], int] = {}

    def take(file: list[int], turn: Counter[int]) -> np.ndarray:
        rows = []
        for key in file:
            rows.append(table.setdefault((key, turn[key] % copies[key]), len(table)))
            turn[key] += 1
        return np.array(rows)

    turn: Counter[int] = Counter()
    tests = [(take(test, turn), turn.copy()) for _, test in folds]
    splits = [
        (take(train, next_turn), test)
        for (train, _), (test, next_turn) in zip(folds, tests, strict=True)
    ]
    for fold, (train, test) in enumerate(splits, 1):
        if leaked := np.isin(test, train).sum():
            flaw = f"{leaked} of the {len(test)} test rows of fold {fold} are in its training file"
        elif absent := len(table) - len(np.union1d(train, test)):
            flaw = f"fold {fold} lacks {absent} of the {len(table)} rows that the folds hold"
        else:
            continue
        warnings.warn(f"{folder}: {flaw}; the splits are kept as the files give them", stacklevel=3)
        break
    return example[[key for key, _ in table]], splits
