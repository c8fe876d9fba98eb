"""Delimited text as the csv module cuts it, which shows the lines and widths that pandas hides."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import multimode

import numpy as np

from ._source import check_size, fault, listed
from ._spellings import is_quantity
from ._writing import unguarded

_SAMPLE_LINES = 200
_SAMPLE_CELLS = 30_000


def _records(path: Path, data: bytes, delimiter: str, top: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's first line and its cells, counting lines from ``top``."""
    padding = re.compile(rf'" ++(?={re.escape(delimiter)}|$)')
    lines = map(bytes.decode, io.BytesIO(data))
    unpadded = (padding.sub('"', line) if '" ' in line else line for line in lines)
    reader = csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = top
    try:
        for record in reader:
            yield line, record
            line = top + reader.line_num
    except csv.Error as error:
        problem = f"a quote is out of place or never closed, or a cell is too long ({error})"
        advice = "mend the line or, if it is a title, pass over it with `skip=`"
        raise fault(path, line, f"{problem}; {advice}") from None


def first_rows(path: Path, data: bytes, delimiter: str) -> tuple[np.ndarray, list[int], np.ndarray]:
    """Return the cells, lines and widths of the first records that are not empty."""
    rows, lines, size = [], [], 0
    for line, record in _records(path, data, delimiter, 1):
        if any(cells := list(map(bare, record))):
            rows.append(cells)
            lines.append(line)
            size += len(cells)
        if size > _SAMPLE_CELLS and len(rows) > 20:
            break
    if not rows:
        raise ValueError(f"{path}: no rows")
    widths = np.array(list(map(len, rows)))
    check_size(path, len(rows), widest := widths.max())
    grid = np.array([row + [""] * (widest - len(row)) for row in rows], dtype=object)
    return grid, lines, widths


def measure(path: Path, data: bytes, delimiter: str, top: int, width: int) -> Iterable[np.ndarray]:
    """Return each record's first line and its number of cells, which is usually ``width``.

    pandas tells neither: it pads a short row in silence, and lets a stray quote join two rows.
    """
    marks = _marks(data, delimiter)  # They show a regular file much sooner than its records do.
    count = len(marks) // width
    regular_line = (delimiter * (width - 1) + "\n").encode()
    is_aligned = delimiter == " " and b"  " in data
    if marks == regular_line * count and not is_aligned:
        return top + np.arange(count), np.full(count, width)
    records = _records(path, data, delimiter, top)
    return np.fromiter(((line, len(cells)) for line, cells in records), "2i").T


def _marks(data: bytes, delimiter: str) -> bytes:
    """Return only the delimiters and line ends; quotes stay too, if any span several lines."""
    marks = data.translate(None, bytes(set(range(256)) - set(f'{delimiter}"\n'.encode())))
    codes = np.frombuffer(marks, np.uint8)
    quotes = codes == ord('"')
    quoted = np.logical_xor.accumulate(quotes) | quotes
    if ord("\n") not in codes[quoted]:
        marks = codes[~quoted].tobytes()
    last_line_ends = len(data[-99:]) - len(data[-99:].rstrip(b"\n"))
    return marks[: len(marks) - last_line_ends] + b"\n"


def bare(cell: str) -> str:
    """Strip a cell of stray spaces, and of the single quotes that Weka and MATLAB write."""
    cell = cell.strip()
    if not cell.startswith("'"):
        return cell
    return cell[1:-1].strip() if cell.endswith("'", 1) else unguarded(cell)


def usual_width(widths: list[int]) -> int:
    """Return the commonest width. Titles and notes of one cell, however many, do not count."""
    return max(multimode(width for width in widths if width > 1), default=1)


def find_delimiter(path: Path, data: bytes) -> str:
    """Return the delimiter that cuts the most lines into equally many cells."""
    lines = map(bytes.decode, io.BytesIO(data))
    sample = list(islice((line.strip(" \n") for line in lines if line.strip()), _SAMPLE_LINES))
    tables = {delimiter: _even_rows(sample, delimiter) for delimiter in "\t;|,"}
    most = max(map(len, tables.values()))
    if len(_even_rows(sample, " ")) > max(2 * most, 0.8 * len(sample)):
        return " "
    if most == 0:
        return ","
    for rows in tables["\t"], tables[";"], tables["|"]:
        # Commas that stand only inside numbers separate nothing, however regular they are.
        with_commas = (cell.strip() for row in rows[1:] or rows for cell in row if "," in cell)
        if 2 * len(rows) > most and all(map(is_quantity, with_commas)):
            tables[","] = []
    most = max(map(len, tables.values()))
    best = [delimiter for delimiter, rows in tables.items() if len(rows) == most]
    if "\t" in best and path.suffix.lower() in (".tsv", ".tab"):
        return "\t"
    if len(best) > 1:
        advice = "name one with `delimiter=`"
        raise ValueError(f"{path}: any of {listed(best)} could separate the columns; {advice}")
    return best[0]


def _even_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """Return the rows that this delimiter cuts into the usual number of cells, two or more."""
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    width = usual_width(list(map(len, rows)))
    return [row for row in rows if len(row) == width > 1]
