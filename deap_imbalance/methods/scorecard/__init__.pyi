from ._estimator import ScorecardClassifier as ScorecardClassifier
from ._toolbox import scorecards as scorecards
