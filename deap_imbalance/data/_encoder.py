"""Turning a table of numbers, dates and categories into a matrix."""

import hashlib
import warnings
from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .._memory import require_memory
from ..storage import NotStorableError, require, require_array, storable
from ._categories import Seen, category_codes, commonest, plain, spelt
from ._column import Column, Misfit, typed
from ._dates import seconds
from ._naming import numbers_subjects, supported, value_counts, why_left_out
from ._new_rows import Reading, aligned
from ._source import shown

# Below this, squares lose their digits.
_TINY = 1e-150
# By whether the day came first, or None if the column did not show it.
_A_DATE = {True: "31/12/2000", False: "12/31/2000", None: pd.Timestamp(0)}


@storable("encoder")
class TableEncoder(TransformerMixin, BaseEstimator):
    """Encode a table as floats, learning everything from the training rows.

    Numbers, booleans and dates give one column each, also if they are written as text, with
    missing values filled by the median. Categories and other text give a 0/1 column for each
    value, all 0 for a missing or unseen one. What is constant in training stays so in new rows.
    A value of under five rows, and under a tenth of all, counts as unseen. A column that is an
    identifier or a subject's id is left out, and only the 100 commonest values of any other are
    kept, each with a warning.

    Parameters
    ----------
    scale : bool, default=True
        Standardise every output column.

    Attributes
    ----------
    categories_ : list
        For each input column, the values that it is expanded to, or None if it is numeric.
    n_rows_seen_ : int

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20, None, 40], "sex": ["f", "m", None]})
    >>> TableEncoder(scale=False).fit_transform(table)
    array([[20.,  1.,  0.],
           [30.,  0.,  1.],
           [40.,  0.,  0.]])
    """

    reading: Reading | None = None  # A stored model has one, and then finds its columns by name.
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
        # By position: which categories were seen, and whether a date's day came first.
        self._seen: dict[int, Seen] = {}
        self._day_first: dict[int, bool | None] = {}
        self._booleans: list[int] = []
        self.n_rows_seen_: int | None = len(table)
        if any(map(numbers_subjects, self._columns or ())):
            table = pd.DataFrame(table, columns=self._columns)
        if isinstance(table, pd.DataFrame):
            columns = [self._learn(*each) for each in enumerate(c for _, c in table.items())]
            table = pd.DataFrame(dict(enumerate(c.array for c in columns)), copy=False)
        self._idle: list[int] = []  # The columns that can have no effect, whatever they hold.
        matrix = self._expand(table)
        missing = np.isnan(matrix)
        matrix[:, missing.all(axis=0)] = 0
        # A column at a time, so that a large table is never copied whole.
        self._medians = np.array([_median(column) for column in matrix.T])
        np.copyto(matrix, self._medians, where=missing)
        self._constant = matrix.min(axis=0) == matrix.max(axis=0)
        varying = self._sources()[~self._constant]
        self._idle = np.setdiff1d(np.arange(self.n_features_in_), varying).tolist()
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
                values = spelt(column, categories, self._seen[position])
            elif np.isinf(values := self._numbers(column, position, starts[position])).any():
                raise ValueError(f"column {column.name!r} holds an infinite value")
            elif position in self._day_first:
                values = np.floor(values).astype("M8[s]")
            columns[position] = pd.Series(values, dtype=values.dtype)
        return pd.DataFrame(columns, index=range(len(table)))

    def named_values(self, position: int) -> list[Any]:
        """Return those values of a column of categories that a model may name, as `read` does."""
        return list(map(plain, self._seen[position].counts))

    def columns_behind(self, features: Any = slice(None)) -> list[int]:
        """Return the positions of the input columns that these output columns depend on."""
        return np.setdiff1d(self._output_sources()[features], self._idle).tolist()

    def aligned(self, X: Any, needed: Collection[int]) -> Any:
        """Return a stored model's new rows as a whole table; they need only these columns."""
        if self.reading is None or not isinstance(X, pd.DataFrame):
            return X
        if self._columns is not None:
            return aligned(X, self._columns, needed, self.reading.missing)
        if set(X) <= set(names := self.column_names()):  # As `like` names an array's columns.
            return aligned(X, names, needed, ()).set_axis(range(len(names)), axis=1)
        return X

    def like(self) -> pd.DataFrame:
        """Return one made-up row with the training columns' types, by which to read a file."""
        starts, columns = np.cumsum([0, *self._widths()]), {}
        for position, name in enumerate(self.column_names()):
            if position in self._seen:
                values = dict.fromkeys(map(str, self._seen[position].counts))
                columns[name] = pd.Categorical([None], list(values))
            elif position in self._day_first:
                columns[name] = pd.Series([_A_DATE[self._day_first[position]]])
            elif position in self._booleans:
                columns[name] = pd.Series([True])
            else:
                columns[name] = pd.Series([self._medians[starts[position]]])
        return pd.DataFrame(columns)

    def to_dict(self) -> dict[str, Any]:
        """Return what `read` needs, as JSON data."""
        return {
            "names": self._columns and list(map(plain, self._columns)),
            "categories": [each and list(map(plain, each)) for each in self.categories_],
            "counts": [
                [position, [[plain(value), count] for value, count in seen.counts.items()]]
                for position, seen in self._seen.items()
            ],
            "unnamed": [[position, seen.unnamed] for position, seen in self._seen.items()],
            "day_first": list(map(list, self._day_first.items())),
            "booleans": self._booleans,
            "medians": self._medians.tolist(),
            "rows": self.n_rows_seen_,
            "reading": {
                name: list(value) if isinstance(value, tuple) else value
                for name, value in (self.reading or Reading())._asdict().items()
            },
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Return an encoder that can `read` as the one that gave `to_dict` did."""
        self = cls(scale=False).set_output(transform="default")
        names, self.categories_ = stored["names"], stored["categories"]
        row = np.zeros((1, len(self.categories_)))
        self._checked(pd.DataFrame(row, columns=names) if names else row, reset=True)
        unnamed = dict(stored.get("unnamed", ()))
        self._seen = {at: Seen(dict(counts), unnamed.get(at, 0)) for at, counts in stored["counts"]}
        self._day_first, self._booleans = dict(stored["day_first"]), stored.get("booleans", [])
        self._medians, self.n_rows_seen_ = np.array(stored["medians"], float), stored.get("rows")
        self.reading = Reading(**stored.get("reading", {}))
        has_values = [at for at, values in enumerate(self.categories_) if values is not None]
        require(self._seen.keys() >= set(has_values), "a column's categories have no counts")
        counts = [n for seen in self._seen.values() for n in (seen.unnamed, *seen.counts.values())]
        require(all(isinstance(count, int) for count in counts), "a count is no whole number")
        return self

    def check_nameless(self) -> None:
        """Refuse to be saved with a rare category, as one fitted under other rules may have."""
        for position, seen in self._seen.items():
            if supported(seen.counts, self.n_rows_seen_) != seen.counts:
                raise NotStorableError(
                    f"it names values of the column {self.column_names()[position]!r} that only a "
                    "few rows have, and so may name people; fit it anew"
                )

    def _to_data(self) -> dict[str, Any]:
        self.check_nameless()
        arrays = {"means": self._means, "scales": self._scales, "constant": self._constant}
        return self.to_dict() | arrays | {"idle": self._idle}

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        self = cls.from_dict(data)
        self._restore(data)
        width = len(self._sources())
        for array in self._medians, self._means, self._scales:
            require_array(array, float, width)
        require_array(self._constant, bool, width)
        require(self._scales.all(), "a column's scale is 0")
        return self

    def _restore(self, data: dict[str, Any]) -> None:
        self._means, self._scales, self._constant = data["means"], data["scales"], data["constant"]
        self._idle = data["idle"]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, *, reset: bool) -> np.ndarray | pd.DataFrame:
        """Return a numeric array or a frame, with the training columns unless `reset`."""
        columns = None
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
        is_numeric = _is_numeric(column)
        if column.dtype.kind == "M":
            self._day_first[position] = day_first
        elif column.dtype.kind == "b":
            self._booleans.append(position)
        elif numbers_subjects(column.name) or not is_numeric:
            counts = value_counts(column)
            if warning := why_left_out(column.name, counts, len(column)):
                warnings.warn(warning, stacklevel=2)
                self.categories_[position], self._seen[position] = [], Seen({})
            elif not is_numeric:
                named = supported(counts, len(column))
                self.categories_[position] = commonest(column.name, named, self._most_categories)
                self._seen[position] = Seen(named, sum(counts.values()) - sum(named.values()))
        return column

    def _widths(self) -> list[int]:
        return [1 if values is None else len(values) for values in self.categories_]

    def _sources(self) -> np.ndarray:
        """Return the input column behind each column of `_expand`."""
        return np.arange(len(self.categories_)).repeat(self._widths())

    def _output_sources(self) -> np.ndarray:
        """Return the same for `transform`."""
        return self._sources()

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
        if isinstance(table, np.ndarray) and not self._seen and not self._day_first:
            matrix = np.array(table, dtype=float, order="C")
        else:
            matrix, idle = np.zeros((len(table), starts[-1])), set(self._idle)
            for position, (_, column) in enumerate(pd.DataFrame(table).items()):
                start, values = starts[position], self.categories_[position]
                if position in idle or values == []:
                    continue
                if values is None:
                    matrix[:, start] = self._numbers(column, position, start)
                else:
                    codes = category_codes(column, values, self._seen[position])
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
