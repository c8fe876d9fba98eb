"""What studies compare with: C4.5, a network and the papers' rivals, each under a name."""

from ._named import ALL_SAMPLERS, ENSEMBLES, LEARNERS, SAMPLERS, baseline
from ._network import WeightedMLPClassifier
from .c45 import C45Classifier
