"""Another name for `deap_imbalance.toolboxes.ensemble`."""

from .ensemble import *  # noqa: F403
from .ensemble import __all__ as __all__
