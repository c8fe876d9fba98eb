"""Delimited text: pandas reads the cells, and this module finds the table among them."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ._cells import Cells, Options, Text, check_size, fault, listed, numbered, shown
from ._header import find_top
from ._numbers import is_quantity
from ._writing import unguarded

_DELIMITERS = "\t;|,"
_SAMPLE_LINES = 200


def parse_delimited(
    path: Path, lines: list[str], options: Options, expected: Collection[str]
) -> Cells:
    """Parse the lines of a CSV or TSV file, whose header may hold the ``expected`` names."""
    if not any(line.strip() for line in lines):
        raise ValueError(f"{path}: no rows")
    delimiter = options.delimiter or _find_delimiter(path, lines)
    if delimiter == " ":
        lines = [line.strip() for line in lines]
    starts, widths = _survey(path, lines, delimiter)
    grid = _read_grid(lines, delimiter, widths.max())

    filled = grid != ""
    rows = filled.any(axis=1)
    if not rows.any():
        raise ValueError(f"{path}: no rows")
    grid, starts, widths, filled = grid[rows], starts[rows], widths[rows], filled[rows]
    width = _commonest(widths.tolist())
    top, named = find_top(path, grid, starts, widths, width, options.header, expected)
    grid, starts, widths, filled = grid[top:], starts[top:], widths[top:], filled[top:]

    # Delimiters at the ends of lines, and a spreadsheet's empty margin, make no columns.
    # Without a header, though, an empty column keeps its place: position is all there is.
    used = np.flatnonzero(filled.any(axis=0))
    width = min(width, max(used[-1] + 1, 0 if named else len(expected)))
    ragged = (widths < width) | filled[:, width:].any(axis=1)
    if ragged.any():
        row = ragged.argmax()
        raise fault(
            path,
            starts[row],
            f"{widths[row]} value(s) separated by {delimiter!r}, where other rows have {width}; "
            f"mend the line, or see `delimiter=` and, for a title, `skip=`",
        )
    grid = grid[:, used[0] if named else 0 : width]

    names = [numbered(position) for position in range(grid.shape[1])]
    if named:
        if len(grid) == 1:
            raise ValueError(f"{path}: a header, but no rows")
        grid, names = _take_header(path, grid, starts[0])
        starts = starts[1:]
    columns: dict[str, Text | np.ndarray] = dict(zip(names, map(Text.of, grid.T), strict=True))
    decimal = None if delimiter == ";" else "."  # Semicolons suggest decimal commas.
    return Cells(path, columns, starts, named, usual_decimal=decimal)


def _commonest(widths: list[int]) -> int:
    counts = Counter(widths)
    if len(counts) > 1:
        del counts[1]  # titles and notes, however many, do not set the width
    return max(counts, key=lambda width: (counts[width], width))


def _find_delimiter(path: Path, lines: list[str]) -> str:
    """Return the delimiter that cuts the most lines into equally many cells."""
    sample = list(islice((line.strip(" ") for line in lines if line.strip()), _SAMPLE_LINES))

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


def _survey(path: Path, lines: list[str], delimiter: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each record's first line and its number of cells.

    pandas tells neither: it pads a short row in silence, and lets a stray quote join two rows.
    """
    padding = re.compile(rf'" ++(?={re.escape(delimiter)}|$)')
    reader = csv.reader(
        (padding.sub('"', line) if '" ' in line else line for line in lines),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    starts, widths, widest = [1], [], 1
    try:
        for record in reader:
            starts.append(reader.line_num + 1)
            widths.append(len(record))
            widest = max(widest, len(record))
            check_size(path, len(widths), widest)
    except csv.Error as error:
        message = (
            f"a quote is out of place or never closed, or a cell is too long ({error}); "
            f"mend the line or, if it is a title, pass over it with `skip=`"
        )
        raise fault(path, starts[-1], message) from None
    return np.array(starts[:-1]), np.array(widths)


def _read_grid(lines: list[str], delimiter: str, width: int) -> np.ndarray:
    """Return the text of every cell, a row for each record, blank ones too."""
    # A full first line tells pandas the width.
    text = "\n".join([delimiter.join(['""'] * width), *lines, ""])
    frame = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=delimiter,
        header=None,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    return np.frompyfunc(_bare, 1, 1)(frame.to_numpy()[1:])


def _bare(cell: str) -> str:
    """Strip a cell of stray spaces, and of the single quotes that Weka and MATLAB write."""
    cell = cell.strip()
    if not cell.startswith("'"):
        return cell
    return cell[1:-1].strip() if cell.endswith("'", 1) else unguarded(cell)


def _take_header(path: Path, grid: np.ndarray, line: int) -> tuple[np.ndarray, list[str]]:
    header, body = grid[0].tolist(), grid[1:]
    while len(header) > 1 and _is_row_index(header[0], body[:, 0]):
        header, body = header[1:], body[:, 1:]
    names = [name or numbered(position) for position, name in enumerate(header)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise fault(
            path,
            line,
            f"{count} columns are named {shown(name)}; rename them or, if this line is data, "
            "pass `header=False`",
        )
    return body, names


def _is_row_index(name: str, values: np.ndarray) -> bool:
    """Tell whether this is the nameless column of row numbers or names that pandas and R write."""
    if name and not re.fullmatch(r"Unnamed: 0(\.[0-9]+)?", name):
        return False
    if all(value.isdigit() for value in values):
        return True  # even with repeats, as after concatenating frames
    return len(set(values)) == len(values) and not any(map(is_quantity, values))
