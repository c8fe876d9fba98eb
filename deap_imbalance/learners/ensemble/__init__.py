"""The evolved ensemble's members, and their calibrated mean."""

from ._averaging import CalibratedMean, Calibration
from ._recipes import LEARNERS, CrossFitter, Recipe
from ._trees import grow
from ._views import VIEWS

__all__: list[str] = []
