"""Delimited text: pandas reads the cells, and this module finds the table among them."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._column import Column
from ._header import find_top
from ._records import bare, find_delimiter, first_rows, measure, usual_width
from ._source import Options, check_size, fault, shown
from ._spellings import MISSING, decimal_mark, is_quantity
from ._table import Table

_NO_NUMBER = [*MISSING, "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"]
_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?")
# Before 3.1, pandas' own parser can get a float's last digit wrong.
_EXACT = {"float_precision": "round_trip"} if re.match(r"2\.|3\.0", pd.__version__) else {}


def parse_delimited(
    path: Path, data: bytes, as_saved: bool, options: Options, expected: Collection[str]
) -> Table:
    """Parse a CSV or TSV file, whose header may hold the ``expected`` names."""
    cells = _Cells(path, data, as_saved, options, expected)
    # Semicolons suggest decimal commas; beside any other delimiter, "1.234" is what it seems.
    decimal = None if cells.delimiter == ";" else "."
    columns, decimal = cells.with_numbers(decimal) or (cells.as_text, decimal)

    rows, first, width = cells.extent(columns, len(expected))
    columns = [column[rows] for column in columns[:width]]
    while cells.named and first + 1 < width and cells.is_row_index(first, columns[first]):
        first += 1
    names = _numbered(cells.header[first:width])
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        advice = "rename them or, if this line is data, pass `header=False`"
        raise fault(path, cells.lines[0], f"{count} columns are named {shown(name)}; {advice}")
    found = dict(zip(names, columns[first:], strict=True))
    numbers = {name: each for name, each in found.items() if isinstance(each, np.ndarray)}

    def text(name: str) -> Column:
        if name not in numbers:
            return found[name]
        return Column.of(cells.as_text[first + names.index(name)].rows()[rows])

    return Table(path, names, cells.lines[cells.body][rows], text, numbers, cells.named, decimal)


class _Cells:
    """Every cell from the table's first line down, those of empty rows and margins too."""

    def __init__(
        self, path: Path, data: bytes, as_saved: bool, options: Options, expected: Collection[str]
    ) -> None:
        delimiter = options.delimiter or find_delimiter(path, data)
        if delimiter == " ":
            data, as_saved = b"\n".join(map(bytes.strip, data.split(b"\n"))), False
        grid, lines, widths = first_rows(path, data, delimiter)
        self.usual_width = usual_width(widths.tolist())
        top, named = find_top(grid, widths, self.usual_width, options.header, expected)
        if named is None:
            doubt = "cannot tell whether this line names the columns"
            advice = "pass `header=True` or `header=False` or, if it is a title, `skip=`"
            raise fault(path, lines[top], f"{doubt}; {advice}")
        self.path, self.options, self.delimiter, self.named = path, options, delimiter, named
        self.body = slice(1 if named else 0, None)  # The records below the header.
        self.sample = grid[top:, : widths[top:].max()][self.body].T
        if not self.sample.size:
            raise ValueError(f"{path}: a header, but no rows")

        data = data.split(b"\n", lines[top] - 1)[-1]
        self.lines, self.widths = measure(path, data, delimiter, lines[top], len(self.sample))
        check_size(path, len(self.lines), self.widths.max())
        names = grid[top, : widths[top]].tolist() if named else []
        self.header = names + [""] * (self.widths.max() - len(names))
        # Given a path, pandas uses several cores.
        self.source = path if as_saved and lines[top] == 1 else data

    def read(self, numeric: Collection[int], **how: Any) -> list[Any]:
        """Return the columns below the header: floats at the `numeric` positions, else text."""
        positions = range(len(self.header))
        frame = pd.read_csv(
            io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source,
            sep=self.delimiter,
            skiprows=self.body.start,
            names=positions,
            dtype={i: float if i in numeric else str for i in positions},
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            **how | _EXACT,
        )[: len(self.lines[self.body])]
        return [c.to_numpy() if i in numeric else Column.of(c, bare) for i, c in frame.items()]

    @cached_property
    def as_text(self) -> list[Any]:
        return self.read(numeric=())

    def with_numbers(self, decimal: str | None) -> tuple[list[Any], str] | None:
        """Return the columns and their decimal mark, unless a number needs more than pandas."""
        missing = [*_NO_NUMBER, *self.options.missing]
        numeric = self._plain_numbers(missing)
        marks = filter(None, map(decimal_mark, chain(*numeric.values())))
        decimal = self.options.decimal or next(marks, decimal)
        if not decimal or not numeric:
            return None
        try:
            columns = self.read(numeric, decimal=decimal, na_values=dict.fromkeys(numeric, missing))
        except ValueError:
            return None
        other_mark = ".,".replace(decimal, "")
        texts = chain(*(column.values for column in columns if isinstance(column, Column)))
        is_disputed = any(decimal_mark(text) == other_mark for text in texts if other_mark in text)
        has_infinity = any(np.isinf(columns[position]).any() for position in numeric)
        return None if is_disputed or has_infinity else (columns, decimal)

    def extent(self, columns: list[Any], n_expected: int) -> tuple[Any, int, int]:
        """Return the table's rows, its first column and its width; refuse a row of another."""
        filled = np.array(list(map(_filled, columns)))
        is_whole = self.widths[self.body] >= min(self.usual_width, 2)
        if (is_whole & ~filled.any(axis=0)).any():  # Empty, or rows of "?"?
            filled = np.array(list(map(_filled, self.as_text)))
        if self.named:
            filled = np.column_stack([list(map(bool, self.header)), filled])
        rows, used = np.asarray(filled.any(axis=0)), np.flatnonzero(filled.any(axis=1))
        # Delimiters at the ends of lines, and a spreadsheet's empty margin, make no columns.
        # Without a header, though, an empty column keeps its place: position is all there is.
        first, least_width = (used[0], 0) if self.named else (0, n_expected)
        width = min(self.usual_width, max(used[-1] + 1, least_width))
        if self.named and n_expected and width - first < max(n_expected, 2):
            # With one column, or only some of them, a row may well have a gap in each.
            gaps = ~rows & (self.widths >= width)
            if gaps.any():
                said = f"{gaps.sum()} row(s) hold no value, and are read as rows of missing values"
                warnings.warn(str(fault(self.path, self.lines[gaps][0], said)), stacklevel=2)
            rows |= gaps
        ragged = rows & (self.widths < width) | filled[width:].any(axis=0)
        if ragged.any():
            line, count = self.lines[ragged][0], self.widths[ragged][0]
            own = f"{count} value(s) separated by {self.delimiter!r}"
            advice = "mend the line, or see `delimiter=` and, for a title, `skip=`"
            raise fault(self.path, line, f"{own}, where other rows have {width}; {advice}")
        return slice(None) if rows.all() else rows[self.body], first, width

    def is_row_index(self, position: int, column: Column | np.ndarray) -> bool:
        """Tell whether a column holds the nameless row numbers or names that pandas and R write."""
        if not re.fullmatch(r"(Unnamed: 0(\.[0-9]+)?)?", self.header[position]):
            return False
        values = column.rows() if isinstance(column, Column) else self.sample[position]
        if all(value.isdigit() for value in values):
            return True  # even with repeats, as after concatenating frames
        return len(set(values)) == len(values) and not any(map(is_quantity, values))

    def _plain_numbers(self, missing: list[str]) -> dict[int, set[str]]:
        """Return, by position, the first values of the columns that start as plain numbers."""
        names = self.header if self.named else _numbered(self.header)
        as_spelt = {self.options.target, *self.options.categorical}  # They must stay text.
        numeric, default_target = {}, -1
        for position, cells in enumerate(self.sample):
            name, values = names[position], set(cells).difference(missing)
            if values and name not in as_spelt and all(map(_PLAIN_NUMBER.fullmatch, values)):
                numeric[position] = values
            if not self.options.target and any(cells) and name not in self.options.drop:
                default_target = position
        numeric.pop(default_target, None)
        return numeric


def _numbered(names: list[str]) -> list[str]:
    return [name or f"column_{position}" for position, name in enumerate(names, 1)]


def _filled(column: Column | np.ndarray) -> np.ndarray:
    return column.without([""]).codes >= 0 if isinstance(column, Column) else ~np.isnan(column)
