"""How people spell numbers, missing values and categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

MISSING = frozenset({"", "?", "<null>"})
# These mean "missing" among numbers only: among words, "NA" and "None" are words.
_NO_NUMBER = {"na", "n/a", "nan", "-nan", "null", "none", "<na>", "#n/a"}
_INFINITE = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)
_SPACERS = " '\u00a0\u202f\u2009\u2019"
_OTHER_MARK = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    mark = re.escape(decimal)
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[decimal]}{_SPACERS}][0-9]{{3}})+"
    whole = f"(?:[0-9]+|{grouped})"
    return rf"[-+\u2212]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+\u2212]?[0-9]+)?"


_NUMBER = {mark: re.compile(_pattern(mark)) for mark in ".,"}
_TO_PYTHON = {
    mark: str.maketrans({mark: ".", "\u2212": "-"} | dict.fromkeys(other + _SPACERS, ""))
    for mark, other in _OTHER_MARK.items()
}
_QUANTITY = re.compile(
    rf"[-+(]?(?:[$€£¥]\s?)?(?:{_pattern('.')}|{_pattern(',')})(?:\s?[%$€£¥]|\s[^\W\d]{{1,3}})?[-)]?"
)
# The mark in "1,234" may be decimal, or may group thousands.
EITHER_WAY = re.compile(r"[-+\u2212]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def number(text: str, decimal: str = ".") -> float | None:
    """Return the number that ``text`` spells with this decimal mark, or None."""
    if _NUMBER[decimal].fullmatch(text):
        return float(text.translate(_TO_PYTHON[decimal]))
    return float(text) if _INFINITE.fullmatch(text) else None


def is_quantity(text: str) -> bool:
    """Tell whether a person would see a number here, be it "1,5", "12%" or "$3"."""
    return bool(_QUANTITY.fullmatch(text) or _INFINITE.fullmatch(text))


def is_no_number(text: str) -> bool:
    """Tell whether ``text`` is one of the usual words for a missing number."""
    return text.lower() in _NO_NUMBER


def decimal_mark(text: str) -> str | None:
    """Return the only decimal mark with which ``text`` is a number, if there is just one."""
    if "." not in text and "," not in text:
        return None
    marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]
    return marks[0] if len(marks) == 1 else None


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
