"""Plain scikit-learn models, with no evolution in them."""

import lazy_loader

# The names in the stub load on first use, so that one method does not wait for all.
__getattr__, __dir__, _ = lazy_loader.attach_stub("deap_imbalance", __file__)

__all__ = [
    "LMNN",
    "C45Classifier",
    "DDAEClassifier",
    "FittedModel",
    "WeightedMLPClassifier",
    "as_learner",
]
