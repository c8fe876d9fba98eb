"""Another name for `deap_imbalance.toolboxes.mogasamp`."""

from .mogasamp import *  # noqa: F403
