"""Another name for `deap_imbalance.toolboxes.ddae`."""

from .ddae import *  # noqa: F403
from .ddae import __all__ as __all__
