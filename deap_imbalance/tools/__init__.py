"""What fits any genome: selection, duplicates, objectives and history."""

from ..metrics import Objective
from ._held_out import HeldOutScorer
from ._history import Evolution, Generation, History
from ._indicators import reference_point
from ._objectives import Objectives, assign, evaluation_of
from ._random import RandomStates, States, as_seed
from ._selection import (
    crowding_distances,
    may_draw,
    pareto_ranks,
    rescored,
    selNSGA2,
    selRankTournament,
    unique,
    unseen,
    weighted_values,
)

__all__ = [
    "Evolution",
    "Generation",
    "History",
    "Objective",
    "Objectives",
    "reference_point",
    "rescored",
    "selNSGA2",
    "selRankTournament",
    "unique",
]
