"""Every condition that a card may use, and rows as bytes on which they are quick to test."""

import math
from collections.abc import Container
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...data import TableEncoder
from ._model import Condition

# Quantiles that lie closer together in the tails, where a rare class often is.
_QUANTILES = (1 - np.cos(np.linspace(0, np.pi, 33))) / 2
_OTHER, _MISSING = 254, 255


class Conditions:
    """The conditions on some columns, as `TableEncoder.read` gives them. No label is used.

    A column's conditions are together and in order, each beside its opposite: that of number
    ``i`` is ``i ^ 1``.

    Attributes
    ----------
    all : list of Condition
    ranges : ndarray of shape (conditions, 3)
        For each, its line in `bins`, the first bin in which it holds, and how many follow.
    families : ndarray of shape (conditions,)
        Rising numbers: one for the tests of a column's values, and one for its missing values.
    """

    def __init__(
        self, columns: pd.DataFrame, encoder: TableEncoder, booleans: Container[int] = ()
    ) -> None:
        self.all: list[Condition] = []
        self._levels: dict[Any, list[Any]] = {}  # A column's thresholds, or its categories.
        ranges = []
        column: Any
        for line, (column, cells) in enumerate(columns.items()):
            if cells.dtype == object:
                self._levels[column] = _categories(cells, encoder.named_values(column))
                tests = _category_tests(cells, self._levels[column])
            else:
                self._levels[column] = _thresholds(cells.dropna().to_numpy())
                tests = _order_tests(cells, self._levels[column])
            if column in booleans:
                tests = [(test[0], bool(test[1]), test[2], test[3]) for test in tests]
            if 0 < cells.isna().sum() < len(cells):
                tests += [("is", None, _MISSING, 0), ("is not", None, 0, _OTHER)]
            self.all += [Condition(column, operator, value) for operator, value, _, _ in tests]
            ranges += [(line, first, further) for _, _, first, further in tests]
        if not ranges:
            raise ValueError("no column of X tells any rows apart, so there is no rule to make")
        self.ranges = np.array(ranges)
        self.families = 2 * self.ranges[:, 0] + [each.value is None for each in self.all]

    def bins(self, columns: pd.DataFrame) -> np.ndarray:
        """Return columns x rows of bytes."""
        bins = np.empty((len(self._levels), len(columns)), np.uint8)
        for line, (column, levels) in zip(bins, self._levels.items(), strict=True):
            cells = columns[column].to_numpy()
            if cells.dtype == object:
                line[:] = pd.Index(levels, dtype=object).get_indexer(cells) % (_OTHER + 1)
            else:
                kind = "M8[s]" if cells.dtype.kind == "M" else float
                line[:] = np.array(levels, kind).searchsorted(cells, side="right")
            line[pd.isna(cells)] = _MISSING
        return bins


def _categories(cells: pd.Series, named: list[Any]) -> list[Any]:
    commonest = cells[cells.isin(named)].value_counts().index[:100]
    return sorted(commonest.tolist(), key=str)


def _category_tests(cells: pd.Series, categories: list[Any]) -> list[tuple[str, Any, int, int]]:
    if len(categories) == 2 and cells.isin(categories).all():
        return [("is", value, code, 0) for code, value in enumerate(categories)]
    return [
        test
        for code, value in enumerate(categories if cells.nunique() > 1 else [])
        for test in [("is", value, code, 0), ("is not", value, code + 1, _OTHER)]
    ]


def _order_tests(cells: pd.Series, thresholds: list[Any]) -> list[tuple[str, Any, int, int]]:
    if thresholds == [1] and cells.dropna().isin([0, 1]).all():
        return [("is", 1, 1, 0), ("is", 0, 0, 0)]
    return [
        test
        for below, value in enumerate(thresholds)
        for test in [(">=", value, below + 1, _OTHER - below - 1), ("<", value, 0, below)]
    ]


def _thresholds(values: np.ndarray) -> list[Any]:
    """Return the roundest value between each two neighbouring quantiles, or values if few."""
    edges = np.unique(values)
    if len(edges) > len(_QUANTILES):
        edges = np.unique(np.sort(values)[np.rint(_QUANTILES * (len(values) - 1)).astype(int)])
    if values.dtype.kind == "M":
        return [_roundest_date(*pair) for pair in pairwise(np.unique(edges.astype("M8[s]")))]
    return [_roundest(*pair) for pair in pairwise(edges.tolist())]


def _roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits that is above `low` and at most `high`."""
    first = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
    middle = low / 2 + high / 2
    near = (
        round((middle + nudge * (high - low)) * parts, digits) / parts
        for digits in range(first, first + 17)
        for parts in (1, 2)  # 150 is rounder than 140.
        for nudge in (0, 1e-6)  # Of two that are as near, the higher may be `high` itself.
    )
    number = next((each for each in near if low < each <= high), high)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _roundest_date(low: np.datetime64, high: np.datetime64) -> str:
    """Return the start of a year, or else of a month, a day and so on."""
    start = next(start for unit in "YMDhms" if (start := high.astype(f"M8[{unit}]")) > low)
    return str(start.astype("M8[s]")).replace("T", " ").removesuffix(" 00:00:00")
