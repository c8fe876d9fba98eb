"""Delimited text: pandas reads the cells, and this module finds the table among them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._column import Column
from ._header import find_top
from ._source import Options, check_size, fault, listed, shown
from ._spellings import MISSING, decimal_mark, is_quantity
from ._table import Table
from ._writing import unguarded

_DELIMITERS = "\t;|,"
_SAMPLE_LINES = 200
_SAMPLE_CELLS = 30_000
_NO_NUMBER = [*MISSING, "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"]
# Before 3.1, pandas' own parser can get a float's last digit wrong.
_EXACT = {"float_precision": "round_trip"} if re.match(r"2\.|3\.0", pd.__version__) else {}


def parse_delimited(
    path: Path, data: bytes, as_saved: bool, options: Options, expected: Collection[str]
) -> Table:
    """Parse a CSV or TSV file, whose header may hold the ``expected`` names."""
    delimiter = options.delimiter or _find_delimiter(path, data)
    if delimiter == " ":
        data = b"\n".join(map(bytes.strip, data.split(b"\n")))
    grid, lines, widths = _sample(path, data, delimiter)
    width = _commonest(widths.tolist())
    top, named = find_top(grid, widths, width, options.header, expected)
    if named is None:
        message = (
            "cannot tell whether this line names the columns; pass `header=True` or "
            "`header=False` or, if it is a title, `skip=`"
        )
        raise fault(path, lines[top], message)
    if top + named == len(grid):
        raise ValueError(f"{path}: a header, but no rows")
    header, header_line = grid[top].tolist(), lines[top]
    body = data.split(b"\n", header_line - 1)[-1]
    lines, widths = _measure(path, body, delimiter, header_line, widths[top:].max())
    check_size(path, len(widths), widths.max())

    names = header if named else _numbered([""] * len(header))
    sample = grid[top + named :, : widths.max()].T
    # Given a path, pandas uses several cores.
    source = path if as_saved and header_line == 1 and delimiter != " " else body
    read = partial(_read, source, delimiter, widths, named)
    as_text = cache(read)
    # Semicolons suggest decimal commas; beside any other delimiter, "1.234" is what it seems.
    usual_decimal = None if delimiter == ";" else "."
    parsed = _with_numbers(read, _may_be_numbers(sample, names, options), options, usual_decimal)
    columns, decimal = parsed or (as_text(), usual_decimal)

    filled = np.array([_filled(column) for column in columns])
    if (widths[named:][~filled.any(axis=0)] > 1).any():  # Are they empty, or rows of "?"?
        filled = np.array([_filled(column) for column in as_text()])
    if named:
        filled = np.column_stack([[any(header[i : i + 1]) for i in range(len(filled))], filled])
    rows = np.asarray(filled.any(axis=0))
    # Delimiters at the ends of lines, and a spreadsheet's empty margin, make no columns.
    # Without a header, though, an empty column keeps its place: position is all there is.
    used = np.flatnonzero(filled.any(axis=1))
    width = min(width, max(used[-1] + 1, 0 if named else len(expected)))
    ragged = rows & (widths < width) | filled[width:].any(axis=0)
    if ragged.any():
        row = ragged.argmax()
        raise fault(
            path,
            lines[row],
            f"{widths[row]} value(s) separated by {delimiter!r}, where other rows have {width}; "
            "mend the line, or see `delimiter=` and, for a title, `skip=`",
        )

    keep = slice(None) if rows.all() else rows[named:]
    columns = [column[keep] for column in columns[:width]]
    first = used[0] if named else 0
    while named and first + 1 < width and re.fullmatch(r"(Unnamed: 0(\.[0-9]+)?)?", names[first]):
        column = columns[first]
        if not _is_row_index(column.rows() if isinstance(column, Column) else sample[first]):
            break
        first += 1
    names = _numbered(names[first:width])
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        advice = "rename them or, if this line is data, pass `header=False`"
        raise fault(path, header_line, f"{count} columns are named {shown(name)}; {advice}")
    found = dict(zip(names, columns[first:], strict=True))
    numbers = {name: each for name, each in found.items() if isinstance(each, np.ndarray)}

    def text(name: str) -> Column:
        if name not in numbers:
            return found[name]
        return Column.of(as_text()[first + names.index(name)].rows()[keep])

    return Table(path, names, lines[rows][named:], text, numbers, named, decimal)


def _numbered(names: list[str]) -> list[str]:
    return [name or f"column_{position}" for position, name in enumerate(names, 1)]


def _commonest(widths: list[int]) -> int:
    counts = Counter(widths)
    if len(counts) > 1:
        del counts[1]  # titles and notes, however many, do not set the width
    return max(counts, key=lambda width: (counts[width], width))


def _find_delimiter(path: Path, data: bytes) -> str:
    """Return the delimiter that cuts the most lines into equally many cells."""
    lines = map(bytes.decode, io.BytesIO(data))
    sample = list(islice((line.strip(" \n") for line in lines if line.strip()), _SAMPLE_LINES))
    if not sample:
        return ","

    def cut(delimiter: str) -> list[list[str]]:
        try:
            rows = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return []
        width = _commonest([len(row) for row in rows])
        return [row for row in rows if len(row) == width > 1]

    tables = {delimiter: cut(delimiter) for delimiter in _DELIMITERS}
    most = max(map(len, tables.values()))
    if len(cut(" ")) > max(2 * most, 0.8 * len(sample)):
        return " "
    if most == 0:
        return ","
    for delimiter in "\t;|":
        # Commas that stand only inside numbers separate nothing, however regular they are.
        if 2 * len(rows := tables[delimiter]) > most:
            body = rows[1:] or rows
            if all(is_quantity(cell.strip()) for row in body for cell in row if "," in cell):
                tables[","] = []
    most = max(map(len, tables.values()))
    best = [delimiter for delimiter, rows in tables.items() if len(rows) == most]
    if "\t" in best and path.suffix.lower() in (".tsv", ".tab"):
        return "\t"
    if len(best) > 1:
        raise ValueError(
            f"{path}: any of {listed(best)} could separate the columns; name one with `delimiter=`"
        )
    return best[0]


def _records(
    path: Path, data: bytes, delimiter: str, first: int
) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's first line and its cells, counting lines from ``first``."""
    padding = re.compile(rf'" ++(?={re.escape(delimiter)}|$)')
    lines = map(bytes.decode, io.BytesIO(data))
    reader = csv.reader(
        (padding.sub('"', line) if '" ' in line else line for line in lines),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    line = first
    try:
        for record in reader:
            yield line, record
            line = first + reader.line_num
    except csv.Error as error:
        message = (
            f"a quote is out of place or never closed, or a cell is too long ({error}); "
            "mend the line or, if it is a title, pass over it with `skip=`"
        )
        raise fault(path, line, message) from None


def _sample(path: Path, data: bytes, delimiter: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the cells, lines and widths of the first rows that are not empty."""
    rows, lines, size = [], [], 0
    for line, record in _records(path, data, delimiter, 1):
        if any(cells := list(map(_bare, record))):
            rows.append(cells)
            lines.append(line)
            if (size := size + len(cells)) > _SAMPLE_CELLS and len(rows) > 20:
                break
    if not rows:
        raise ValueError(f"{path}: no rows")
    widths = np.array(list(map(len, rows)))
    check_size(path, len(rows), widest := widths.max())
    grid = np.array([row + [""] * (widest - len(row)) for row in rows], dtype=object)
    return grid, np.array(lines), widths


def _measure(
    path: Path, body: bytes, delimiter: str, first: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each record's first line and its number of cells, which is usually ``width``.

    pandas tells neither: it pads a short row in silence, and lets a stray quote join two rows.
    """
    marks = body.translate(None, bytes(set(range(256)) - set(f'{delimiter}"\n'.encode())))
    codes = np.frombuffer(marks, np.uint8)
    quoted = np.logical_xor.accumulate(quotes := codes == ord('"')) | quotes
    if not (codes[quoted] == ord("\n")).any():
        marks = codes[~quoted].tobytes()
    line_ends = len(body[-99:]) - len(body[-99:].rstrip(b"\n"))
    marks = marks[: len(marks) - line_ends] + b"\n"
    count, row = len(marks) // width, (delimiter * (width - 1) + "\n").encode()
    if marks == row * count and not (delimiter == " " and b"  " in body):
        return first + np.arange(count), np.full(count, width)
    records = _records(path, body, delimiter, first)
    lines, widths = np.fromiter(((line, len(cells)) for line, cells in records), "2i").T
    return lines, widths


def _read(
    source: Path | bytes,
    delimiter: str,
    widths: np.ndarray,
    named: bool,
    numeric: Collection[int] = (),
    **how: Any,
) -> list[Any]:
    """Return the columns, with a row for each record below the header, blank ones too."""
    positions = range(widths.max())
    frame = pd.read_csv(
        io.BytesIO(source) if isinstance(source, bytes) else source,
        sep=delimiter,
        skiprows=int(named),
        names=positions,
        dtype={i: float if i in numeric else str for i in positions},
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        **how | _EXACT,
    )[: len(widths) - named]
    return [c.to_numpy() if i in numeric else Column.of(c, _bare) for i, c in frame.items()]


def _may_be_numbers(sample: np.ndarray, names: list[str], options: Options) -> dict[int, Any]:
    """Return the sample's columns by position, except labels and categories: they stay as spelt."""
    kept = [i for i, cells in enumerate(sample) if any(cells) and names[i] not in options.drop]
    spelt = {options.target, *options.categorical}
    return {
        position: cells
        for position, cells in enumerate(sample)
        if names[position] not in spelt and (options.target or position not in kept[-1:])
    }


def _with_numbers(
    read: Any, sample: dict[int, np.ndarray], options: Options, usual_decimal: str | None
) -> tuple[list[Any], str] | None:
    """Let pandas convert the columns that start as plain numbers, unless a cell needs our care.

    Returns all the columns, and the decimal mark.
    """
    missing = [*_NO_NUMBER, *options.missing]
    plain = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?").fullmatch
    found = {i: set(cells).difference(missing) for i, cells in sample.items()}
    numeric = {i: values for i, values in found.items() if values and all(map(plain, values))}
    marks = (decimal_mark(value) for values in numeric.values() for value in values)
    decimal = options.decimal or next(filter(None, marks), usual_decimal)
    if decimal and numeric:
        other = ".,".replace(decimal, "")
        with suppress(ValueError):
            columns = read(numeric, decimal=decimal, na_values=dict.fromkeys(numeric, missing))
            texts = (v for c in columns if isinstance(c, Column) for v in c.values if other in v)
            if other not in map(decimal_mark, texts) and not any(
                np.isinf(columns[i]).any() for i in numeric
            ):
                return columns, decimal
    return None


def _filled(column: Column | np.ndarray) -> np.ndarray:
    return column.without([""]).codes >= 0 if isinstance(column, Column) else ~np.isnan(column)


def _bare(cell: str) -> str:
    """Strip a cell of stray spaces, and of the single quotes that Weka and MATLAB write."""
    cell = cell.strip()
    if not cell.startswith("'"):
        return cell
    return cell[1:-1].strip() if cell.endswith("'", 1) else unguarded(cell)


def _is_row_index(values: np.ndarray) -> bool:
    """Tell whether a nameless column holds the row numbers or names that pandas and R write."""
    if all(value.isdigit() for value in values):
        return True  # even with repeats, as after concatenating frames
    return len(set(values)) == len(values) and not any(map(is_quantity, values))
