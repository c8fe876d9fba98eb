"""Spaces of hyperparameters, and ready ones for imbalanced-learn's samplers."""

from ..samplers import SAMPLERS, ClassRatio
from ._foreign import RebuiltSampler, clonable
from ._ready import AnySampler, ready_name
from ._space import Option, Space

__all__ = ["SAMPLERS", "AnySampler", "ClassRatio", "Option", "Space"]
