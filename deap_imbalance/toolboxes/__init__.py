"""Kinds of problem. Each is one function that returns a stock DEAP toolbox."""

import lazy_loader

# The names in __init__.pyi load on first use, so that one method does not wait for all.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = [
    "balanced_samples",
    "block_partitions",
    "ensemble_members",
    "feature_subsets",
    "hyperparameters",
    "scorecards",
]
