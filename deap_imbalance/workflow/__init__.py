"""A run from its table to its folder, and from the folder to its model, figures and page."""

from ._figures import draw, write_page
from ._input import Source
from ._predicting import Predictor
from ._running import Outcome, carry_out, starting
from ._stored import load_model
from ._summary import is_early
