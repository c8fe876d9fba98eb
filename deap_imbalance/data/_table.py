"""What every format is parsed into, and how features and labels are taken from it."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ._column import Column, Misfit, typed
from ._source import Options, fault, listed, shown
from ._spellings import MISSING, is_no_number, meaning, number, respelled

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_MOST_FRACTIONAL_CLASSES = 20

# A column's type as an ARFF header declares it; a list holds the categories.
Declared = Literal["number", "date", "text"] | list[str]


@dataclass
class Table:
    """A file's column names, the line that each row came from, and the cells.

    Columns that pandas has read as plain `numbers` get their `text` only if it is asked for.
    """

    path: Path
    names: list[str]
    lines: np.ndarray
    text: Callable[[str], Column]
    numbers: dict[str, np.ndarray] = field(default_factory=dict)
    named: bool = True
    usual_decimal: str | None = "."
    declared: dict[str, Declared] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    options: Options = field(default_factory=Options)
    _columns: dict[str, Column] = field(default_factory=dict)

    def require(self, *names: str) -> None:
        """Refuse a name that no column has."""
        for name in names:
            if name not in self.names:
                raise ValueError(
                    f"{self.path}: no column is named {shown(name)}; "
                    f"its {len(self.names)} columns are {listed(self.names)}"
                )

    def fault(self, name: str, value: str | None, message: str) -> ValueError:
        """Return an error that points at the first ``value`` in column ``name``."""
        return fault(self.path, self.lines[self._cells(name).rows().tolist().index(value)], message)

    def labels(self, name: str) -> Column:
        """Return a column of labels, having checked that every row has one."""
        column = self._cells(name)
        if (column.codes < 0).any():
            message = (
                f"no label in column {shown(name)}; fill it in, remove the row or, if the labels "
                "are in another column, name that with `target=`"
            )
            raise self.fault(name, None, message)
        return column

    def labels_like(self, name: str, model: pd.Series) -> pd.Series:
        """Return a column of labels as the classes in ``model``."""
        column, known = self.labels(name), model.unique().tolist()
        classes = respelled(column.values, known)
        for value, label in zip(column.values, classes, strict=True):
            if label not in known:
                message = f"the label {shown(value)} is none of the training labels, "
                raise self.fault(name, value, message + listed(known))
        return pd.Series([classes[i] for i in column.codes], name=model.name, dtype=model.dtype)

    def features(self, names: list[str], like: pd.DataFrame | None = None) -> pd.DataFrame:
        """Return columns typed by the file itself, or named and typed `like` those of a frame."""
        decimal = self.options.decimal or self._decimal(names)
        models = [None] * len(names) if like is None else [column for _, column in like.items()]
        columns = {}
        for name, model in zip(names, models, strict=True):
            try:
                if model is None:
                    columns[name] = self._infer(name, decimal)
                else:
                    columns[model.name] = self._convert(name, decimal, model)
            except Misfit as misfit:
                if model is None or model.empty or model.notna().any():
                    raise self._explained(name, misfit) from None
                columns[model.name] = np.full(len(self.lines), np.nan)  # No model can use it.
        return pd.DataFrame(columns, copy=False)

    def _infer(self, name: str, decimal: str | None) -> Any:
        declared = self.declared.get(name)
        if isinstance(declared, list):
            return self._column(name).categories(declared)
        if declared == "text" or name in self.options.categorical:
            return self._column(name).categories()
        if declared or name in self.numbers or self._column(name).mostly_numbers:
            return self._numbers(name, decimal)
        column = self._column(name)
        if all(text.lower() in ("true", "false") or is_no_number(text) for text in column.values):
            return column.booleans()
        try:
            return column.dates() if column.mostly_dates else column.categories()
        except Misfit as misfit:
            message = f"{self._explained(name, misfit)}; the column is read as categories"
            warnings.warn(message, stacklevel=2)
            return column.categories()

    def _convert(self, name: str, decimal: str | None, model: pd.Series) -> Any:
        with warnings.catch_warnings(action="ignore"):
            model, day_first = typed(model)
        if pd.api.types.is_bool_dtype(model):
            return self._column(name).booleans()
        if pd.api.types.is_numeric_dtype(model):
            return self._numbers(name, decimal, next(iter(model.dropna()[:1]), 0))
        if model.dtype.kind != "M":
            return self._column(name).categories(list(model.astype("category").cat.categories))
        if self.declared.get(name) == "date":
            return (self._numbers(name, decimal) * 1e6).round().astype("M8[us]")
        moments = pd.Series(self._column(name).dates(day_first))
        return moments.dt.tz_localize("UTC").dt.tz_convert(model.dt.tz)

    def _numbers(self, name: str, decimal: str | None, typical: float = 0) -> np.ndarray:
        if name in self.numbers:
            numbers = self.numbers[name]
        elif self.declared:
            if commas := [value for value in self._column(name).values if "," in value]:
                raise Misfit(commas[0], "is not a number", "ARFF numbers have no comma")
            numbers = self._column(name).numbers(".", typical)
        else:
            numbers = self._column(name).numbers(decimal, typical, sure=bool(self.options.decimal))
        for marker in self.options.missing:  # So that "-999" also finds -999.0.
            numbers = np.where(numbers == number(marker), np.nan, numbers)
        return numbers

    def _decimal(self, names: list[str]) -> str | None:
        """Return the decimal mark, by a vote of these columns; None if nothing shows it."""
        votes: Counter[str] = Counter()
        for name in names:
            if not (name in self.options.categorical or name in self.numbers or self.declared):
                votes.update(self._column(name).decimal_votes())
        return votes.most_common(1)[0][0] if votes else self.usual_decimal

    def _cells(self, name: str) -> Column:
        # ARFF's parser has taken the missing values out: in quotes, a question mark is a value.
        return self.text(name).without(() if self.declared else MISSING)

    def _column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = self._cells(name).without(self.options.missing)
        return self._columns[name]

    def _explained(self, name: str, misfit: Misfit) -> ValueError:
        message = f"{shown(misfit.value)} in column {shown(name)} {misfit.complaint}"
        return self.fault(name, misfit.value, f"{message}; {misfit.advice}".rstrip("; "))


def as_labels(column: Column, name: str, source: Path) -> pd.Series:
    """Return labels as integers where that changes no spelling, and as text otherwise."""
    codes, values = column.codes, column.values
    if all(map(_PLAIN_INTEGER.fullmatch, values)):
        return pd.Series(np.array(values, np.int64)[codes], name=name)
    numbers = column.plain_numbers()
    if numbers is not None and len(values) > _MOST_FRACTIONAL_CLASSES and np.modf(numbers)[0].any():
        # A measurement, not classes: as floats, estimators refuse it for what it is.
        return pd.Series(numbers[codes], name=name)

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
