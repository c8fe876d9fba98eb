"""Plain scikit-learn models, with no DEAP in them."""

from ._base import FittedModel
from ._sklearn import LearnerTrainer, class_probabilities
from ._voting import MajorityVote, Outputs
from .c45 import C45Classifier
from .ddae import LMNN, DDAEClassifier
from .network import WeightedMLPClassifier

__all__ = ["LMNN", "C45Classifier", "DDAEClassifier", "FittedModel", "WeightedMLPClassifier"]
