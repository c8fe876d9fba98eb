"""Published classifiers for a rare class, which studies use as baselines."""

from ._cadamec import CAdaMECClassifier
from ._iml import IMLClassifier
from ._self_paced import SelfPacedEnsembleClassifier
