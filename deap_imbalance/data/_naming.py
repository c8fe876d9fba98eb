"""Which columns and categories a model may use, so that what is shared names nobody."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Rules(NamedTuple):
    """How tables are encoded. Stored genomes mean something only under the rules of their run."""

    fewest_rows: int = 5  # Of a category that may be named.
    finds_subjects: bool = True
    enriches: bool = True


RULES = ContextVar("rules", default=Rules())  # noqa: B039 (it is immutable)

# An identifier has more distinct texts than both of these.
_IDENTIFIER_SHARE, _IDENTIFIER_COUNT = 0.8, 10
_PERSON = (
    "patient|subject|participant|person|customer|client|user|member|student|employee|respondent"
    "|borrower|applicant|donor"
)
_NUMBER = "id|no|nr|num|number|code|key|ref"
_NUMBERED = re.compile(rf"(?:{_PERSON})[ _.-]?(?:{_NUMBER})?|pid|mrn|ssn", re.I)
_NAMED = re.compile(rf"(?:(?:{_PERSON}|first|last|full|sur)[ _.-]?)*name|id|e-?mail", re.I)
# Subjects are many, with few rows each, and none has far more than the others.
_FEWEST_SUBJECTS, _MOST_TIMES_THE_MEAN = 30, 10
_ROWS_OF_A_NAME, _ROWS_OF_A_SERIAL_CODE = 5, 10


@contextmanager
def encoding_rules(**changed: Any) -> Iterator[None]:
    """Fit encoders under other `Rules`."""
    token = RULES.set(RULES.get()._replace(**changed))
    try:
        yield
    finally:
        RULES.reset(token)


def supported(counts: Mapping[Any, int], n_rows: int | None = None) -> dict[Any, int]:
    """Return the counts of the values that have enough rows: five, or a tenth of a tiny table's."""
    fewest = min(RULES.get().fewest_rows, (n_rows or math.inf) / 10)
    return {value: count for value, count in counts.items() if count >= fewest}


def numbers_subjects(name: Any) -> bool:
    """Tell a name such as ``patient_id``, whose column is an identifier even if it is numeric."""
    return RULES.get().finds_subjects and bool(_NUMBERED.fullmatch(str(name).strip()))


def why_left_out(name: Any, counts: Mapping[Any, int], n_rows: int) -> str | None:
    """Return the warning for a column that no model should see, given how often each value is."""
    rows, opening = sum(counts.values()), f"column {name!r} is left out"
    spread = f"with {len(counts):,} different values in {rows:,} rows"
    if len(counts) > max(_IDENTIFIER_COUNT, _IDENTIFIER_SHARE * rows):
        return f"{opening}: {spread}, it looks like an identifier"
    if RULES.get().finds_subjects and _are_subjects(name, counts):
        return (
            f"{opening}: {spread}, it looks like a subject's id; name it with `groups=`, or the "
            "scores may be optimistic, since one subject's rows are both trained and tested on"
        )
    if counts and not supported(counts, n_rows):
        return f"{opening}: {spread}, none of them has enough rows to learn from"
    return None


def value_counts(column: pd.Series) -> dict[Any, int]:
    """Return how many rows have each value, in the order in which the values first occur."""
    codes, values = pd.factorize(column)
    return dict(zip(values.tolist(), np.bincount(codes[codes >= 0]).tolist(), strict=True))


def _are_subjects(name: Any, counts: Mapping[Any, int]) -> bool:
    if numbers_subjects(name) or _NAMED.fullmatch(str(name).strip()):
        return len(counts) > _IDENTIFIER_COUNT
    if len(counts) < _FEWEST_SUBJECTS:
        return False
    mean = sum(counts.values()) / len(counts)
    is_even = max(counts.values()) <= _MOST_TIMES_THE_MEAN * mean
    return is_even and mean < (_ROWS_OF_A_SERIAL_CODE if _are_serial(counts) else _ROWS_OF_A_NAME)


def _are_serial(values: Collection[Any]) -> bool:
    """Tell values such as ``P001`` and ``P002``, which are equally long and differ in digits."""
    return len({re.sub("[0-9]", "0", str(value)) for value in values}) == 1
