"""A run's training and test rows, as exact plain data."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data import seconds


@dataclass(frozen=True, eq=False)
class Rows:
    """The training rows and then the test rows. Floats hold every kind of cell exactly."""

    cells: np.ndarray
    labels: np.ndarray  # Codes into classes.
    groups: np.ndarray | None  # Of the training rows.
    test_rows: np.ndarray  # Where each test row was in its source, counting from 0.
    columns: list[dict[str, Any]]
    classes: list[Any]
    folds: np.ndarray | None = None  # Of a cross-validated run, which has no test rows.
    units: np.ndarray | None = None  # Of the `scored` rows: equal for one group, or for copies.

    @classmethod
    def of(
        cls,
        train: tuple[pd.DataFrame, pd.Series],
        test: tuple[pd.DataFrame, pd.Series],
        groups: pd.Series | None,
    ) -> Self:
        """Take tables as the readers give them, the test table indexed by its row numbers."""
        (X, y), (X_test, y_test) = train, test
        cells, columns = np.empty((len(X) + len(X_test), X.shape[1]), order="F"), []
        for position, name in enumerate(X):
            cells[:, position], description = _encoded(X[name], X_test[name])
            columns.append({"name": name, **description})
        classes = sorted(y.unique().tolist())
        labels = pd.Index(classes).get_indexer(pd.concat([y, y_test]))
        codes = None if groups is None else pd.factorize(groups)[0]
        return cls(cells, labels, codes, X_test.index.to_numpy(), columns, classes)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            layout = json.loads(stored["layout"].tobytes())
            arrays = stored["cells"], stored["labels"], stored.get("groups"), stored["test_rows"]
            optional = stored.get("folds"), stored.get("units")
        return cls(*arrays, layout["columns"], layout["classes"], *optional)

    def save(self, path: Path) -> None:
        """Write an ``.npz`` file with no pickle in it."""
        layout = json.dumps({"columns": self.columns, "classes": self.classes})
        arrays: dict[str, Any] = {
            "layout": np.frombuffer(layout.encode(), np.uint8),
            "cells": self.cells,
            "labels": self.labels,
            "test_rows": self.test_rows,
        }
        for name in "groups", "folds", "units":
            if (array := getattr(self, name)) is not None:
                arrays[name] = array
        np.savez(path, **arrays)

    @property
    def train(self) -> slice:
        """Where the training rows are."""
        return slice(len(self.labels) - len(self.test_rows))

    @property
    def test(self) -> slice:
        """Where the test rows are."""
        return slice(self.train.stop, None)

    @property
    def scored(self) -> slice:
        """Where the rows behind the test scores are: with cross-validation, everywhere."""
        return self.test if self.folds is None else self.train

    def fold(self, number: int) -> Self:
        """Return the rows with one of `folds` as the test rows."""
        kept, held = np.flatnonzero(self.folds != number), np.flatnonzero(self.folds == number)
        order = np.concatenate([kept, held])
        parts: dict[str, Any] = {"cells": self.cells[order], "labels": self.labels[order]}
        parts["groups"] = None if self.groups is None else self.groups[kept]
        return replace(self, **parts, test_rows=held, folds=None, units=None)

    def training(self) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the training rows and their labels, as an estimator takes them."""
        return self.table(self.train), self.named(self.labels[self.train])

    def table(self, part: slice | np.ndarray) -> pd.DataFrame:
        """Return some rows with the user's column names and categories."""
        pairs = zip(self.cells[part].T, self.columns, strict=True)
        columns = {column["name"]: _decoded(cells, column) for cells, column in pairs}
        return pd.DataFrame(columns, copy=False)

    def named(self, codes: np.ndarray) -> np.ndarray:
        """Return the user's labels for codes."""
        return pd.Index(self.classes).to_numpy()[codes]


def _encoded(train: pd.Series, test: pd.Series) -> tuple[np.ndarray, dict[str, Any]]:
    if isinstance(train.dtype, pd.CategoricalDtype):
        values = list(dict.fromkeys(train.cat.categories.tolist() + test.cat.categories.tolist()))
        codes = np.concatenate(
            [part.cat.set_categories(values).cat.codes for part in (train, test)]
        )
        return np.where(codes < 0, np.nan, codes), {"type": "category", "categories": values}
    if train.dtype.kind == "M":
        return np.concatenate([seconds(train), seconds(test)]), {"type": "date"}
    numbers = np.concatenate([part.to_numpy(float, na_value=np.nan) for part in (train, test)])
    return numbers, {"type": "boolean" if train.dtype.kind == "b" else "number"}


def _decoded(cells: np.ndarray, column: dict[str, Any]) -> Any:
    if column["type"] == "category":
        codes = np.nan_to_num(cells, nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, column["categories"])
    if column["type"] == "boolean":
        return pd.arrays.BooleanArray(cells == 1, np.isnan(cells))
    if column["type"] == "date":
        return (cells * 1e6).round().astype("M8[us]")
    return cells
