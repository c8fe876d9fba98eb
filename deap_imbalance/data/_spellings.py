"""Finding a known category or label under another spelling."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ._numbers import number


def respelled(values: Iterable[Any], known: Iterable[Any]) -> list[Any]:
    """Replace each value by the known one that it spells, if there is just one such."""
    exact = {value: value for value in known}
    values = list(values)
    for key in _tidy, meaning:  # Where "a" and "A" are both known, "a " is still "a".
        if all(value in exact for value in values):
            break
        alike = dict(zip(keys := list(map(key, exact)), exact, strict=True))
        alike = {each: alike[each] for each, count in Counter(keys).items() if count == 1}
        values = [value if value in exact else alike.get(key(value), value) for value in values]
    return [exact.get(value, value) for value in values]


def meaning(value: object) -> object:
    """Return what is left of a value without its case, spacing and way of writing a number."""
    text = _tidy(value).casefold()
    parsed = number(text)
    return text if parsed is None or abs(parsed) >= 1e15 else parsed  # Long codes round alike.


def _tidy(value: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(value)).split())
