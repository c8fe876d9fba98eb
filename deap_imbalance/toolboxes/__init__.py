"""Kinds of problem. Each is one function that returns a stock DEAP toolbox."""

from . import partitions, recipes, samples
from .ddae import block_partitions
from .ensemble import ensemble_members
from .mogasamp import balanced_samples
from .scorecard import scorecards
from .search import hyperparameters

__all__ = [
    "balanced_samples",
    "block_partitions",
    "ensemble_members",
    "hyperparameters",
    "scorecards",
]
