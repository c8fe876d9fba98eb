"""Plain scikit-learn models, with no DEAP in them."""

import lazy_loader

# The names in __init__.pyi load on first use, so that one method does not wait for all.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = ["LMNN", "C45Classifier", "DDAEClassifier", "FittedModel", "WeightedMLPClassifier"]
