"""Giving each column of cells its type: numbers, booleans, dates, categories or labels."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections import Counter
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ._cells import MISSING, Cells, Options, Text, listed, shown
from ._dates import dates, is_date, seconds
from ._numbers import decimal_mark, is_no_number, is_quantity, number, reads_either_way
from ._spellings import meaning, respelled

_TRUTH = {"true": True, "false": False}
_PLAIN_NUMBERS = re.compile(r"[-+.0-9eE]*")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_PADDED = re.compile("0[0-9]")
_MOST_FRACTIONAL_CLASSES = 20
_VOTES_A_COLUMN = 10
_SAMPLE_VALUES = 10_000
_IF_MISSING = "if it means a missing value, name it with `missing=`"
_IF_CATEGORIES = "if the column holds categories, name it with `categorical=`"


class Misfit(ValueError):
    """A value that its column's type cannot hold. The advice is for those who read a file."""

    def __init__(self, value: str, complaint: str, advice: str) -> None:
        super().__init__(value, complaint, advice)
        self.value, self.complaint, self.advice = value, complaint, advice


class Column:
    """A column of text, from a file or a frame, and the types that it can be given."""

    def __init__(self, text: Text, decimal: str | None = ".", day_first: bool | None = None):
        self.codes, self.values = text.codes, text.values
        self.decimal, self.decimal_is_known = decimal, False
        self.day_first = day_first

    @classmethod
    def of(cls, cells: pd.Series, day_first: bool | None = None) -> Column:
        """Take a frame's column as if it had been written to a file."""
        text = Text.of(cells, lambda cell: str(getattr(cell, "start_time", cell)).strip())
        column = cls(text.without(MISSING), day_first=day_first)
        column.decimal = max(".,", key=column.decimal_votes().count)
        return column

    @cached_property
    def mostly_numbers(self) -> bool:
        """Whether numbers outweigh words, counted by row or by distinct value."""
        step = len(self.values) // _SAMPLE_VALUES + 1
        numeric = np.array([is_quantity(value) for value in self.values[::step]], bool)
        words = ~numeric & np.array([not is_no_number(v) for v in self.values[::step]], bool)
        rows = np.bincount(self.codes[self.codes >= 0])[::step]
        return not words.any() or numeric.sum() > words.sum() or rows @ numeric >= rows @ words

    @property
    def mostly_dates(self) -> bool:
        """Whether dates outweigh other words."""
        sample = [value for value in self.values[:100] if not is_no_number(value)]
        return 2 * sum(map(is_date, sample)) > len(sample)

    def decimal_votes(self) -> list[str]:
        """Return the decimal marks of the first few numbers that show one."""
        marks = filter(None, map(decimal_mark, self.values if self.mostly_numbers else ()))
        return list(islice(marks, _VOTES_A_COLUMN))

    def categories(self, known: list[Any] | None = None) -> pd.Categorical:
        """Return the `known` categories, in any spelling, and then others; by default, sorted."""
        if known is None:
            order = sorted(range(len(self.values)), key=self.values.__getitem__)
            codes, names = np.argsort(order), [self.values[index] for index in order]
        else:
            values = respelled(self.values, known)
            position = {value: i for i, value in enumerate(dict.fromkeys([*known, *values]))}
            codes, names = np.array([position[value] for value in values], int), list(position)
        return pd.Categorical.from_codes(np.append(codes, -1)[self.codes], names)

    def booleans(self) -> Any:
        """Return booleans, of pandas' nullable kind if any is missing."""
        truth: dict[object, bool] = {"true": True, "false": False, 1: True, 0: False}
        values = [truth.get(meaning(value)) for value in self.values]
        self._require([v is not None for v in values], "is neither true nor false", _IF_MISSING)
        rows = pd.array([*values, None], dtype="boolean")[self.codes]
        return rows if rows.isna().any() else rows.to_numpy(dtype=bool)

    def dates(self) -> np.ndarray:
        """Return dates, with day and month in the order that the column shows or was given."""
        moments = dates(self.values, day_first=True)
        if any(not value[:4].isdigit() and value[0].isdigit() for value in self.values):
            readings = {True: moments, False: dates(self.values, day_first=False)}
            faults = {order: np.isnat(read).sum() for order, read in readings.items()}
            if faults[True] != faults[False]:
                self.day_first = bool(faults[True] < faults[False])
            elif self.day_first is None:
                doubt = "may have its day or its month first, so write the year first (2024-12-31)"
                self._require(np.isnat(moments) | (moments == readings[False]), doubt, "")
            moments = readings[bool(self.day_first)]
        self._require(~np.isnat(moments), "is not a date", _IF_MISSING)
        return np.append(moments, np.datetime64("NaT", "us"))[self.codes]

    def numbers(self, typical: float = 0) -> np.ndarray:
        """Return floats. Dates will do where the `typical` one is a date in seconds, as in ARFF."""
        if 1e8 < abs(typical) < 1e10 and self.mostly_dates:
            return seconds(pd.Series(self.dates()))
        for mark in "" if self.decimal_is_known else ".,".replace(self.decimal or "", ""):
            # Refuse "1,234" unless the rest of its column says what the mark means.
            marked = [value for value in self.values if mark in value]
            if marked and all(map(reads_either_way, marked)):
                doubt = f"has a {mark!r} that may mark decimals or thousands"
                raise Misfit(marked[0], doubt, "name the decimal mark with `decimal=`")
        numbers = None if self.decimal == "," else _plain_numbers(self.values)
        if numbers is None:
            numbers = np.array([self._number(value) for value in self.values])
        self._require(~np.isinf(numbers), "is infinite", _IF_MISSING)
        return np.append(numbers, np.nan)[self.codes]

    def _number(self, value: str) -> float:
        decimal = self.decimal or "."
        if (parsed := number(value, decimal)) is not None:
            return parsed
        if is_no_number(value):
            return np.nan
        advice = _IF_MISSING
        if decimal_mark(value):
            advice = f"the decimal mark is taken to be {decimal!r}, see `decimal=`"
        elif is_quantity(value):
            advice = "write it with no unit or brackets, and its sign first"
        raise Misfit(value, "is not a number", f"{advice}; {_IF_CATEGORIES}")

    def _require(self, fits: Any, complaint: str, advice: str) -> None:
        for index in np.flatnonzero(np.logical_not(fits)):
            if not is_no_number(self.values[index]):
                raise Misfit(self.values[index], complaint, advice)


