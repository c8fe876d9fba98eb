"""The scikit-learn estimators, and the table of methods."""

import lazy_loader

# The names in the stub load on first use, so that one method does not wait for all.
__getattr__, __dir__, _ = lazy_loader.attach_stub("deap_imbalance", __file__)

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
    "ToolboxClassifier",
    "load_model",
    "sampler_search",
]
