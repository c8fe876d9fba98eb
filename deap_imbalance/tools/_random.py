"""A run's own random states, lent to operators that draw from the global ones."""

import random
import threading
from typing import Any

import numpy as np

# Held only while operators run. A lock around a whole fit would serialise threads.
_GLOBAL_STATES = threading.RLock()
_QUICK_TO_COPY = np.random.PCG64(0)

States = tuple[Any, Any]


def _spare_normal() -> float | None:
    """Return the normal draw that NumPy's global generator holds ready, if it has one."""
    # Only get_state tells, and copying a Mersenne Twister's words takes it thirty times as long.
    shared: Any = np.random.mtrand._rand
    generator, shared._bit_generator = shared._bit_generator, _QUICK_TO_COPY
    try:
        state = shared.get_state(legacy=False)
    finally:
        shared._bit_generator = generator
    return state["gauss"] if state["has_gauss"] else None


def _numpy_state(generator: Any, spare: float | None) -> dict[str, Any]:
    return generator.state | {"has_gauss": int(spare is not None), "gauss": spare or 0.0}


def _swap(python_state: Any, generator: Any, spare: float | None) -> tuple[Any, Any, float | None]:
    """Make these the global states, and return those that were."""
    previous = random.getstate(), np.random.mtrand.get_bit_generator(), _spare_normal()
    random.setstate(python_state)
    np.random.mtrand.set_bit_generator(generator)
    if spare is not None:
        np.random.set_state(_numpy_state(generator, spare))
    return previous


class RandomStates:
    """Inside ``with``, the `random` module and NumPy's global generator are this run's."""

    def __init__(self, seed: int) -> None:
        # Two streams: both modules are Mersenne Twisters, and would otherwise echo each other.
        python_seed, numpy_seed = np.random.SeedSequence(seed).generate_state(2).tolist()
        generator: Any = np.random.RandomState(numpy_seed)._bit_generator
        self._own: Any = random.Random(python_seed).getstate(), generator, None

    @property
    def states(self) -> States:
        """A copy of both states, as the modules give them."""
        return self._own[0], _numpy_state(*self._own[1:])

    def restore(self, states: States) -> None:
        """Go on from an earlier value of `states`."""
        (generator := self._own[1]).state = states[1]
        self._own = states[0], generator, states[1]["gauss"] if states[1]["has_gauss"] else None

    def __enter__(self) -> None:
        _GLOBAL_STATES.acquire()
        try:
            self._callers = _swap(*self._own)
        except BaseException:
            _GLOBAL_STATES.release()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            self._own = _swap(*self._callers)
        finally:
            _GLOBAL_STATES.release()


def as_seed(random_state: Any) -> int:
    """Return a seed for what scikit-learn accepts as ``random_state``, touching no global state."""
    if random_state is None:
        return random.SystemRandom().getrandbits(31)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, int | np.integer) and random_state >= 0:
        return int(random_state)
    raise ValueError(f"random_state must be None or a whole number from 0, not {random_state!r}")
