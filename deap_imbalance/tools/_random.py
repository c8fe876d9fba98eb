"""A run's own random states, lent to operators that draw from the global ones."""

import random
import threading
from typing import Any

import numpy as np

# Held only while operators run. A lock around a whole fit would serialise threads.
_GLOBAL_STATES = threading.RLock()

States = tuple[Any, Any]


def _swap(generator: Any, states: States) -> tuple[Any, States]:
    """Make a bit generator and its states the global ones, and return those that were."""
    previous = (
        np.random.mtrand.get_bit_generator(),
        (random.getstate(), np.random.get_state(legacy=False)),
    )
    random.setstate(states[0])
    np.random.mtrand.set_bit_generator(
        generator
    )  # Far quicker than set_state, but drops a spare normal.
    if states[1]["has_gauss"]:
        np.random.set_state(states[1])
    return previous


class RandomStates:
    """Inside ``with``, the `random` module and NumPy's global generator are this run's."""

    def __init__(self, seed: int) -> None:
        # Two streams: both modules are Mersenne Twisters, and would otherwise echo each other.
        python_seed, numpy_seed = np.random.SeedSequence(seed).generate_state(2).tolist()
        self.restore(
            (
                random.Random(python_seed).getstate(),
                np.random.RandomState(numpy_seed).get_state(legacy=False),
            )
        )

    def restore(self, states: States) -> None:
        """Go on from an earlier value of ``states``."""
        self.states, self._generator = states, np.random.MT19937(0)
        self._generator.state = states[1]

    def __enter__(self) -> None:
        _GLOBAL_STATES.acquire()
        try:
            self._callers = _swap(self._generator, self.states)
        except BaseException:
            _GLOBAL_STATES.release()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            self._generator, self.states = _swap(*self._callers)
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
