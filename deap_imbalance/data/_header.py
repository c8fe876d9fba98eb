"""Where the table starts in delimited text, and whether its first row names the columns."""

from collections.abc import Collection

import numpy as np

from ._spellings import MISSING, is_no_number, is_quantity

_SAMPLE_ROWS = 200


def find_top(
    grid: np.ndarray, widths: np.ndarray, width: int, named: bool | None, expected: Collection[str]
) -> tuple[int, bool | None]:
    """Return the table's first row in ``grid``, and whether it is a header; None if unclear.

    A row is passed over as a title only if it cannot be one of the table's rows.
    """
    counts, widths = (grid[:_SAMPLE_ROWS] != "").sum(axis=1), widths[:_SAMPLE_ROWS]
    fullest = counts[widths >= width].max(initial=1)
    sparse = (2 * counts <= fullest) | (widths < fullest - 1)
    first_full = int(sparse.argmin())
    if first_full and named is not False and _is_header(grid[first_full:], expected):
        above = grid[:first_full][widths[:first_full] >= width]
        # A number that stands without a caption to its left is data, not a title.
        if not any(is_quantity(row[row != ""][0]) for row in above):
            return first_full, True

    top = 0
    while top < first_full and counts[top] == 1 and _is_word(grid[top, 0]):
        if widths[top] >= width and not _holds_numbers(grid[top + 1 :, 0]):
            break  # Here a lone word can be data.
        top += 1
    return top, _is_header(grid[top:], expected) if named is None else named


def _is_header(grid: np.ndarray, expected: Collection[str]) -> bool | None:
    """Tell whether the first row names the columns; None if it could be either."""
    first, body = grid[0], grid[1:]
    known = [cell for cell in first if cell in expected]
    if 2 * sum(map(_is_word, known)) > len(expected) or len(set(known)) == len(expected) > 2:
        return True
    if known and len(first) < len(expected):  # Some of the columns, which only names can tell.
        return True
    quantities = list(filter(is_quantity, first))
    if not len(body):
        return not expected and not quantities

    above_numbers, is_new = [], set()  # Among categories, a name is new, and a value comes again.
    for cell, column in zip(first, body.T, strict=True):
        if _holds_numbers(column):
            above_numbers.append(cell)
        elif cell not in ("", "?") and (cell in column or 2 * len(set(column)) <= len(column)):
            is_new.add(cell not in column)
    by_categories = is_new.pop() if len(is_new) == 1 else None
    words, numbers = sum(map(_is_word, above_numbers)), sum(map(is_quantity, above_numbers))

    # pandas numbers the columns of a frame that has no names.
    if len(expected) < 2 <= len(quantities) and quantities == [*map(str, range(len(quantities)))]:
        last = np.flatnonzero(first != "")[-1]
        is_last_new = first[last] not in body[:, last]
        if len(quantities) > 2 or (words and is_last_new):
            return True if is_last_new else None
    if words and not numbers:
        return None if words == 1 and by_categories is False else True
    if numbers and not words:
        return None if by_categories and len(expected) < 2 else False
    return by_categories


def _is_word(cell: str) -> bool:
    return cell not in MISSING and not is_no_number(cell) and not is_quantity(cell)


def _holds_numbers(column: np.ndarray) -> bool:
    sample = column[:_SAMPLE_ROWS]
    numbers = sum(map(is_quantity, sample))
    return 2 * numbers > len(sample) or numbers > sum(map(_is_word, sample))
