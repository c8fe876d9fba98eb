"""New rows for a stored model, which finds the columns that it uses by their names."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ._source import listed
from ._spellings import meaning, respelled


class Reading(NamedTuple):
    """How the training file was read."""

    missing: Sequence[str] = ()  # More spellings of a missing value.
    # In a file with no header, these columns are passed over.
    target: str | None = None
    drop: Sequence[str] = ()


def aligned(
    X: pd.DataFrame, names: list[Any], needed: Collection[int], missing: Sequence[str]
) -> pd.DataFrame:
    """Return the training columns, with NaN for a missing value and in any column not `needed`."""
    if any(isinstance(name, str) for name in X) or set(names) <= set(map(str, X)):
        X = X.set_axis([respelled([name], names)[0] for name in X], axis=1)
        wanted = [names[position] for position in sorted(needed)]
        if absent := [name for name in wanted if name not in X]:
            raise ValueError(f"X lacks the training data's {listed(absent)}")
        X = X[wanted].reindex(columns=names)
    if not missing:
        return X
    numbers = {each for each in map(meaning, missing) if isinstance(each, float)}

    def blanked(column: pd.Series) -> pd.Series:
        values = column.dropna().unique()
        marked = [v for v in values if str(v).strip() in missing or meaning(v) in numbers]
        return column.mask(column.isin(marked)) if marked else column

    return X.apply(blanked)
