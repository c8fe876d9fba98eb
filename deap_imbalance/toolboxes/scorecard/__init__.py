"""The scorecard's genome: rules of up to three conditions."""

from ._operators import best_by_size
from ._toolbox import scorecards

__all__ = ["scorecards"]
