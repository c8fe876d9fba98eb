"""Another name for `deap_imbalance.toolboxes.ddae`."""

from .ddae import *  # noqa: F403
