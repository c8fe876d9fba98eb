"""The evolved ensemble's members, and their calibrated mean."""

from ._averaging import CalibratedMean, Calibration, stacking_weights
from ._fitting import CrossFitter, Fit
from ._models import fit_classifier
from ._recipes import LEARNERS, Learner, Recipe
from ._relevance import explained_variance, split_counts
from ._views import DOUBLED, SCALINGS, VIEWS

__all__: list[str] = []