def typed(cells: pd.Series) -> tuple[pd.Series, bool | None]:
    """Return a frame's column, as numbers or dates if it spells them, and whether days came first.

    A categorical column stays one, whatever it holds.
    """
    if cells.dtype.kind not in "OU" or isinstance(cells.dtype, pd.CategoricalDtype):
        return cells, None
    column = Column.of(cells)
    try:
        if column.mostly_dates:
            return pd.Series(column.dates(), name=cells.name), column.day_first
        # Zeros in front show that text was chosen on purpose, as for postcodes.
        if column.values and column.mostly_numbers and not any(map(_PADDED.match, column.values)):
            return pd.Series(column.numbers(), name=cells.name), None
    except Misfit as misfit:
        if column.mostly_dates or len(column.values) > _VOTES_A_COLUMN:
            warnings.warn(
                f"column {cells.name!r} is read as categories, because {shown(misfit.value)} "
                f"{misfit.complaint}; mend it or, if they are categories, make it a Categorical",
                stacklevel=2,
            )
    return cells, None


class Columns:
    """Types the columns of one file, by its own header and cells or like another table's."""

    def __init__(self, cells: Cells, options: Options, names: list[str]) -> None:
        self._cells, self._options, self._names = cells, options, names
        self._columns: dict[str, Column] = {}

    def inferred(self) -> pd.DataFrame:
        """Return the columns as the file declares them or, failing that, as their cells read."""
        return pd.DataFrame({name: self._typed(name) for name in self._names}, copy=False)

    def like(self, model: pd.DataFrame) -> pd.DataFrame:
        """Return the columns with the names and types of `model`'s, one for one."""
        pairs = zip(self._names, model.items(), strict=True)
        return pd.DataFrame({name: self._typed(ours, like) for ours, (name, like) in pairs})

    def _typed(self, name: str, model: pd.Series | None = None) -> Any:
        try:
            return self._infer(name) if model is None else self._convert(name, model)
        except Misfit as misfit:
            if model is not None and len(model) and model.isna().all():
                return np.full(len(self._cells.lines), np.nan)  # No model can use this column.
            raise self._fault(name, misfit) from None

    def _infer(self, name: str) -> Any:
        declared = self._cells.declared.get(name)
        if isinstance(declared, list):
            return self._column(name).categories(declared)
        if declared != "text" and name not in self._options.categorical:
            if declared == "number" or self._is_parsed(name) or self._column(name).mostly_numbers:
                return self._numbers(name)
            column = self._column(name)
            if all(value.lower() in _TRUTH or is_no_number(value) for value in column.values):
                return column.booleans()
            try:
                if column.mostly_dates:
                    return column.dates()
            except Misfit as misfit:
                message = f"{self._fault(name, misfit)}; the column is read as categories"
                warnings.warn(message, stacklevel=2)
        return self._column(name).categories()

    def _convert(self, name: str, model: pd.Series) -> Any:
        with warnings.catch_warnings(action="ignore"):
            model, day_first = typed(model)
        if pd.api.types.is_bool_dtype(model):
            return self._column(name).booleans()
        if pd.api.types.is_numeric_dtype(model):
            return self._numbers(name, next(iter(model.dropna()[:1]), 0))
        if model.dtype.kind != "M":
            return self._column(name).categories(list(model.astype("category").cat.categories))
        if self._cells.declared.get(name) == "number" and self._is_parsed(name):
            return (self._numbers(name) * 1e6).round().astype("M8[us]")
        self._column(name).day_first = day_first
        moments = pd.Series(self._column(name).dates())
        return moments.dt.tz_localize("UTC").dt.tz_convert(model.dt.tz)

    def _numbers(self, name: str, typical: float = 0) -> np.ndarray:
        numbers, decimal = self._cells.columns[name], self._options.decimal
        if isinstance(numbers, Text):
            column = self._column(name)
            if self._cells.declared:
                decimal = "."
                for value in column.values:
                    if "," in value:
                        raise Misfit(value, "is not a number", "ARFF numbers have no comma")
            column.decimal, column.decimal_is_known = decimal or self._decimal, bool(decimal)
            numbers = column.numbers(typical)
        for marker in self._options.missing:  # So that "-999" also finds -999.0.
            numbers = np.where(numbers == number(marker), np.nan, numbers)
        return numbers

    def _is_parsed(self, name: str) -> bool:
        return isinstance(self._cells.columns[name], np.ndarray)

    def _column(self, name: str) -> Column:
        if name not in self._columns:
            markers = {*self._cells.markers, *self._options.missing}
            self._columns[name] = Column(self._cells.text(name).without(markers))
        return self._columns[name]

    @cached_property
    def _decimal(self) -> str | None:
        """The file's decimal mark, by a vote of its columns; None if nothing shows it."""
        votes: Counter[str] = Counter()
        for name in self._names:
            if name not in self._options.categorical and not self._is_parsed(name):
                votes.update(self._column(name).decimal_votes())
        return votes.most_common(1)[0][0] if votes else self._cells.usual_decimal

    def _fault(self, name: str, misfit: Misfit) -> ValueError:
        message = f"{shown(misfit.value)} in column {shown(name)} {misfit.complaint}"
        return self._cells.fault(name, misfit.value, f"{message}; {misfit.advice}".rstrip("; "))


