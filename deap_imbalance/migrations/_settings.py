"""The settings that earlier folders did not record."""

import re
from typing import Any

# The parameters that give back the methods of format 1.
_FORMAT_1 = {"keep_copies": True, "edition": 1, "average_best": 0}
# How run.json worded each split, and the option behind it.
_SPLITS: dict[str, Any] = {
    r"(?:the latest )?([\d.e-]+)% .*": lambda percent: {"test_share": float(percent) / 100},
    r"nothing held out()": lambda _: {"test_share": 0},
    r"tested on (.*)": lambda file: {"test": file},
    r"fold (\d+) of .*": lambda number: {"fold": int(number)},
    r"(\d+)-fold .*": lambda count: {"cv": int(count)},
}


def follow_format(estimator: Any, version: int) -> None:
    """Make one of our estimators the method that a stored run or study was begun with."""
    if version == 1:
        estimator.set_params(**{n: v for n, v in _FORMAT_1.items() if hasattr(estimator, n)})


def split_options(wording: str) -> dict[str, Any]:
    """Return the ``splitting`` of a run.json that has only the words for it."""
    for pattern, options in _SPLITS.items():
        if match := re.fullmatch(pattern, wording):
            return options(match[1])
    return {}


def objective_rows(objectives: list[str]) -> dict[str, str]:
    """Return the ``rows`` of a stored history that has none. Those of its PFC are not known."""
    rows = {"pfc": "", "merit": "training rows"}
    return {name: rows[name] for name in objectives if name in rows}
