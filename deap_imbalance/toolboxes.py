"""Each method's function from training rows to a stock DEAP toolbox."""

import lazy_loader

# The names in the stub load on first use, so that one method does not wait for all.
__getattr__, __dir__, _ = lazy_loader.attach_stub("deap_imbalance", __file__)

__all__ = [
    "balanced_samples",
    "block_partitions",
    "ensemble_members",
    "feature_subsets",
    "hyperparameters",
    "scorecards",
]
