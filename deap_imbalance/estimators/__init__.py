"""scikit-learn fronts over the toolboxes and the loop, and the table of methods."""

import lazy_loader

# The names in __init__.pyi load on first use, so that one method does not wait for all.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = [
    "METHODS",
    "EvolvedDDAEClassifier",
    "EvolvedEnsembleClassifier",
    "EvolvedFeatureSelector",
    "EvolvingClassifier",
    "MOGASampClassifier",
    "MOGASampSampler",
    "Method",
    "ParetoSearchCV",
    "ScorecardClassifier",
    "load_model",
    "sampler_search",
]
