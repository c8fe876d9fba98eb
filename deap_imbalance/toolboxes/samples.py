"""Another name for `deap_imbalance.toolboxes.mogasamp`."""

from .mogasamp import *  # noqa: F403
from .mogasamp import __all__ as __all__
