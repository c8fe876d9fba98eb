"""MOGASamp's genome: a balanced sample of the training rows."""

from ._toolbox import balanced_samples, cxClassSegments, initBalancedSample, mutBalancedSegment

__all__ = ["balanced_samples", "cxClassSegments", "initBalancedSample", "mutBalancedSegment"]
