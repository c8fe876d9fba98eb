"""Where the table starts in delimited text, and whether its first row names the columns."""

from collections.abc import Collection

import numpy as np

from ._spellings import MISSING, is_no_number, is_quantity

_SAMPLE_ROWS = 200


def find_top(
    grid: np.ndarray, widths: np.ndarray, width: int, header: bool | None, expected: Collection[str]
) -> tuple[int, bool | None]:
    """Return the table's first row in ``grid``, and whether it is a header; None if unclear.

    A row is passed over as a title only if it cannot be one of the table's rows.
    """
    filled = grid[:_SAMPLE_ROWS] != ""
    counts = filled.sum(axis=1)
    fullest = counts[widths[:_SAMPLE_ROWS] >= width].max(initial=1)
    sparse = (2 * counts <= fullest) | (widths[:_SAMPLE_ROWS] < fullest - 1)
    first_full = int(sparse.argmin())
    if first_full and header is not False and _is_header(grid[first_full:], expected):
        above = grid[:first_full][widths[:first_full] >= width]
        # A number that stands without a caption to its left is data, not a title.
        if not any(is_quantity(row[row != ""][0]) for row in above):
            return first_full, True

    top = 0
    while top < first_full and counts[top] == 1 and _is_title(grid[top:], widths[top] < width):
        top += 1
    return top, _is_header(grid[top:], expected) if header is None else header


def _is_title(grid: np.ndarray, short: bool) -> bool:
    """Tell whether the first row, which has one cell, is words where no words can be data."""
    words = grid[0, 0]
    return _is_word(words) and (short or _holds_numbers(grid[1:, 0]))


def _is_header(grid: np.ndarray, expected: Collection[str]) -> bool | None:
    """Tell whether the first row names the columns; None if it could be either."""
    first, body = grid[0], grid[1:]
    known = [cell for cell in first if cell in expected]
    if 2 * sum(map(_is_word, known)) > len(expected) or len(set(known)) == len(expected) > 2:
        return True
    if not len(body):
        return len(expected) == 0 and not any(map(is_quantity, first))

    words = numbers = 0
    recurs = []  # for each column of categories: does the first row's value come again?
    for cell, column in zip(first, body.T, strict=True):
        if _holds_numbers(column):
            words += _is_word(cell)
            numbers += is_quantity(cell)
        elif cell not in ("", "?") and (cell in column or 2 * len(set(column)) <= len(column)):
            recurs.append(cell in column)
    all_new, all_seen = bool(recurs) and not any(recurs), bool(recurs) and all(recurs)

    digits = [cell for cell in first if is_quantity(cell)]
    if len(expected) < 2 <= len(digits) and digits == list(map(str, range(len(digits)))):
        # pandas numbers the columns of a frame that has no names.
        last = np.flatnonzero(first != "")[-1]
        if first[last] not in body[:, last] and (len(digits) > 2 or words):
            return True
        if len(digits) > 2:
            return None
    if words and numbers:
        return True if all_new else False if all_seen else None
    if words:
        return None if words == 1 and all_seen else True
    if numbers:
        return None if all_new and len(expected) < 2 else False
    return True if all_new else False if all_seen else None


def _is_word(cell: str) -> bool:
    return cell not in MISSING and not is_no_number(cell) and not is_quantity(cell)


def _holds_numbers(column: np.ndarray) -> bool:
    sample = column[:_SAMPLE_ROWS]
    numbers = sum(map(is_quantity, sample))
    return 2 * numbers > len(sample) or numbers > sum(map(_is_word, sample))
