"""Spaces of hyperparameters, and ready ones for imbalanced-learn's samplers."""

from ._foreign import RebuiltSampler, clonable
from ._ratio import ClassRatio
from ._ready import AnySampler, ready_name
from ._samplers import SAMPLER_TABLE, SAMPLERS, Resampler, usual_neighbors
from ._space import Option, Space

__all__ = ["SAMPLERS", "AnySampler", "ClassRatio", "Option", "Space"]
