"""Keeping Dask's hands off the global random state.

DEAP's operators draw from the `random` module. So do Dask's background threads, in the client
and in every worker, to time heartbeats and to size messages. Each such draw in the middle of a
generation would change a seeded run.
"""

import random
import sys
from functools import cache
from types import SimpleNamespace


def protect_random_state() -> None:
    """If Dask is in this process, give it a generator of its own, for good."""
    if "distributed" in sys.modules:
        _redirect()


@cache
def _redirect() -> None:
    own = random.Random()
    stand_ins = {name: getattr(own, name, value) for name, value in vars(random).items()}
    swaps = {id(getattr(random, name)): stand_ins[name] for name in random.__all__}
    swaps[id(random)] = SimpleNamespace(**stand_ins)
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] in ("dask", "distributed", "tornado"):
            names = vars(module)
            names.update({name: swaps[id(v)] for name, v in list(names.items()) if id(v) in swaps})
