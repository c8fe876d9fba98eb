"""MOGASamp's genome: a balanced sample of the training rows."""

from ...tools import cxClassSegments, initBalancedSample, mutBalancedSegment
from ._toolbox import balanced_samples

__all__ = ["balanced_samples", "cxClassSegments", "initBalancedSample", "mutBalancedSegment"]
