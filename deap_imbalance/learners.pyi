from .baselines import C45Classifier as C45Classifier
from .baselines import WeightedMLPClassifier as WeightedMLPClassifier
from .methods.ddae import DDAEClassifier as DDAEClassifier
from .models import FittedModel as FittedModel
from .models import as_learner as as_learner
from .models.lmnn import LMNN as LMNN
