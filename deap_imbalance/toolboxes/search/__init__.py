"""A genome of hyperparameters: one position from 0 to 1 for each dimension of a space."""

from ._evaluation import Candidates, error_of
from ._model import TunedModel
from ._operators import cxParameters, initLatinHypercube, mutParameters
from ._pipelines import is_routing, is_table, sampler_problem
from ._results import cv_results
from ._scoring import read_scoring, score_model
from ._toolbox import hyperparameters

__all__ = ["cxParameters", "hyperparameters", "initLatinHypercube", "mutParameters"]
