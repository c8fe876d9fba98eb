"""DDAE, and the large-margin metric that its blocks learn."""

from ._blocks import BlockFitter, BlockSettings, BlockVote, chunks_of, weighted_votes
from ._classifier import DDAEClassifier, settings_for
from ._lmnn import LMNN

__all__ = ["LMNN", "DDAEClassifier"]
