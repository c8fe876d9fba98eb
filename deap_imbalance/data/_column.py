"""A column of text, from a file or a frame, and the types that it can be given."""

import re
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd

from ._dates import dates, is_date, seconds
from ._source import shown
from ._spellings import (
    EITHER_WAY,
    MISSING,
    decimal_mark,
    is_no_number,
    is_quantity,
    meaning,
    number,
    respelled,
)

_PLAIN_NUMBERS = re.compile(r"[-+.0-9eE]*")
_PADDED = re.compile("0[0-9]")
_VOTES_A_COLUMN = 10
_SAMPLE_VALUES = 10_000
_IF_MISSING = "if it means a missing value, name it with `missing=`"
_IF_CATEGORIES = "if the column holds categories, name it with `categorical=`"


@dataclass(eq=False)
class Misfit(ValueError):
    """A value that its column's type cannot hold. The advice is for those who read a file."""

    value: str
    complaint: str
    advice: str


@dataclass
class Column:
    """A column's distinct texts, and each row's index among them (-1 where it is missing)."""

    codes: np.ndarray
    values: list[str]
    day_first: bool | None = None  # Of its dates, once `dates` has read them.

    @classmethod
    def of(cls, cells: Any, clean: Callable[[Any], str] = str) -> Self:
        """Take cells, of which `clean` makes text."""
        codes, found = pd.factorize(cells)
        found = found.tolist()
        if (values := list(map(clean, found))) == found:
            return cls(codes, values)
        merged, distinct = pd.factorize(np.array(values, dtype=object))
        return cls(np.append(merged, -1)[codes], distinct.tolist())

    @classmethod
    def as_written(cls, cells: pd.Series) -> Self:
        """Take a frame's column as if it had been written to a file."""
        column = cls.of(cells, lambda cell: str(getattr(cell, "start_time", cell)).strip())
        return column.without(MISSING)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.codes[rows], self.values)

    def without(self, markers: Collection[str]) -> Self:
        """Return the column with these texts as missing values."""
        if set(markers).isdisjoint(self.values):
            return self
        kept = np.array([*(value not in markers for value in self.values), False])
        codes = np.where(kept, kept.cumsum() - 1, -1)[self.codes]
        return type(self)(codes, [value for value in self.values if value not in markers])

    def rows(self) -> np.ndarray:
        """Return each row's text, or None."""
        return np.array([*self.values, None], dtype=object)[self.codes]

    @cached_property
    def mostly_numbers(self) -> bool:
        """Whether numbers outweigh words, counted by row or by distinct value."""
        step = len(self.values) // _SAMPLE_VALUES + 1
        numeric = np.array([is_quantity(value) for value in self.values[::step]], bool)
        words = ~numeric & np.array([not is_no_number(v) for v in self.values[::step]], bool)
        rows = np.bincount(self.codes + 1)[1::step]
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

    @property
    def decimal(self) -> str:
        """The decimal mark that this column alone suggests."""
        return max(".,", key=self.decimal_votes().count)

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

    def dates(self, day_first: bool | None = None) -> np.ndarray:
        """Return dates, with day and month in the order that the column shows or else is given."""
        moments = by_day = dates(self.values, day_first=True)
        if any(not value[:4].isdigit() and value[0].isdigit() for value in self.values):
            by_month = dates(self.values, day_first=False)
            if lead := np.isnat(by_month).sum() - np.isnat(by_day).sum():
                day_first = bool(lead > 0)
            elif day_first is None:
                doubt = "may have its day or its month first, so write the year first (2024-12-31)"
                self._require(np.isnat(by_day) | (by_day == by_month), doubt, "")
            moments, self.day_first = by_day if day_first else by_month, day_first
        self._require(~np.isnat(moments), "is not a date", _IF_MISSING)
        return np.append(moments, np.datetime64("NaT", "us"))[self.codes]

    def numbers(self, decimal: str | None, typical: float = 0, *, sure: bool = False) -> np.ndarray:
        """Return floats. Dates will do where the `typical` one is a date in seconds, as in ARFF."""
        if 1e8 < abs(typical) < 1e10 and self.mostly_dates:
            return seconds(pd.Series(self.dates()))
        doubtful = [] if sure else [mark for mark in ".," if mark != decimal]
        for mark in doubtful:
            # Refuse "1,234" unless the rest of its column says what the mark means.
            marked = [value for value in self.values if mark in value]
            if marked and all(map(EITHER_WAY.fullmatch, marked)):
                doubt = f"has a {mark!r} that may mark decimals or thousands"
                raise Misfit(marked[0], doubt, "name the decimal mark with `decimal=`")
        numbers = None if decimal == "," else self.plain_numbers()
        if numbers is None:
            numbers = np.array([_number(value, decimal or ".") for value in self.values])
        self._require(~np.isinf(numbers), "is infinite", _IF_MISSING)
        return np.append(numbers, np.nan)[self.codes]

    def plain_numbers(self) -> np.ndarray | None:
        """Convert the values in one step, if all are numbers as programs write them."""
        if _PLAIN_NUMBERS.fullmatch("".join(self.values)):
            with suppress(ValueError):
                return np.array(self.values, dtype=float)
        return None

    def _require(self, fits: Any, complaint: str, advice: str) -> None:
        for index in np.flatnonzero(np.logical_not(fits)):
            if not is_no_number(self.values[index]):
                raise Misfit(self.values[index], complaint, advice)


def _number(value: str, decimal: str) -> float:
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


def typed(cells: pd.Series) -> tuple[pd.Series, bool | None]:
    """Return a frame's column, as numbers or dates if it spells them, and whether days came first.

    A categorical column stays one, whatever it holds.
    """
    if cells.dtype.kind not in "OU" or isinstance(cells.dtype, pd.CategoricalDtype):
        return cells, None
    column = Column.as_written(cells)
    try:
        if column.mostly_dates:
            return pd.Series(column.dates(), name=cells.name), column.day_first
        # Zeros in front show that text was chosen on purpose, as for postcodes.
        if column.values and column.mostly_numbers and not any(map(_PADDED.match, column.values)):
            return pd.Series(column.numbers(column.decimal), name=cells.name), None
    except Misfit as misfit:
        if column.mostly_dates or len(column.values) > _VOTES_A_COLUMN:
            warnings.warn(
                f"column {cells.name!r} is read as categories, because {shown(misfit.value)} "
                f"{misfit.complaint}; mend it or, if they are categories, make it a Categorical",
                stacklevel=2,
            )
    return cells, None
