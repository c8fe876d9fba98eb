"""The categories of a column: which are kept, and how new cells are matched with them."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from ._naming import supported
from ._source import listed
from ._spellings import MISSING, respelled


class Seen(NamedTuple):
    """What training showed of a column."""

    counts: dict[Any, int]  # The rows of each value that may be named.
    unnamed: int = 0  # The rows of all the rarer values.


def commonest(name: Any, counts: dict[Any, int], most: int | None) -> list[Any]:
    """Return the values that a column expands to."""
    if most and len(counts) > most:
        warnings.warn(
            f"column {name!r} has {len(counts):,} categories; "
            f"all but the {most} commonest count as unseen",
            stacklevel=2,
        )
    ranked = sorted(counts, key=lambda value: (-counts[value], str(value)))
    return sorted(ranked[:most], key=str)


def category_codes(column: pd.Series, categories: list[Any], seen: Seen) -> np.ndarray:
    """Return each cell's position among the categories, or -1; warn if too many are new."""
    codes, found = pd.factorize(column)
    values = respelled(found.tolist(), seen.counts)
    rows = np.bincount(codes[codes >= 0], minlength=len(values)).tolist()
    new = {
        value: count
        for value, count in zip(values, rows, strict=True)
        if value not in seen.counts and str(value).strip() not in MISSING
    }
    if new and _are_too_many(sum(new.values()), sum(rows), seen):
        # A page shows the warning, so it too names no value of only a few rows.
        common = supported(dict(zip(values, rows, strict=True)))
        named = listed(value for value in new if value in common)
        warnings.warn(
            f"column {column.name!r}: {sum(new.values()) / sum(rows):.0%} of the values were not "
            f"seen in training and count as missing{named and ': '}{named}; "
            f"training had {listed(categories)}",
            stacklevel=2,
        )
    position = {value: number for number, value in enumerate(categories)}
    return np.array([*(position.get(value, -1) for value in values), -1])[codes]


def _are_too_many(unseen: int, rows: int, seen: Seen) -> bool:
    # Good and Turing: about as many rows are new as had a value of their own in training.
    counts = list(seen.counts.values())
    usual = (counts.count(1) + seen.unnamed + 1) / (sum(counts) + seen.unnamed + 1)
    chance = bdtrc(unseen - 1, rows, usual)
    return unseen >= 0.05 * rows and chance < (0.05 if 2 * unseen > rows else 0.001)


def spelt(column: pd.Series, categories: list[Any], seen: Seen) -> np.ndarray:
    """Return the cells as plain values, spelt as in training, and None where they are missing."""
    category_codes(column, categories, seen)  # For its warning.
    codes, found = pd.factorize(column)
    values = [
        plain(value) if value in seen.counts or str(value).strip() not in MISSING else None
        for value in respelled(found.tolist(), seen.counts)
    ]
    return np.array([*values, None], dtype=object)[codes]


def plain(value: Any) -> Any:
    """Return a cell or a name as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)
