"""The fingerprints of a checkpoint that has no ``reads``."""

import warnings
from itertools import chain, combinations, islice
from types import FunctionType
from typing import Any

from ..fingerprints import Describer

# What stood for the ``screen`` that two of our toolboxes had in format 1.
_RETIRED_SCREEN: list[Any] = ["screen_children", [], {}]
_MOST_TRIALS = 256


class _WithClosures(Describer):
    """Describes a function with the values that it closes over, but for those `left_out`."""

    def __init__(self, left_out: tuple[str, ...] = ()) -> None:
        super().__init__()
        self._left_out = left_out
        self.names: set[str] = set()

    def state(self, thing: Any) -> Any:
        return thing.__getstate__()

    def closure(self, function: FunctionType) -> dict[str, Any]:
        values = self._closed_over(function)
        self.names |= {name for name in values if not callable(values[name])}
        return {name: value for name, value in values.items() if name not in self._left_out}


def matches_release(name: str, saved: str, thing: Any) -> bool:
    """Tell whether a release would have given this digest to a part of a toolbox.

    It left a closure's logs, counters and caches out. Which those were is found by trial.
    """
    if name in ("estimator", "space") and thing is None:  # See `toolbox_for`.
        return True
    if name == "screen" and thing is None:
        return saved == Describer().digest(_RETIRED_SCREEN)
    (whole := _WithClosures()).digest(thing)
    if whole.skipped_private:
        warnings.warn(
            f"the checkpoint is from an earlier release, so your {name} cannot be compared with "
            "the one that it had, and is taken to be the same",
            stacklevel=2,
        )
        return True
    names = sorted(whole.names)
    choices = chain.from_iterable(combinations(names, n) for n in range(len(names) + 1))
    return any(_WithClosures(each).digest(thing) == saved for each in islice(choices, _MOST_TRIALS))
