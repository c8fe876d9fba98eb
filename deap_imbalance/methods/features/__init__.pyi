from ._estimator import EvolvedFeatureSelector as EvolvedFeatureSelector
from ._toolbox import feature_subsets as feature_subsets
