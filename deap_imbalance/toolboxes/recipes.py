"""Another name for `deap_imbalance.toolboxes.ensemble`."""

from .ensemble import *  # noqa: F403
