"""Our own samplers, and the table of all."""

from ._ratio import ClassRatio
from ._resampler import CLASSES, SAMPLER_TABLE, SAMPLERS, Resampler, usual_neighbors
