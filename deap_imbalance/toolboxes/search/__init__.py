"""A genome of hyperparameters: one position from 0 to 1 for each dimension of a space."""

from ._evaluation import Candidates as Candidates
from ._evaluation import error_of as error_of
from ._metadata import is_routing as is_routing
from ._model import TunedModel as TunedModel
from ._operators import cxParameters, initLatinHypercube, mutParameters
from ._pipelines import is_table as is_table
from ._pipelines import sampler_problem as sampler_problem
from ._scoring import read_scoring as read_scoring
from ._scoring import score_model as score_model
from ._toolbox import hyperparameters

__all__ = ["cxParameters", "hyperparameters", "initLatinHypercube", "mutParameters"]
