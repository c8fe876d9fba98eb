"""The values of one parameter, laid out along the interval from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

# An unbounded distribution has no value at 0 or 1, and a discrete one none at 0.
_MARGIN = 1e-9


@dataclass(frozen=True, eq=False)
class Dimension:
    """One parameter of a `Space`. A position from 0 to 1 stands for one of its values."""

    name: str  # As ``set_params`` spells it.
    values: Any  # A sequence has an equal slot an item; a distribution is read by quantile.
    ordered: bool  # Whether near positions stand for near values.

    @property
    def size(self) -> int | None:
        """The number of slots, or None for a distribution."""
        return len(self.values) if isinstance(self.values, Sequence) else None

    def slot(self, position: float) -> int:
        """Return the index of the item at a position."""
        return min(int(position * len(self.values)), len(self.values) - 1)

    def level(self, position: float) -> float:
        """Return a number that positions share when they stand for the same value."""
        if self.size is not None:
            return self.slot(position)
        return self.value(position) if _is_discrete(self.values) else float(position)

    def value(self, position: float) -> Any:
        """Return the value at a position."""
        if self.size is not None:
            return self.values[self.slot(position)]
        if not self.ordered:  # It offers only `rvs`, so the position serves as a seed.
            return self.values.rvs(random_state=int(position * (2**32 - 1)))
        quantile = self.values.ppf(min(max(position, _MARGIN), 1 - _MARGIN))
        return int(quantile) if _is_discrete(self.values) else float(quantile)


def dimension(name: str, values: Any) -> Dimension:
    """Read what a user wrote for one parameter."""
    if hasattr(values, "ppf"):
        if np.isnan(values.ppf(0.5)):
            raise ValueError(f"The distribution for {name!r} has invalid parameters.")
        if getattr(getattr(values, "dist", None), "name", None) != "randint":
            return Dimension(name, values, ordered=True)
        low, high = values.support()
        values = range(int(low), int(high) + 1)
    elif hasattr(values, "rvs"):
        return Dimension(name, values, ordered=False)
    elif isinstance(values, np.ndarray) and values.ndim == 1:
        values = values.tolist()
    if isinstance(values, str | bytes) or not isinstance(values, Sequence):
        raise TypeError(
            f"The values of {name!r} must be a list, a range or a distribution, not {values!r}; "
            "put a single value in a list."
        )
    if not values:
        raise ValueError(f"The space has no value for {name!r}.")
    if isinstance(values, range):
        return Dimension(name, values, ordered=True)
    if all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        # 1 and 1.0 stay apart: to scikit-learn one is a count and the other a fraction.
        distinct = {(value, isinstance(value, float)): value for value in values}
        return Dimension(name, sorted(distinct.values()), ordered=True)
    return Dimension(name, list(values), ordered=False)


def _is_discrete(distribution: Any) -> bool:
    return hasattr(distribution, "pmf")