def label_texts(cells: Cells, name: str) -> np.ndarray:
    """Return the column of labels as text, having checked that every row has one."""
    text = cells.text(name).without(cells.markers)
    if (text.codes < 0).any():
        raise cells.fault(
            name,
            None,
            f"no label in column {shown(name)}; fill it in, remove the row or, if the labels "
            "are in another column, name that with `target=`",
        )
    return text.rows()


def labels(texts: np.ndarray, name: str, source: object) -> pd.Series:
    """Return labels as integers where that changes no spelling, and as text otherwise."""
    codes, distinct = pd.factorize(texts)
    values = distinct.tolist()
    if all(map(_PLAIN_INTEGER.fullmatch, values)):
        return pd.Series(distinct.astype(np.int64)[codes], name=name)
    numbers = _plain_numbers(values)
    if numbers is not None and len(values) > _MOST_FRACTIONAL_CLASSES and np.modf(numbers)[0].any():
        # A measurement, not classes: as floats, estimators refuse it for what it is.
        return pd.Series(texts.astype(float), name=name)

    spellings: dict[object, list[str]] = {}
    for value in values:
        plain = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
        spellings.setdefault(meaning(plain), []).append(value)
    if alike := [group for group in spellings.values() if len(group) > 1]:
        message = f"{source}: the labels {listed(alike[0])} are read as different classes"
        warnings.warn(message, stacklevel=3)
    words = [value for value in values if number(value) is None]
    if 0 < len(words) < len(values) - 1 and all(map(is_no_number, words)):
        message = f"{source}: the label {listed(words)} is read as a class, not as a missing label"
        warnings.warn(message, stacklevel=3)
    return pd.Series(pd.Series(values).array[codes], name=name)


def labels_like(cells: Cells, name: str, model: pd.Series) -> pd.Series:
    """Return the column of labels as the classes in ``model``."""
    codes, values = pd.factorize(label_texts(cells, name))
    known = model.unique().tolist()
    classes = respelled(values, known)
    for value, label in zip(values, classes, strict=True):
        if label not in known:
            message = f"the label {shown(value)} is none of the training labels, {listed(known)}"
            raise cells.fault(name, value, message)
    return pd.Series([classes[code] for code in codes], name=model.name, dtype=model.dtype)


def _plain_numbers(values: list[str]) -> np.ndarray | None:
    """Convert the usual column, of numbers as programs write them, in one step."""
    if _PLAIN_NUMBERS.fullmatch("".join(values)):
        with suppress(ValueError):
            return np.array(values, dtype=float)
    return None
