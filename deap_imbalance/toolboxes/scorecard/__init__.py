"""The scorecard's genome: rules of up to three conditions."""

from ._toolbox import scorecards

__all__ = ["scorecards"]
