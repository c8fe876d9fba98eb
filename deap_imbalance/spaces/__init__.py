"""Spaces of hyperparameters, and ready ones for imbalanced-learn's samplers."""

from ._ratio import ClassRatio
from ._ready import AnySampler
from ._ready import ready_name as ready_name
from ._samplers import SAMPLER_TABLE as SAMPLER_TABLE
from ._samplers import SAMPLERS
from ._samplers import Resampler as Resampler
from ._samplers import usual_neighbors as usual_neighbors
from ._space import Option, Space
from ._space import branches_of as branches_of

__all__ = ["SAMPLERS", "AnySampler", "ClassRatio", "Option", "Space"]
