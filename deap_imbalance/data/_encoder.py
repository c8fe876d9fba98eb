"""Turning a table of numbers, dates and categories into a matrix."""

import hashlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types
from scipy.special import bdtrc
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .._memory import require_memory
from ._column import Column, Misfit, typed
from ._dates import seconds
from ._source import listed, shown
from ._spellings import MISSING, meaning, respelled

# An identifier has more distinct texts than both of these.
_IDENTIFIER_SHARE, _IDENTIFIER_COUNT = 0.8, 10
# Below this, squares lose their digits.
_TINY = 1e-150


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encode a table as floats, learning everything from the training rows.

    Numbers, booleans and dates give one column each, also if they are written as text, with
    missing values filled by the median. Categories and other text give a 0/1 column for each
    value, all 0 for a missing or unseen one. What is constant in training stays so in new rows.
    A column that is an identifier is left out, and only the 100 commonest values of any other
    are kept, each with a warning.

    Parameters
    ----------
    scale : bool, default=True
        Standardise every output column.

    Attributes
    ----------
    categories_ : list
        For each input column, the values that it is expanded to, or None if it is numeric.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20, None, 40], "sex": ["f", "m", None]})
    >>> TableEncoder(scale=False).fit_transform(table)
    array([[20.,  1.,  0.],
           [30.,  0.,  1.],
           [40.,  0.,  0.]])
    """

    # A stored run's spellings of a missing value. With them, columns are found by name.
    _missing: Sequence[str] | None = None
    _columns: list[Any] | None
    _most_categories: int | None = 100

    def __init__(self, *, scale: bool = True) -> None:
        self.scale = scale

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the categories, medians and scales of `X`."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Learn from `X` and return it encoded."""
        table = self._checked(X, reset=True)
        self.categories_: list[list[Any] | None] = [None] * table.shape[1]
        # By position: how often each category was seen, and whether a date's day came first.
        self._counts: dict[int, dict[Any, int]] = {}
        self._day_first: dict[int, bool | None] = {}
        if isinstance(table, pd.DataFrame):
            columns = [self._learn(*each) for each in enumerate(c for _, c in table.items())]
            table = pd.DataFrame(dict(enumerate(c.array for c in columns)), copy=False)
        self._constant = np.zeros(sum(self._widths()), bool)
        matrix = self._expand(table)
        missing = np.isnan(matrix)
        matrix[:, missing.all(axis=0)] = 0
        # A column at a time, so that a large table is never copied whole.
        self._medians = np.array([_median(column) for column in matrix.T])
        np.copyto(matrix, self._medians, where=missing)
        self._constant = matrix.min(axis=0) == matrix.max(axis=0)
        # Taken before standardising, whose last bits can differ between processors.
        self._digest = hashlib.sha256(matrix.data).hexdigest()
        self._means, self._scales = np.zeros(matrix.shape[1]), np.ones(matrix.shape[1])
        if self.scale:
            self._means = matrix.mean(axis=0)
            matrix -= self._means
            spread = np.sqrt(np.einsum("ij,ij->j", matrix, matrix) / len(matrix))
            if not np.isfinite(spread).all():
                raise ValueError("X holds values too large to standardise (beyond about 1e150)")
            for tiny in np.flatnonzero((spread < _TINY) & ~self._constant):
                peak = np.abs(matrix[:, tiny]).max()
                spread[tiny] = peak * (matrix[:, tiny] / peak).std() or peak
            # A constant column can seem to vary, through the rounding of its mean.
            self._scales = np.where(self._constant, 1.0, spread)
            matrix /= self._scales
        return matrix

    def transform(self, X: Any) -> np.ndarray:
        """Return `X` encoded, as a new array of floats."""
        check_is_fitted(self)
        matrix = self._expand(self._checked(X, reset=False))
        np.copyto(matrix, self._medians, where=np.isnan(matrix) | self._constant)
        matrix -= self._means
        matrix /= self._scales
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the output columns' names, ``column=value`` for a category."""
        check_is_fitted(self)
        if input_features is None:
            input_features = self.column_names()
        names = []
        for name, values in zip(input_features, self.categories_, strict=True):
            names += [str(name)] if values is None else [f"{name}={value}" for value in values]
        return np.array(names, dtype=object)

    def column_names(self) -> list[str]:
        """Return the input columns' names, ``x0``, ``x1`` and so on if they had none."""
        return [*map(str, self._columns or (f"x{i}" for i in range(self.n_features_in_)))]

    def read(self, X: Any, positions: Iterable[int] | None = None) -> pd.DataFrame:
        """Return columns by position, read as for `transform` but in their own units.

        They hold floats, dates in UTC, or categories as spelt in training, and missing values
        stay missing. By default they are all but those left out.
        """
        table, widths = pd.DataFrame(self._checked(X, reset=False)), self._widths()
        starts, columns = np.cumsum([0, *widths]), {}
        for position in np.flatnonzero(widths).tolist() if positions is None else positions:
            column = table.iloc[:, position]
            if categories := self.categories_[position]:
                values = _spelt(column, categories, self._counts[position])
            elif np.isinf(values := self._numbers(column, position, starts[position])).any():
                raise ValueError(f"column {column.name!r} holds an infinite value")
            elif position in self._day_first:
                values = np.floor(values).astype("M8[s]")
            columns[position] = pd.Series(values, dtype=values.dtype)
        return pd.DataFrame(columns, index=range(len(table)))

    def to_dict(self) -> dict[str, Any]:
        """Return what `read` needs, as JSON data."""
        return {
            "names": self._columns and list(map(_plain, self._columns)),
            "categories": [each and list(map(_plain, each)) for each in self.categories_],
            "counts": [
                [position, [[_plain(value), int(count)] for value, count in counts.items()]]
                for position, counts in self._counts.items()
            ],
            "day_first": list(map(list, self._day_first.items())),
            "medians": self._medians.tolist(),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Return an encoder that can `read` as the one that gave `to_dict` did."""
        self = cls(scale=False).set_output(transform="default")
        names, self.categories_ = stored["names"], stored["categories"]
        row = np.zeros((1, len(self.categories_)))
        self._checked(pd.DataFrame(row, columns=names) if names else row, reset=True)
        self._counts = {position: dict(counts) for position, counts in stored["counts"]}
        self._day_first, self._medians = dict(stored["day_first"]), np.array(stored["medians"])
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, *, reset: bool) -> np.ndarray | pd.DataFrame:
        """Return a numeric array or a frame, with the training columns unless `reset`."""
        columns = None
        if isinstance(X, pd.DataFrame) and self._missing is not None and not reset:
            X = _as_in_run(X, self._columns, self._missing)
        if isinstance(X, pd.DataFrame):
            if X.empty:
                raise ValueError(f"X is empty: it has {len(X)} rows and {X.shape[1]} columns")
            columns = X.columns.tolist()
            numeric = all(isinstance(t, np.dtype) and t.kind in "iuf" for t in set(X.dtypes))
            table = X.to_numpy() if numeric else X.infer_objects()
        else:
            # A list of rows with a text in it would otherwise become text throughout.
            dtype = object if isinstance(X, list | tuple) else None
            table = check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X")
            if table.dtype.kind not in "biuf":
                table = pd.DataFrame(table).infer_objects()
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset:
            self._columns = columns
        elif columns and self._columns and columns != self._columns:
            # scikit-learn compares names only where they are strings.
            raise ValueError(f"X has the columns {columns}, but fit saw {self._columns}")
        return table

    def _learn(self, position: int, column: pd.Series) -> pd.Series:
        """Note a column's type and categories, and return it with that type."""
        column, day_first = (column, None) if _is_numeric(column) else typed(column)
        if column.dtype.kind == "M":
            self._day_first[position] = day_first
        elif not _is_numeric(column):
            codes, values = pd.factorize(column)
            counts = dict(zip(values.tolist(), np.bincount(codes[codes >= 0]), strict=True))
            self.categories_[position] = _categories(column.name, counts, self._most_categories)
            self._counts[position] = counts if self.categories_[position] else {}
        return column

    def _widths(self) -> list[int]:
        return [1 if values is None else len(values) for values in self.categories_]

    def _expand(self, table: np.ndarray | pd.DataFrame) -> np.ndarray:
        """Return the table as a new matrix, with NaN for its missing numbers."""
        widths = self._widths()
        if not sum(widths):
            raise ValueError("X has no usable column: each is an identifier or empty")
        require_memory(
            10 * len(table) * sum(widths),
            f"encoding {len(table):,} rows as {sum(widths):,} columns",
            "pass fewer rows, or leave out the columns with the most categories",
        )
        starts = np.cumsum([0, *widths])
        if isinstance(table, np.ndarray) and not self._counts and not self._day_first:
            matrix = np.array(table, dtype=float, order="C")
        else:
            matrix = np.zeros((len(table), starts[-1]))
            for position, (_, column) in enumerate(pd.DataFrame(table).items()):
                start, values = starts[position], self.categories_[position]
                if self._constant[start : starts[position + 1]].all():
                    continue  # Whatever it holds now can have no effect.
                if values is None:
                    matrix[:, start] = self._numbers(column, position, start)
                else:
                    codes = category_codes(column, values, self._counts[position])
                    known = np.flatnonzero(codes >= 0)
                    matrix[known, start + codes[known]] = 1
        if (infinite := np.isinf(matrix)).any():
            row, output = np.argwhere(infinite)[0]
            name = self.get_feature_names_out()[output]
            raise ValueError(f"column {name!r} holds an infinite value, first in row {row}")
        return matrix

    def _numbers(self, column: pd.Series, position: int, output: int) -> np.ndarray:
        if column.dtype.kind == "M":
            return seconds(column)
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        dated = position in self._day_first
        # Numbers for dates are seconds, unless they are too small, as 20241231 is.
        if _is_numeric(column) and not (dated and column.dropna().abs().lt(1e8).all()):
            return column.to_numpy(dtype=float, na_value=np.nan)
        text = Column.as_written(column)
        try:
            if dated:
                return seconds(pd.Series(text.dates(self._day_first[position])))
            if {"true", "false"} & set(map(str.lower, text.values)):
                return pd.Series(text.booleans()).to_numpy(dtype=float, na_value=np.nan)
            return text.numbers(text.decimal, self._medians[output])
        except Misfit as misfit:
            raise ValueError(
                f"column {column.name!r} {'held dates' if dated else 'was numeric'} in training, "
                f"but {shown(misfit.value)} {misfit.complaint}"
            ) from None


def _median(column: np.ndarray) -> float:
    ordered = np.sort(column[~np.isnan(column)])  # Ten times as quick as nanmedian when small.
    return ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2


def _is_numeric(column: pd.Series) -> bool:
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in column {column.name!r}")
    if column.dtype != object:
        return column.dtype.kind in "biufm"
    present = column.dropna()
    if not all(types.is_hashable(value) for value in present):
        raise TypeError(
            f"each cell of the X argument must be a string or a number, "
            f"unlike those of column {column.name!r}"
        )
    return types.infer_dtype(present) == "decimal" or all(
        isinstance(value, Real | np.bool_) for value in present
    )


def _categories(name: Any, counts: dict[Any, int], most: int | None) -> list[Any]:
    """Return the values that a column expands to."""
    if len(counts) > max(_IDENTIFIER_COUNT, _IDENTIFIER_SHARE * (rows := sum(counts.values()))):
        warnings.warn(
            f"column {name!r} is left out: with {len(counts):,} different values in "
            f"{rows:,} rows, it looks like an identifier",
            stacklevel=2,
        )
        return []
    if most and len(counts) > most:
        warnings.warn(
            f"column {name!r} has {len(counts):,} categories; "
            f"all but the {most} commonest count as unseen",
            stacklevel=2,
        )
    ranked = sorted(counts, key=lambda value: (-counts[value], str(value)))
    return sorted(ranked[:most], key=str)


def category_codes(column: pd.Series, categories: list[Any], counts: dict[Any, int]) -> np.ndarray:
    """Return each cell's position among the categories, or -1; warn if too many are new."""
    codes, found = pd.factorize(column)
    values = respelled(found.tolist(), counts)
    new = [i for i, v in enumerate(values) if v not in counts and str(v).strip() not in MISSING]
    if new:
        unseen, rows = np.isin(codes, new).sum(), (codes >= 0).sum()
        # Good and Turing: about as many rows are new as had a value of their own in training.
        usual = (list(counts.values()).count(1) + 1) / (sum(counts.values()) + 1)
        chance = bdtrc(unseen - 1, rows, usual)
        if unseen >= 0.05 * rows and chance < (0.05 if 2 * unseen > rows else 0.001):
            warnings.warn(
                f"column {column.name!r}: {unseen / rows:.0%} of the values were not seen in "
                f"training and count as missing: {listed(values[i] for i in new)}; "
                f"training had {listed(categories)}",
                stacklevel=2,
            )
    position = {value: number for number, value in enumerate(categories)}
    return np.array([*(position.get(value, -1) for value in values), -1])[codes]


def _spelt(column: pd.Series, categories: list[Any], counts: dict[Any, int]) -> np.ndarray:
    """Return the cells as plain values, spelt as in training, and None where they are missing."""
    category_codes(column, categories, counts)  # For its warning.
    codes, found = pd.factorize(column)
    values = [
        _plain(value) if value in counts or str(value).strip() not in MISSING else None
        for value in respelled(found.tolist(), counts)
    ]
    return np.array([*values, None], dtype=object)[codes]


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


def _as_in_run(X: pd.DataFrame, names: Any, missing: Sequence[str]) -> pd.DataFrame:
    """Return the named columns, with NaN for a run's spellings of a missing value."""
    if any(isinstance(name, str) for name in X) or set(names) <= set(map(str, X)):
        X = X.rename(columns=lambda name: respelled([name], names)[0])
        if absent := [name for name in names if name not in X]:
            raise ValueError(f"X lacks the training data's {listed(absent)}")
        X = X[names]
    if not missing:
        return X
    numbers = {each for each in map(meaning, missing) if isinstance(each, float)}

    def blanked(column: pd.Series) -> pd.Series:
        values = column.dropna().unique()
        marked = [v for v in values if str(v).strip() in missing or meaning(v) in numbers]
        return column.mask(column.isin(marked)) if marked else column

    return X.apply(blanked)
