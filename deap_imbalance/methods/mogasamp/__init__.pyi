from ._estimator import MOGASampClassifier as MOGASampClassifier
from ._sampler import MOGASampSampler as MOGASampSampler
from ._toolbox import balanced_samples as balanced_samples
